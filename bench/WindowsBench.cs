using System.CommandLine;
using System.Globalization;

namespace DryadNet.Bench;

/// <summary>Windows and statistics of a Parquet file, beside DuckDB in one warm process. Each result is summed, so that answers compare.</summary>
internal static class WindowsBench
{
    public const string Command = "windows";
    private const string ByUser = "PARTITION BY \"User\" ORDER BY \"Time\"";

    private static readonly Query[] Queries =
    [
        Windowed(
            "row-number",
            e => e.OrderBy(x => x.Time).Window(x => x.User, w => w.RowNumber * w.Current.Amount).Sum(),
            $"row_number() OVER ({ByUser}) * Amount"
        ),
        Windowed(
            "lag",
            e => e.OrderBy(x => x.Time).Window(x => x.User, w => Math.Abs(w.Current.Amount - w.Lag(x => x.Amount, 0, 1))).Sum(),
            $"abs(Amount - lag(Amount, 1, 0) OVER ({ByUser}))"
        ),
        Windowed(
            "running-sum",
            e => e.OrderBy(x => x.Time).Window(x => x.User, w => w.Running.Sum(x => x.Amount)).Sum(),
            $"sum(Amount) OVER ({ByUser} ROWS UNBOUNDED PRECEDING)"
        ),
        Windowed(
            "moving-average",
            e => e.OrderBy(x => x.Time).Window(x => x.User, w => w.Rows(9, 0).Average(x => x.Amount)).Sum(),
            $"avg(Amount) OVER ({ByUser} ROWS 9 PRECEDING)"
        ),
        Windowed(
            "rank-by-text",
            e => e.OrderBy(x => x.Amount).Window(x => x.Shop, w => w.Rank).Sum(),
            "rank() OVER (PARTITION BY Shop ORDER BY Amount)"
        ),
        Windowed(
            "running-sum-of-all",
            e => e.OrderBy(x => x.Time).Window(w => w.Running.Sum(x => x.Amount)).Sum(),
            "sum(Amount) OVER (ORDER BY \"Time\" ROWS UNBOUNDED PRECEDING)"
        ),
        new("median", e => e.Percentile(x => x.Amount, 0.5), "SELECT median(Amount) FROM events"),
        Grouped("medians-of-few", "Shop", e => e.GroupBy(x => x.Shop).Sum(g => g.Percentile(x => x.Amount, 0.5)), "median(Amount)"),
        Grouped("medians-of-many", "\"User\"", e => e.GroupBy(x => x.User).Sum(g => g.Percentile(x => x.Amount, 0.5)), "median(Amount)"),
        new("distinct", e => e.ApproximateDistinctCount(x => x.Time), "SELECT approx_count_distinct(\"Time\") FROM events")
        {
            Exact = "SELECT count(DISTINCT \"Time\") FROM events",
        },
        Grouped(
            "distinct-of-few",
            "Shop",
            e => e.GroupBy(x => x.Shop).Sum(g => g.ApproximateDistinctCount(x => x.User)),
            "approx_count_distinct(\"User\")"
        ) with
        {
            Exact = "SELECT count(DISTINCT (Shop, \"User\")) FROM events",
        },
        Grouped(
            "distinct-of-many",
            "\"User\"",
            e => e.GroupBy(x => x.User).Sum(g => g.ApproximateDistinctCount(x => x.Shop)),
            "approx_count_distinct(Shop)"
        ) with
        {
            Exact = "SELECT count(DISTINCT (Shop, \"User\")) FROM events",
        },
    ];

    public static int Run(string[] arguments)
    {
        CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
        var data = new Option<string>("--data") { Description = "Where the input is kept", DefaultValueFactory = _ => "artifacts/data" };
        var rows = new Option<int>("--rows") { DefaultValueFactory = _ => 10_000_000 };
        var names = new Option<string[]>("--query")
        {
            Description = $"The beginnings of names among {string.Join(", ", Queries.Select(query => query.Name))}",
            AllowMultipleArgumentsPerToken = true,
            DefaultValueFactory = _ => [""],
        };
        var repeats = new Option<int>("--repeat") { Description = "Runs after the first", DefaultValueFactory = _ => 2 };
        var root = new RootCommand("Compares answers and warm times of windows and statistics with DuckDB's.")
        {
            data,
            rows,
            names,
            repeats,
        };
        root.SetAction(given =>
            Compare(
                Queries.Where(query => given.GetRequiredValue(names).Any(name => query.Name.StartsWith(name, StringComparison.Ordinal))),
                Directory.CreateDirectory(given.GetRequiredValue(data)).FullName,
                given.GetValue(rows),
                Math.Max(1, given.GetValue(repeats))
            )
        );
        return root.Parse(arguments).Invoke();
    }

