using System.Collections;
using System.CommandLine;
using System.Globalization;

namespace DryadNet.Bench;

/// <summary>Times <see cref="HitQueries"/> beside DuckDB in one warm process, on a wide log that DuckDB writes with its defaults.</summary>
internal static class ClickLogBench
{
    public const string Command = "clicks";

    public static int Run(string[] arguments)
    {
        CultureInfo.CurrentCulture = new CultureInfo("en-US");
        var data = new Option<string>("--data") { DefaultValueFactory = _ => "artifacts/data/clicks" };
        var rows = new Option<int>("--rows") { DefaultValueFactory = _ => 5_000_000 };
        var names = new Option<string[]>("--query")
        {
            Description = "The beginnings of names",
            AllowMultipleArgumentsPerToken = true,
            DefaultValueFactory = _ => [""],
        };
        var repeats = new Option<int>("--repeat") { Description = "Runs after the first", DefaultValueFactory = _ => 3 };
        var root = new RootCommand("Compares answers and warm times on a click log with DuckDB's.") { data, rows, names, repeats };
        root.SetAction(given =>
            Compare(
                [
                    .. HitQueries.All.Where(query =>
                        given.GetRequiredValue(names).Any(name => query.Name.StartsWith(name, StringComparison.Ordinal))
                    ),
                ],
                Directory.CreateDirectory(given.GetRequiredValue(data)).FullName,
                given.GetValue(rows),
                Math.Max(1, given.GetValue(repeats))
            )
        );
        return root.Parse(arguments).Invoke();
    }

    private static int Compare(HitQuery[] queries, string folder, int rows, int repeats)
    {
        string file = Path.Combine(folder, $"hits-{rows}.parquet");
        using var duck = new DuckDatabase(new Settings(folder, Environment.ProcessorCount, null, null, 0, ""));
        if (!File.Exists(file))
        {
            duck.Query(
                $"SET preserve_insertion_order = true; COPY ({Hit.Generating(rows)}) TO {DuckDatabase.Quote(file + ".new")} (FORMAT parquet)"
            );
            duck.Query("SET preserve_insertion_order = false");
            File.Move(file + ".new", file);
        }

        using var context = DryadContext.Create();
        IQueryable<Hit> hits = context.ReadParquet<Hit>(file);
        Hit sought = hits.First(hit => hit.Day == new DateOnly(2026, 7, 10));
        duck.Query($"CREATE VIEW hits AS FROM read_parquet({DuckDatabase.Quote(file)})");
        duck.Query($"SET VARIABLE sought_id = {sought.Id}; SET VARIABLE sought_visitor = {sought.Visitor}");
        Console.WriteLine("| Query | DryadNet, ms | DuckDB, ms | Ratio | Ratio of processor time | Answer |");
        Console.WriteLine("| --- | ---: | ---: | ---: | ---: | --- |");
        List<double> ratios = [];
        foreach (HitQuery query in queries)
        {
            (Lap Ours, Lap Peer)[] laps =
            [
                .. Enumerable.Range(0, repeats + 1).Select(_ => (Time(() => query.Linq(hits, sought)), Time(() => duck.Query(query.Sql)))),
            ];
            laps = laps[1..];
            (double ours, double peer, double right) = (
                laps.Min(lap => lap.Ours.Seconds),
                laps.Min(lap => lap.Peer.Seconds),
                laps[0].Peer.Answer()
            );
            bool agrees = Math.Abs(laps[0].Ours.Answer() - right) <= 1e-9 * Math.Abs(right);
            Console.WriteLine(
                $"| {query.Name} | {ours * 1000:F1} | {peer * 1000:F1} | {ours / peer:F2} "
                    + $"| {laps.Min(lap => lap.Ours.ProcessorSeconds) / laps.Min(lap => lap.Peer.ProcessorSeconds):F2} | {(agrees ? "same" : "DIFFERS")} |"
            );
            ratios.AddRange(agrees ? [ours / peer] : []);
        }

        Console.WriteLine($"\nGeometric mean of {ratios.Count}: {Math.Exp(ratios.Sum(Math.Log) / ratios.Count):F2}");
        return ratios.Count == queries.Length ? 0 : 1;
    }

    private static Lap Time(Func<IEnumerable> query)
    {
        IEnumerable rows = Array.Empty<object>();
        return Lap.Of(() => rows = query(), () => rows.Cast<object>().Sum(row => 1 + Checksum(row)));
    }

    /// <summary>A sum over a row's cells in which a text counts as its length, and in which a 64-bit identifier does not drown the others.</summary>
    private static double Checksum(object? value) =>
        value switch
        {
            null or DBNull => 0,
            string text => text.Length,
            DateOnly day => day.Day,
            DateTime time => time.Day + time.Minute,
            long number => number % 1_000_003,
            System.Numerics.BigInteger number => (double)(number % 1_000_003),
            int number => number % 1_000_003,
            IConvertible number => number.ToDouble(CultureInfo.InvariantCulture),
            object[] cells => cells.Sum(Checksum),
            _ => value.GetType().GetProperties().Sum(property => Checksum(property.GetValue(value))),
        };
}
