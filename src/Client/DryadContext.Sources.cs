using System.Text;
using System.Text.Json;
using DryadNet.Operators;
using DryadNet.Storage;
using DryadNet.Storage.Csv;
using DryadNet.Storage.Json;
using DryadNet.Storage.Parquet;
using DryadNet.Storage.Sql;
using DryadNet.Storage.Untyped;

namespace DryadNet;

public sealed partial class DryadContext
{
    /// <summary>Consecutive numbers.</summary>
    /// <param name="start">The first number.</param>
    /// <param name="count">How many there are.</param>
    /// <param name="partitions">How many consecutive pieces to cut them into, at most 65,536. Default: chosen from the count.</param>
    public IQueryable<long> Range(long start, long count, int? partitions = null)
    {
        ArgumentOutOfRangeException.ThrowIfNegative(count);
        ArgumentOutOfRangeException.ThrowIfGreaterThan((Int128)start + count - 1, long.MaxValue, nameof(count));
        PartitionCounts.Check(partitions);
        return Source<long>(new RangeSource(start, count, partitions));
    }

    /// <summary>The lines of text files, as File.ReadLines gives them. Bytes that are not valid text fail the job.</summary>
    /// <param name="uri">A path, file:// or s3://, naming a file, a folder or a glob. Files ending in .gz or .zst are decompressed.</param>
    /// <param name="encoding">The encoding of files that have no BOM. Default: UTF-8.</param>
    public IQueryable<string> ReadLines(string uri, Encoding? encoding = null) => Source<string>(new LinesSource(uri, encoding));

    /// <summary>Fixed-size binary records, such as the sort benchmark's 100 bytes. The struct may have no padding.</summary>
    /// <param name="uri">A path, file:// or s3://, naming a file, a folder or a glob. Files ending in .gz or .zst are decompressed.</param>
    public IQueryable<T> ReadRecords<T>(string uri)
        where T : unmanaged => Source<T>(new RecordsSource<T>(uri));

    /// <summary>One element for each file, for formats that you parse yourself.</summary>
    /// <param name="uri">A path, file:// or s3://, naming a file, a folder or a glob.</param>
    public IQueryable<DryadFile> ReadFiles(string uri) => Source<DryadFile>(new FilesSource(uri));

    /// <summary>Opens a stored table as it is now. Members match by name, and one that the table lacks gets its type's default.</summary>
    /// <param name="uri">The table's folder, which this process must be able to read too.</param>
    public DryadTable<T> GetTable<T>(string uri) => Provider.GetTable<T>(uri);

    /// <summary>
    /// The rows of CSV files. Only the columns that the query uses are parsed, and a value that does not parse fails the job.
    /// </summary>
    /// <param name="uri">
    /// A path, file:// or s3://, naming a file, a folder or a glob. A folder named date=2025-01-31 fills a member Date.
    /// </param>
    /// <param name="options">Default: a header, and the separator under which it fits <typeparamref name="T"/>.</param>
    public IQueryable<T> ReadCsv<T>(string uri, CsvOptions? options = null) =>
        Source<T>(new CsvSource<T>(uri, options ?? new()), () => new CsvRowSource(uri, options ?? new()));

    /// <summary>The rows of Parquet files. Only the columns that the query uses are read, and its conditions skip row groups.</summary>
    /// <param name="uri">
    /// A path, file:// or s3://, naming a file, a folder or a glob. A folder named date=2025-01-31 fills a member Date.
    /// </param>
    public IQueryable<T> ReadParquet<T>(string uri)
    {
        WarmUpEngine(readsParquet: true);
        return Source<T>(new ParquetSource<T>(uri), () => new ParquetRowSource(uri));
    }

    /// <summary>A JSON value from each line that is not blank. Names, nulls, numbers and times are read as in CSV.</summary>
    /// <param name="uri">
    /// A path, file:// or s3://, naming a file, a folder or a glob. A folder named date=2025-01-31 fills a member Date.
    /// </param>
    /// <param name="options">Converters, a naming policy and other settings for JsonSerializer, which makes the elements.</param>
    public IQueryable<T> ReadJsonLines<T>(string uri, JsonSerializerOptions? options = null) =>
        Source<T>(new JsonLinesSource<T>(uri, options), () => new JsonRowSource(uri, options, isArray: false));

    /// <summary>The items of files that each hold one JSON array, read in bounded memory and by the rules of JSON Lines.</summary>
    /// <param name="uri">
    /// A path, file:// or s3://, naming a file, a folder or a glob. A folder named date=2025-01-31 fills a member Date.
    /// </param>
    /// <param name="options">Converters, a naming policy and other settings for JsonSerializer, which makes the elements.</param>
    public IQueryable<T> ReadJson<T>(string uri, JsonSerializerOptions? options = null) =>
        Source<T>(new JsonLinesSource<T>(uri, options) { IsArray = true }, () => new JsonRowSource(uri, options, isArray: true));

    /// <summary>
    /// The rows of a table in all its databases, in no order. The databases get the columns that the query uses, and those of its
    /// conditions that mean the same there.
    /// </summary>
    public IQueryable<T> ReadSql<T>(SqlTable table)
    {
        ArgumentNullException.ThrowIfNull(table);
        return Source<T>(new SqlSource<T>(table), () => new SqlRowSource(new SqlAddress(table)));
    }
}
