using System.Text.Json;
using DryadNet.Outputs;

namespace DryadNet;

/// <summary>
/// A query and where it goes, for Submit. A uri ending in / is a folder with a file for each partition; any other is one file.
/// </summary>
public sealed class DryadOutput
{
    internal DryadOutput(IQueryable source, OutputTarget target)
    {
        ArgumentNullException.ThrowIfNull(source);
        Source = source;
        Target = target;
    }

    internal IQueryable Source { get; }

    internal OutputTarget Target { get; }

    internal static DryadOutput Nowhere(IQueryable source) => new(source, new NowhereTarget());

    internal DryadOutput From(IQueryable source, OutputTarget? target = null) => new(source, target ?? Target);

    /// <summary>A stored table, which remembers its schema, partitioning and order. It is always a folder.</summary>
    public static DryadOutput Table<T>(IQueryable<T> source, string uri, WriteOptions? write = null) =>
        new(source, new TableTarget(uri, write ?? new()));

    /// <summary>UTF-8 text, one line for each element.</summary>
    public static DryadOutput Lines(IQueryable<string> source, string uri, WriteOptions? write = null) =>
        new(source, new LinesTarget(uri, write ?? new()));

    /// <summary>Fixed-size binary records: each element's bytes.</summary>
    public static DryadOutput Records<T>(IQueryable<T> source, string uri, WriteOptions? write = null)
        where T : unmanaged => new(source, new RecordsTarget(uri, write ?? new()));

    /// <summary>CSV, with a column for each public property and field.</summary>
    public static DryadOutput Csv<T>(IQueryable<T> source, string uri, CsvOptions? options = null, WriteOptions? write = null) =>
        new(source, new CsvTarget(uri, options ?? new(), write ?? new()));

    /// <summary>Parquet, with a column for each public property and field. Records, lists and dictionaries nest.</summary>
    public static DryadOutput Parquet<T>(IQueryable<T> source, string uri, WriteOptions? write = null) =>
        new(source, new ParquetTarget(uri, write ?? new()));

    /// <summary>One new version of a Delta table, which is created if there is none. It is always a folder.</summary>
    public static DryadOutput Delta<T>(IQueryable<T> source, string uri, WriteOptions? write = null) =>
        new(source, new DeltaTarget(uri, write ?? new()));

    /// <summary>Inserts into a Delta table, or updates the row with the same keys. Of several elements with one key the last counts.</summary>
    public static DryadOutput UpsertDelta<T>(IQueryable<T> source, string uri, UpsertOptions<T> upsert) =>
        new(source, new DeltaTarget(uri, new() { Mode = WriteMode.Append }, UpsertOptions<T>.Checked(upsert)));

    /// <summary>Each element as JsonSerializer writes it, on one line.</summary>
    public static DryadOutput JsonLines<T>(
        IQueryable<T> source,
        string uri,
        JsonSerializerOptions? options = null,
        WriteOptions? write = null
    ) => new(source, new JsonLinesTarget(uri, options, write ?? new()));

    /// <summary>Appends to a table in one transaction for each of its databases, and creates the table if there is none.</summary>
    public static DryadOutput Sql<T>(IQueryable<T> source, SqlTable table) =>
        new(source, new SqlTarget(table ?? throw new ArgumentNullException(nameof(table))));

    /// <summary>Inserts into a table, or updates the row with the same keys, in one transaction for each of its databases.</summary>
    public static DryadOutput UpsertSql<T>(IQueryable<T> source, SqlTable table, UpsertOptions<T> upsert)
    {
        ArgumentNullException.ThrowIfNull(source);
        ArgumentNullException.ThrowIfNull(table);
        return SqlUpsert.Output(source, table, UpsertOptions<T>.Checked(upsert));
    }

    /// <summary>A sink of your own, which is given the partitions in LINQ's order.</summary>
    public static DryadOutput To<T, TPart>(IQueryable<T> source, IDryadSink<T, TPart> sink) =>
        new(source, new OwnTarget(sink ?? throw new ArgumentNullException(nameof(sink)), typeof(T), typeof(TPart)));
}
