using System.Text.Json;

namespace DryadNet;

public static partial class DryadQueryable
{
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
}
