using System.Text.Json;
using DryadNet.Operators;

namespace DryadNet;

public static partial class DryadQueryable
{
    /// <summary>Writes a stored table to a folder, waits, and opens it.</summary>
    public static DryadTable<T> ToDryadTable<T>(
        this IQueryable<T> source,
        string uri,
        WriteOptions? write = null,
        CancellationToken cancellationToken = default
    )
    {
        Write(DryadOutput.Table(source, uri, write), cancellationToken);
        return ProviderForWriting(source).GetTable<T>(uri);
    }

    /// <summary>Writes UTF-8 text, one line for each element, and waits. A uri ending in / is a folder; any other is one file.</summary>
    public static JobStatus WriteLines(
        this IQueryable<string> source,
        string uri,
        WriteOptions? write = null,
        CancellationToken cancellationToken = default
    ) => Write(DryadOutput.Lines(source, uri, write), cancellationToken);

    /// <summary>Writes each element's bytes, and waits. A uri ending in / is a folder; any other is one file.</summary>
    public static JobStatus WriteRecords<T>(
        this IQueryable<T> source,
        string uri,
        WriteOptions? write = null,
        CancellationToken cancellationToken = default
    )
        where T : unmanaged => Write(DryadOutput.Records(source, uri, write), cancellationToken);

    /// <summary>Writes CSV and waits. A uri ending in / is a folder; any other is one file.</summary>
    public static JobStatus WriteCsv<T>(
        this IQueryable<T> source,
        string uri,
        CsvOptions? options = null,
        WriteOptions? write = null,
        CancellationToken cancellationToken = default
    ) => Write(DryadOutput.Csv(source, uri, options, write), cancellationToken);

    /// <summary>Writes Parquet and waits. A uri ending in / is a folder; any other is one file.</summary>
    public static JobStatus WriteParquet<T>(
        this IQueryable<T> source,
        string uri,
        WriteOptions? write = null,
        CancellationToken cancellationToken = default
    ) => Write(DryadOutput.Parquet(source, uri, write), cancellationToken);

    /// <summary>Writes each element as a line of JSON, and waits. A uri ending in / is a folder; any other is one file.</summary>
    public static JobStatus WriteJsonLines<T>(
        this IQueryable<T> source,
        string uri,
        JsonSerializerOptions? options = null,
        WriteOptions? write = null,
        CancellationToken cancellationToken = default
    ) => Write(DryadOutput.JsonLines(source, uri, options, write), cancellationToken);

    /// <summary>Appends to a table, which is created if there is none, and waits. Each row is written once, whatever is retried.</summary>
    public static JobStatus WriteSql<T>(this IQueryable<T> source, SqlTable table, CancellationToken cancellationToken = default) =>
        Write(DryadOutput.Sql(source, table), cancellationToken);

    /// <summary>
    /// Inserts into a table, or updates the row with the same keys, and waits. Of several elements with one key the last counts. The table
    /// is created if there is none.
    /// </summary>
    public static JobStatus UpsertSql<T>(
        this IQueryable<T> source,
        SqlTable table,
        UpsertOptions<T> upsert,
        CancellationToken cancellationToken = default
    ) => Write(DryadOutput.UpsertSql(source, table, upsert), cancellationToken);

    /// <summary>Has a sink of your own stage each partition and then commit them all, and waits.</summary>
    public static JobStatus WriteTo<T, TPart>(
        this IQueryable<T> source,
        IDryadSink<T, TPart> sink,
        CancellationToken cancellationToken = default
    ) => Write(DryadOutput.To(source, sink), cancellationToken);

    private static JobStatus Write(DryadOutput output, CancellationToken cancellationToken) =>
        ProviderForWriting(output.Source).Write(output, cancellationToken);

    private static IDryadProvider ProviderForWriting(IQueryable source) =>
        WrappedProvider.Of(source)
        ?? throw new DryadPlanException("Only a query of a DryadContext can be written. Start the query with context.From(collection).");
}
