using DryadNet.Outputs;

namespace DryadNet;

public sealed partial class DryadOutput
{
    /// <summary>CSV, with a column for each public property and field.</summary>
    public static DryadOutput Csv<T>(IQueryable<T> source, string uri, CsvOptions? options = null, WriteOptions? write = null) =>
        new(source, new CsvTarget(uri, options ?? new(), write ?? new()));
}
