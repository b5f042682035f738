using System.CommandLine;
using System.Diagnostics;
using System.Globalization;

namespace DryadNet.Bench;

/// <summary>The queries of Analytics/queries.cs, each in a fresh process, against those of Analytics/analytics.sql on DuckDB.</summary>
internal static class AnalyticsBench
{
    public const string Command = "analytics";

    public static (string Name, string Sql)[] Queries() =>
        [
            .. File.ReadAllText(Path.Combine(AppContext.BaseDirectory, "analytics.sql"))
                .Split("\n-- ")
                .Select(part => part.Split('\n', 2))
                .Where(part => part is [{ Length: <= 3 }, _])
                .Select(part => (part[0], part[1])),
        ];

    /// <param name="arguments">The command line.</param>
    /// <param name="duckData">The folder that DuckDB reads, if it is not the same.</param>
    public static int Run(string[] arguments, string? duckData = null)
    {
        CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
        (string Name, string Sql)[] all = Queries();
        var data = new Option<string>("--data")
        {
            Description = "The folder that make_analytics.py wrote",
            DefaultValueFactory = _ => "artifacts/data/analytics",
        };
        var names = new Option<string[]>("--query")
        {
            Description = "Queries, or their first letters",
            AllowMultipleArgumentsPerToken = true,
            DefaultValueFactory = _ => ["h", "g", "j"],
        };
        names.AcceptOnlyFromAmong(["h", "g", "j", .. all.Select(query => query.Name)]);
        var repeats = new Option<int>("--repeat") { Description = "Runs after the first", DefaultValueFactory = _ => 4 };
        var unordered = new Option<bool>("--unordered")
        {
            Description = "Compares with the same queries after AsUnordered, not with DuckDB",
        };
        var memory = new Option<int?>("--memory") { Description = "DryadNet's budget, in megabytes" };
        var python = new Option<string>("--python") { Description = "A Python that has Polars, to time that too" };
        var root = new RootCommand("Compares answers and warm times of the analytic queries with DuckDB's.")
        {
            data,
            names,
            repeats,
            unordered,
            memory,
            python,
        };
        root.SetAction(given =>
        {
            (string Name, string Sql)[] chosen =
            [
                .. all.Where(query => given.GetRequiredValue(names).Intersect([query.Name, query.Name[..1]]).Any()),
            ];
            (string folder, int runs) = (Path.GetFullPath(given.GetRequiredValue(data)), Math.Max(1, given.GetValue(repeats)));
            Environment.SetEnvironmentVariable("BENCH_MEMORY_MEGABYTES", $"{given.GetValue(memory)}");
            return given.GetValue(unordered)
                ? CompareOrders(chosen.Select(query => query.Name), folder, runs)
                : Compare(chosen, folder, duckData ?? folder, runs, given.GetValue(python));
        });
        return root.Parse(arguments).Invoke();
    }

    private static int CompareOrders(IEnumerable<string> names, string data, int repeats) =>
        OrderCost.Report(
            names.Select(name =>
            {
                // A process is often faster or slower as a whole, so each side has two.
                ILookup<bool, Result?> runs = Turns.Take(2, unordered => OnDryadNet(name, data, repeats, unordered), warmsUp: false);
                bool agrees = runs.SelectMany(side => side).All(run => run is not null && runs[false].First()?.Agrees(run) == true);
                return new OrderCost.Row(name, runs[false].Min(run => run?.Fastest), runs[true].Min(run => run?.Fastest), agrees);
            })
        );

