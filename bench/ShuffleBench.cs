using System.CommandLine;
using System.Diagnostics;
using System.Globalization;
using System.IO.Hashing;
using DryadNet.Protocol;
using DryadNet.Vertex;
using Terasort;

namespace DryadNet.Bench;

/// <summary>
/// What crossing processes costs: the same queries on the local engine and on one-slot workers, one for each core. Every query runs
/// in a fresh program, and the fastest of its repeats counts. It runs on Linux.
/// </summary>
internal static class ShuffleBench
{
    public const string Command = "shuffle";

    /// <summary>The measured program of the sort.</summary>
    public const string SortCommand = "shuffle-sort";

    private const string SortName = "terasort";

    public static int Run(string[] arguments)
    {
        CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
        var tool = new Argument<string>("tool") { Description = "The path of the dryad command" };
        var data = new Option<string>("--data")
        {
            Description = "The folder that make_data.py wrote",
            DefaultValueFactory = _ => "artifacts/data",
        };
        var analytics = new Option<string>("--analytics")
        {
            Description = "The folder that make_analytics.py wrote",
            DefaultValueFactory = _ => "artifacts/data/analytics",
        };
        var names = new Option<string[]>("--query")
        {
            AllowMultipleArgumentsPerToken = true,
            DefaultValueFactory = _ => ["h3", "h9", "g10", "j5", SortName],
        };
        names.AcceptOnlyFromAmong([SortName, .. AnalyticsBench.Queries().Select(query => query.Name)]);
        var wirings = new Option<Wiring[]>("--wiring")
        {
            Description = "How the workers are connected. Namespaces needs root",
            AllowMultipleArgumentsPerToken = true,
            DefaultValueFactory = _ => [Wiring.Shared],
        };
        var repeats = new Option<int>("--repeat") { Description = "Runs after the first", DefaultValueFactory = _ => 8 };
        var root = new RootCommand("Compares answers and warm times of a cluster with those of the local engine.")
        {
            tool,
            data,
            analytics,
            names,
            wirings,
            repeats,
        };
        root.SetAction(given =>
        {
            int runs = Math.Max(1, given.GetValue(repeats));
            string[] CommandOf(string name) =>
                name == SortName
                    ?
                    [
                        Environment.ProcessPath!,
                        SortCommand,
                        Path.GetFullPath(Path.Combine(given.GetRequiredValue(data), "terasort.txt")),
                        $"{runs}",
                    ]
                    : AnalyticsBench.CommandOf(name, Path.GetFullPath(given.GetRequiredValue(analytics)), runs);
            Dictionary<string, AnalyticsBench.Result?> local = given
                .GetRequiredValue(names)
                .Distinct()
                .ToDictionary(name => name, name => OnOneProcess(CommandOf(name)));
            return given
                .GetRequiredValue(wirings)
                .Count(wiring => !Compare(Path.GetFullPath(given.GetRequiredValue(tool)), wiring, local, CommandOf));
        });
        return root.Parse(arguments).Invoke();
    }

    /// <summary>Prints the seconds of the first sort and of the fastest repeat, then the output's length and the bytes of its hash.</summary>
    public static int Sort(string input, int repeats)
    {
        DirectoryInfo folder = Directory.CreateTempSubdirectory("dryadnet-bench-");
        try
        {
            string output = Path.Combine(folder.FullName, "sorted");
            using var context = DryadContext.Create();
            double[] times = new double[repeats + 1];
            for (int run = 0; run < times.Length; run++)
            {
                File.Delete(output);
                long started = Stopwatch.GetTimestamp();
                context.ReadRecords<Record>(input).OrderBy(record => record.Key).WriteRecords(output);
                times[run] = Stopwatch.GetElapsedTime(started).TotalSeconds;
            }

            using FileStream sorted = File.OpenRead(output);
            var hash = new XxHash3();
            hash.Append(sorted);
            double[] figures = [times[0], times.Skip(1).Min(), sorted.Length, .. hash.GetCurrentHash()];
            Console.WriteLine(string.Join(' ', figures.Select(figure => figure.ToString(CultureInfo.InvariantCulture))));
            return 0;
        }
        finally
        {
            folder.Delete(recursive: true);
        }
    }

    private static AnalyticsBench.Result? OnOneProcess(string[] command)
    {
        var start = new ProcessStartInfo(command[0], command[1..]);
        start.Environment.Remove(ClusterVariables.Target);
        return AnalyticsBench.Measure(start);
    }

    /// <summary>Prints one table. False if an answer differs, or if workers that should stream have mapped each other.</summary>
    private static bool Compare(
        string tool,
        Wiring wiring,
        Dictionary<string, AnalyticsBench.Result?> local,
        Func<string, string[]> commandOf
    )
    {
        // Together the workers get the cores and the memory that the local engine takes, as under `dryad up`.
        int workers = Environment.ProcessorCount;
        using var cluster = new BenchCluster(tool, workers, wiring, _ => ["--memory", $"{MemoryAccount.UsualBudgetBytes / workers}"]);
        Console.WriteLine($"{wiring}: {workers} workers of one slot");
        Console.WriteLine();
        Console.WriteLine("| Query | Local, s | Cluster, s | Ratio | Cluster, first run, s | Other worker's memory | Answer |");
        Console.WriteLine("| --- | ---: | ---: | ---: | ---: | --- | --- |");
        (double logSum, bool isSound) = (0, true);
        foreach ((string name, AnalyticsBench.Result? alone) in local)
        {
            Task<AnalyticsBench.Result?> running = Task.Run(() => AnalyticsBench.Measure(cluster.Client(commandOf(name))));
            bool isMapped = false;
            while (!running.Wait(TimeSpan.FromMilliseconds(500)))
            {
                isMapped = isMapped || cluster.MapsOthersMemory();
            }

            AnalyticsBench.Result? spread = running.Result;
            bool agrees = alone is not null && spread?.Agrees(alone) == true;
            isSound &= agrees && (wiring == Wiring.Shared || !isMapped);
            logSum += Math.Log(spread?.Fastest / alone?.Fastest ?? double.NaN);
            Console.WriteLine(
                $"| {name} | {alone?.Fastest:F3} | {spread?.Fastest:F3} | {spread?.Fastest / alone?.Fastest:F2} | {spread?.First:F2} "
                    + $"| {(isMapped ? "mapped" : "not mapped")} | {(agrees ? "same" : alone is null || spread is null ? "FAILED" : "DIFFERS")} |"
            );
        }

        Console.WriteLine();
        Console.WriteLine($"Geometric mean: {Math.Exp(logSum / local.Count):F2}");
        Console.WriteLine();
        return isSound;
    }
}
