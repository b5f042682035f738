using DryadNet.Storage.Csv;
using DryadNet.Storage.Parquet;

namespace DryadNet;

public sealed partial class DryadContext
{
    /// <summary>The rows of CSV files. Only the columns that the query uses are parsed, and a value that does not parse fails the job.</summary>
    /// <param name="uri">A path, file:// or s3://, naming a file, a folder or a glob. A folder named date=2025-01-31 fills a member Date.</param>
    /// <param name="options">Default: a header, and the separator under which it fits <typeparamref name="T"/>.</param>
    public IQueryable<T> ReadCsv<T>(string uri, CsvOptions? options = null) => Source<T>(new CsvSource<T>(uri, options ?? new()));

    /// <summary>The rows of Parquet files. Only the columns that the query uses are read, and its conditions skip row groups.</summary>
    /// <param name="uri">A path, file:// or s3://, naming a file, a folder or a glob. A folder named date=2025-01-31 fills a member Date.</param>
    public IQueryable<T> ReadParquet<T>(string uri) => Source<T>(new ParquetSource<T>(uri));
}
