using System.Text.Json;
using DryadNet.Outputs;

namespace DryadNet;

public sealed partial class DryadOutput
{
    /// <summary>CSV, with a column for each public property and field.</summary>
    public static DryadOutput Csv<T>(IQueryable<T> source, string uri, CsvOptions? options = null, WriteOptions? write = null) =>
        new(source, new CsvTarget(uri, options ?? new(), write ?? new()));

    /// <summary>Parquet, with a column for each public property and field. Records, lists and dictionaries nest.</summary>
    public static DryadOutput Parquet<T>(IQueryable<T> source, string uri, WriteOptions? write = null) =>
        new(source, new ParquetTarget(uri, write ?? new()));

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
}
