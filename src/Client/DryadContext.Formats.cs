using System.Text.Json;
using DryadNet.Storage.Csv;
using DryadNet.Storage.Json;
using DryadNet.Storage.Parquet;
using DryadNet.Storage.Sql;

namespace DryadNet;

public sealed partial class DryadContext
{
    /// <summary>
    /// The rows of CSV files. Only the columns that the query uses are parsed, and a value that does not parse fails the job.
    /// </summary>
    /// <param name="uri">
    /// A path, file:// or s3://, naming a file, a folder or a glob. A folder named date=2025-01-31 fills a member Date.
    /// </param>
    /// <param name="options">Default: a header, and the separator under which it fits <typeparamref name="T"/>.</param>
    public IQueryable<T> ReadCsv<T>(string uri, CsvOptions? options = null) => Source<T>(new CsvSource<T>(uri, options ?? new()));

    /// <summary>The rows of Parquet files. Only the columns that the query uses are read, and its conditions skip row groups.</summary>
    /// <param name="uri">
    /// A path, file:// or s3://, naming a file, a folder or a glob. A folder named date=2025-01-31 fills a member Date.
    /// </param>
    public IQueryable<T> ReadParquet<T>(string uri)
    {
        if (Provider is Engine.EngineProvider { RunsOnSeveralCores: true })
        {
            Engine.WarmUp.Parquet();
        }

        return Source<T>(new ParquetSource<T>(uri));
    }

    /// <summary>A JSON value from each line that is not blank, as JsonSerializer reads it.</summary>
    /// <param name="uri">
    /// A path, file:// or s3://, naming a file, a folder or a glob. A folder named date=2025-01-31 fills a member Date.
    /// </param>
    /// <param name="options">Default: names match in any case, fields count, and numbers and enums may be strings.</param>
    public IQueryable<T> ReadJsonLines<T>(string uri, JsonSerializerOptions? options = null) =>
        Source<T>(new JsonLinesSource<T>(uri, options));

    /// <summary>
    /// The rows of a table in all its databases, in no order. The databases get the columns that the query uses, and those of its
    /// conditions that mean the same there.
    /// </summary>
    public IQueryable<T> ReadSql<T>(SqlTable table)
    {
        ArgumentNullException.ThrowIfNull(table);
        return Source<T>(new SqlSource<T>(table));
    }
}
