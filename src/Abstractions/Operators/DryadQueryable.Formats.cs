namespace DryadNet;

public static partial class DryadQueryable
{
    /// <summary>Writes CSV and waits. A uri ending in / is a folder; any other is one file.</summary>
    public static JobStatus WriteCsv<T>(
        this IQueryable<T> source, string uri, CsvOptions? options = null, WriteOptions? write = null, CancellationToken cancellationToken = default) =>
        Write(DryadOutput.Csv(source, uri, options, write), cancellationToken);

    /// <summary>Writes Parquet and waits. A uri ending in / is a folder; any other is one file.</summary>
    public static JobStatus WriteParquet<T>(
        this IQueryable<T> source, string uri, WriteOptions? write = null, CancellationToken cancellationToken = default) =>
        Write(DryadOutput.Parquet(source, uri, write), cancellationToken);
}
