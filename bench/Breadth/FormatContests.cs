namespace DryadNet.Bench;

/// <summary>
/// Reading sums every column, or two of the ten, of a file that DuckDB wrote. Writing starts from a table in memory, and DuckDB then
/// reads the file back and hashes its rows.
/// </summary>
internal static class FormatContests
{
    private const string SumOfTwo = "sum(Customer) + sum(strlen(City))";
    private const string SumOfAll = $"""
        {SumOfTwo} + sum(Id) + sum(Price) + sum(Weight) + sum("Day" - DATE '1970-01-01') + sum(second("Time"))
        + sum(strlen(Status)) + sum(strlen(Note)) + sum(Paid::INT)
        """;

    private const string HashOfRows =
        """sum(hash(Id, Customer, Price::DECIMAL(12, 2), Weight, "Day", "Time"::TIMESTAMP, Status, City, Note, Paid) % 1000)""";

    private static readonly Format Csv = new(
        "csv",
        ".csv",
        "FORMAT csv",
        path => $"read_csv({DuckDatabase.Quote(path)}, columns = {{{Purchases.Columns}}}, auto_detect = false, header = true)",
        (context, path) => context.ReadCsv<Purchase>(path),
        (rows, path) => rows.WriteCsv(path)
    );

    private static readonly Format Json = new(
        "json",
        ".jsonl",
        "FORMAT json",
        path => $"read_ndjson({DuckDatabase.Quote(path)}, columns = {{{Purchases.Columns}}})",
        (context, path) => context.ReadJsonLines<Purchase>(path),
        (rows, path) => rows.WriteJsonLines(path)
    );

    private static readonly Format Parquet = new(
        "parquet",
        ".parquet",
        "FORMAT parquet",
        path => $"read_parquet({DuckDatabase.Quote(path)})",
        (context, path) => context.ReadParquet<Purchase>(path),
        (rows, path) => rows.WriteParquet(path)
    );

    private static readonly Codec None = new("", "", "");
    private static readonly Codec Gzip = new("-gzip", ".gz", ", COMPRESSION gzip");
    private static readonly Codec Zstd = new("-zstd", ".zst", ", COMPRESSION zstd");

    private static readonly (Format Format, Codec Codec)[] Files =
    [
        (Csv, None),
        (Csv, Gzip),
        (Csv, Zstd),
        (Json, None),
        (Json, Gzip),
        (Json, Zstd),
        (Parquet, None),
        (Parquet, Zstd),
    ];

    public static Contest[] All { get; } =
    [
        .. Files.Select(file => Read(file.Format, file.Codec, isWhole: true)),
        .. new[] { Csv, Json, Parquet }.Select(format => Read(format, None, isWhole: false)),
        new("read-own-parquet", ReadOwnParquet),
        new("read-lines", ReadLines),
        new("read-table", ReadTable),
        .. Files.Select(file => Write(file.Format, file.Codec)),
        .. new[] { Csv, Json, Parquet }.Select(WriteFolder),
        new("write-lines", WriteLines),
        new("write-table", WriteTable),
    ];

    private static double SumAll(IQueryable<Purchase> rows) =>
        rows.Sum(p =>
            p.Id
            + p.Customer
            + (p.Day.DayNumber - 719_162)
            + p.Time.Second
            + p.Status.Length
            + p.City.Length
            + p.Note.Length
            + (p.Paid ? 1 : 0)
            + p.Weight
            + (double)p.Price
        );

    private static Contest Read(Format format, Codec codec, bool isWhole) =>
        new(
            $"read-{format.Name}{codec.Name}{(isWhole ? "" : "-two-columns")}",
            data => Read(data, format, data.Input($"in{format.Extension}{codec.Extension}", "t", format.Options + codec.Option), isWhole)
        );

    private static Sides Read(Purchases data, Format format, string path, bool isWhole) =>
        new(
            () =>
                Lap.Of(() =>
                    isWhole
                        ? SumAll(format.Read(data.Context, path))
                        : format.Read(data.Context, path).Sum(p => (long)p.Customer + p.City.Length)
                ),
            () => Lap.Of(() => data.Scalar($"SELECT {(isWhole ? SumOfAll : SumOfTwo)} FROM {format.Scan(path)}"))
        )
        {
            Polars = (["read", format.Name, path, isWhole ? "all" : "two"], sum => sum),
        };

    private static Sides ReadOwnParquet(Purchases data)
    {
        data.Table.WriteParquet(data.PathOf("own.parquet"));
        return Read(data, Parquet, data.PathOf("own.parquet"), isWhole: true);
    }

