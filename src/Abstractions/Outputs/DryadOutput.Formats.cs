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
}