    private static int Compare(IEnumerable<Query> queries, string folder, int rows, int repeats)
    {
        using var duck = new DuckDatabase(new Settings(folder, Environment.ProcessorCount, null, null, 0, ""));
        using DryadContext context = DryadContext.Local(new DryadOptions { ShowProgress = false });
        IQueryable<Event> events = context.ReadParquet<Event>(Prepare(duck, folder, rows));
        double Scalar(string sql) => (double)duck.Query($"SELECT ({sql})::DOUBLE")[0][0];

        Console.WriteLine($"| {rows:N0} rows | DryadNet, ms | DuckDB, ms | Ratio | Ratio of processor time | Answer |");
        Console.WriteLine("| --- | ---: | ---: | ---: | ---: | --- |");
        bool passed = true;
        foreach (Query query in queries)
        {
            ILookup<bool, Lap> laps = Turns.Take(repeats, isOurs => Lap.Of(() => isOurs ? query.Ours(events) : Scalar(query.Sql)));
            (double ours, double theirs) = (laps[true].Min(lap => lap.Seconds), laps[false].Min(lap => lap.Seconds));
            double work = laps[true].Min(lap => lap.ProcessorSeconds) / laps[false].Min(lap => lap.ProcessorSeconds);
            double error = Math.Abs(
                (laps[true].First().Answer() / (query.Exact is null ? laps[false].First().Answer() : Scalar(query.Exact))) - 1
            );
            bool agrees = error <= (query.Exact is null ? 1e-9 : 0.025);
            string verdict =
                !agrees ? "DIFFERS"
                : query.Exact is null ? "same"
                : $"off by {error:P2}";
            Console.WriteLine($"| {query.Name} | {ours * 1000:F0} | {theirs * 1000:F0} | {ours / theirs:F2} | {work:F2} | {verdict} |");
            passed &= agrees && ours <= theirs;
        }

        return passed ? 0 : 1;
    }

    /// <summary>A user has about 100 events, and there are 100 shops. No two times are the same, and they come in no order.</summary>
    private static string Prepare(DuckDatabase duck, string folder, int rows)
    {
        string file = Path.Combine(folder, $"window-events-{rows}.parquet");
        if (!File.Exists(file))
        {
            duck.Query(
                $"""
                COPY (SELECT (hash(i) % {(rows / 100) + 1})::INT "User", 'shop ' || hash(hash(i), 1) % 100 Shop,
                    TIMESTAMP '2020-01-01' + to_milliseconds((hash(hash(i), 2) % 100000 * {rows} + i)::BIGINT) "Time",
                    hash(hash(i), 3) % 1000000 / 100 Amount FROM range({rows}) r(i)) TO {DuckDatabase.Quote(file)}
                """
            );
        }

        duck.Query($"CREATE VIEW events AS FROM read_parquet({DuckDatabase.Quote(file)})");
        return file;
    }

    private static Query Windowed(string name, Func<IQueryable<Event>, double> ours, string value) =>
        new(name, ours, $"SELECT sum(v) FROM (SELECT {value} v FROM events)");

    private static Query Grouped(string name, string key, Func<IQueryable<Event>, double> ours, string value) =>
        new(name, ours, $"SELECT sum(v) FROM (SELECT {value} v FROM events GROUP BY {key})");

    private sealed record Event(int User, string Shop, DateTime Time, double Amount);

    private sealed record Query(string Name, Func<IQueryable<Event>, double> Ours, string Sql)
    {
        /// <summary>For an approximation, the query with the true answer.</summary>
        public string? Exact { get; init; }
    }
}