    private static Sides ReadLines(Purchases data)
    {
        string path = data.Input("in.csv", "t", Csv.Options);
        return new(
            () => Lap.Of(() => data.Context.ReadLines(path).Sum(line => (long)line.Length)),
            () => Lap.Of(() => data.Scalar($"SELECT sum(strlen(line)) FROM {DuckDatabase.Lines(path)}"))
        )
        {
            Polars = (["read", "lines", path, "all"], sum => sum),
        };
    }

    /// <summary>Each engine reads its own format. DuckDB attaches its file anew, so that it has none of it in its cache.</summary>
    private static Sides ReadTable(Purchases data)
    {
        (string ours, string theirs) = (data.PathOf("table"), data.PathOf("table.duckdb"));
        data.Table.ToDryadTable(ours);
        StoreInDuckDB(data, theirs);
        return new(() => Lap.Of(() => SumAll(data.Context.GetTable<Purchase>(ours))), () => Lap.Of(() => SumInDuckDB(data, theirs)));
    }

    private static Contest Write(Format format, Codec codec) =>
        new(
            $"write-{format.Name}{codec.Name}",
            data =>
            {
                string PathFor(string engine) => data.PathOf($"{engine}{format.Extension}{codec.Extension}");
                Func<double> Hash(string engine) => () => data.Scalar($"SELECT {HashOfRows} FROM {format.Scan(PathFor(engine))}");
                string copy = $"COPY t TO {DuckDatabase.Quote(PathFor("duck"))} ({format.Options}{codec.Option})";
                return new(
                    () => Lap.Of(() => format.Write(data.Table, PathFor("ours")), Hash("ours")),
                    () => Lap.Of(() => data.Duck.Query(copy), Hash("duck"))
                )
                {
                    Polars = (["write", format.Name, PathFor("polars"), data.PathOf("in.parquet")], _ => Hash("polars")()),
                };
            }
        );

    private static Contest WriteFolder(Format format) =>
        new(
            $"write-{format.Name}-folder",
            data =>
            {
                (string ours, string theirs) = (data.PathOf($"ours-{format.Name}/"), data.PathOf($"duck-{format.Name}"));
                Func<double> Hash(string glob) => () => data.Scalar($"SELECT {HashOfRows} FROM {format.Scan(glob)}");
                string copy = $"COPY t TO {DuckDatabase.Quote(theirs)} ({format.Options}, PER_THREAD_OUTPUT, OVERWRITE)";
                return new(
                    () => Lap.Of(() => format.Write(data.Table, ours), Hash($"{ours}part-*")),
                    () => Lap.Of(() => data.Duck.Query(copy), Hash($"{theirs}/*"))
                );
            }
        );

    private static Sides WriteLines(Purchases data)
    {
        Func<double> Hash(string name) => () => data.Scalar($"SELECT sum(hash(line) % 1000) FROM {DuckDatabase.Lines(data.PathOf(name))}");
        string copy = $"COPY (SELECT Note FROM t) TO {DuckDatabase.Quote(data.PathOf("duck.txt"))} (FORMAT csv, HEADER false, QUOTE '')";
        return new(
            () => Lap.Of(() => data.Table.Select(p => p.Note).WriteLines(data.PathOf("ours.txt")), Hash("ours.txt")),
            () => Lap.Of(() => data.Duck.Query(copy), Hash("duck.txt"))
        )
        {
            Polars = (["write", "lines", data.PathOf("polars.txt"), data.PathOf("in.parquet")], _ => Hash("polars.txt")()),
        };
    }

    private static Sides WriteTable(Purchases data)
    {
        (string ours, string theirs) = (data.PathOf("table"), data.PathOf("table.duckdb"));
        return new(
            () => Lap.Of(() => data.Table.ToDryadTable(ours), () => SumAll(data.Context.GetTable<Purchase>(ours))),
            () => Lap.Of(() => StoreInDuckDB(data, theirs), () => SumInDuckDB(data, theirs))
        );
    }

    private static void StoreInDuckDB(Purchases data, string path)
    {
        File.Delete(path);
        data.Duck.Query($"ATTACH {DuckDatabase.Quote(path)} AS kept; CREATE TABLE kept.t AS FROM memory.t; DETACH kept");
    }

    private static double SumInDuckDB(Purchases data, string path)
    {
        data.Duck.Query($"ATTACH {DuckDatabase.Quote(path)} AS kept (READ_ONLY)");
        double sum = data.Scalar($"SELECT {SumOfAll} FROM kept.t");
        data.Duck.Query("DETACH kept");
        return sum;
    }

    private sealed record Format(
        string Name,
        string Extension,
        string Options,
        Func<string, string> Scan,
        Func<DryadContext, string, IQueryable<Purchase>> Read,
        Action<IQueryable<Purchase>, string> Write
    );

    private sealed record Codec(string Name, string Extension, string Option);
}