    private static int Compare((string Name, string Sql)[] queries, string data, string duckData, int repeats, string? python)
    {
        Console.WriteLine(
            "| Query | DryadNet, first run, s | DryadNet, warm, s | DuckDB, warm, s | Ratio | Polars, warm, s | Ratio | Rows | Answer |"
        );
        Console.WriteLine("| --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: | --- |");
        List<(string Name, double Ratio, double? OverPolars)> ratios = [];
        foreach ((string name, string sql) in queries)
        {
            (Result? ours, Result duck) = (OnDryadNet(name, data, repeats), OnDuckDB(sql, duckData, repeats));
            Result? polars = python is null
                ? null
                : Start(python, Path.Combine(AppContext.BaseDirectory, "polars_analytics.py"), name, duckData, $"{repeats}");
            bool agrees = ours?.Agrees(duck) == true && (python is null || polars?.Agrees(duck) == true);
            Console.WriteLine(
                $"| {name} | {ours?.First:F3} | {ours?.Fastest:F3} | {duck.Fastest:F3} | {ours?.Fastest / duck.Fastest:F2} "
                    + $"| {polars?.Fastest:F3} | {ours?.Fastest / polars?.Fastest:F2} | {duck.Answer[0]:N0} | {(agrees ? "same" : ours is null ? "FAILED" : "DIFFERS")} |"
            );
            if (agrees)
            {
                ratios.Add((name, ours!.Fastest / duck.Fastest, ours.Fastest / polars?.Fastest));
            }
        }

        Console.WriteLine();
        foreach (var family in ratios.GroupBy(each => each.Name[0] == 'h' ? "h" : "g and j"))
        {
            string overPolars = python is null
                ? ""
                : $", and {Math.Exp(family.Average(each => Math.Log(each.OverPolars!.Value))):F2} over Polars";
            Console.WriteLine($"Geometric mean of {family.Key}: {Math.Exp(family.Average(each => Math.Log(each.Ratio))):F2}{overPolars}");
        }

        Console.WriteLine($"Geometric mean of all {ratios.Count}: {Math.Exp(ratios.Sum(each => Math.Log(each.Ratio)) / ratios.Count):F2}");
        return ratios.Count == queries.Length ? 0 : 1;
    }

    /// <summary>The command line that times one query on DryadNet.</summary>
    public static string[] CommandOf(string name, string data, int repeats, bool unordered = false)
    {
        string program = Path.Combine(AppContext.BaseDirectory, "DryadNet.Bench.Analytics" + (OperatingSystem.IsWindows() ? ".exe" : ""));
        return [program, name, data, $"{repeats}", unordered ? "unordered" : "ordered"];
    }

    public static Result? OnDryadNet(string name, string data, int repeats, bool unordered = false) =>
        Start(CommandOf(name, data, repeats, unordered));

    private static Result? Start(params string[] command) => Measure(new ProcessStartInfo(command[0], command[1..]));

    /// <summary>Null if the process failed; it has then said why on standard error.</summary>
    public static Result? Measure(ProcessStartInfo start)
    {
        start.RedirectStandardOutput = true;
        using Process process = Process.Start(start)!;
        string output = process.StandardOutput.ReadToEnd();
        process.WaitForExit();
        double[] figures =
            process.ExitCode == 0 ? [.. output.Split(' ').Select(text => double.Parse(text, CultureInfo.InvariantCulture))] : [];
        return figures is [double first, double fastest, .. double[] answer] ? new Result(first, fastest, answer) : null;
    }

    public static Result OnDuckDB(string sql, string data, int repeats)
    {
        using var duck = new DuckDatabase(new Settings(data, Environment.ProcessorCount, null, null, 0, ""));
        foreach (string file in Directory.GetFiles(data, "*.parquet", SearchOption.AllDirectories))
        {
            duck.Query($"CREATE VIEW \"{Path.GetFileNameWithoutExtension(file)}\" AS FROM read_parquet({DuckDatabase.Quote(file)})");
        }

        double[] times = new double[repeats + 1];
        for (int run = 0; run < times.Length; run++)
        {
            duck.Query("DROP TABLE IF EXISTS answer");
            long started = Stopwatch.GetTimestamp();
            duck.Query($"CREATE TABLE answer AS {sql}");
            times[run] = Stopwatch.GetElapsedTime(started).TotalSeconds;
        }

        IEnumerable<string> sums = duck.Query("DESCRIBE answer")
            .Select(
                (column, i) => $"coalesce(sum({column[1] switch { "VARCHAR" => "length", "DATE" => "day", _ => "" }}(#{i + 1})), 0)::DOUBLE"
            );
        object[] answer = duck.Query($"SELECT count(*)::DOUBLE, {string.Join(", ", sums)} FROM answer")[0];
        return new Result(times[0], times.Skip(1).Min(), [.. answer.Cast<double>()]);
    }

    /// <param name="Answer">The number of rows, and the sum of each column.</param>
    public sealed record Result(double First, double Fastest, double[] Answer)
    {
        public bool Agrees(Result other) =>
            Answer.Length == other.Answer.Length
            && Answer.Zip(other.Answer).All(sum => Math.Abs(sum.First - sum.Second) <= 1e-9 * Math.Abs(sum.Second));
    }
}
