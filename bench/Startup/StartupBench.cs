using System.CommandLine;
using System.Globalization;

namespace DryadNet.Bench;

/// <summary>What a new process pays for its first analytic query: with a warm code cache beside DuckDB, and with an empty one beside a release.</summary>
internal static class StartupBench
{
    public const string Command = "startup";
    private const string Program = "DryadNet.Bench.Analytics";

    public static int Run(string[] arguments)
    {
        CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
        var data = new Option<string>("--data")
        {
            Description = "The folder that make_analytics.py wrote",
            DefaultValueFactory = _ => "artifacts/data/analytics",
        };
        var release = new Option<string>("--release")
        {
            Description = "Measures an empty cache, beside the engine in this bench/bin/Release/net10.0 of another commit",
        };
        var repeats = new Option<int>("--repeat")
        {
            Description = "Reports the fastest of so many processes",
            DefaultValueFactory = _ => 2,
        };
        var root = new RootCommand("Times the first query of a new process.") { data, release, repeats };
        root.SetAction(given =>
        {
            (string folder, int runs) = (Path.GetFullPath(given.GetRequiredValue(data)), Math.Max(1, given.GetValue(repeats)));
            return given.GetValue(release) is { } other ? EmptyCache(folder, Path.GetFullPath(other), runs) : WarmCache(folder, runs);
        });
        return root.Parse(arguments).Invoke();
    }

    private static int WarmCache(string data, int repeats)
    {
        Console.WriteLine("| Query | DryadNet, first run, s | DuckDB, first run, s | Ratio | Answer |");
        Console.WriteLine("| --- | ---: | ---: | ---: | --- |");
        using var cache = new FreshCache();
        List<double> ratios = [];
        bool allAgree = true;
        foreach ((string name, string sql) in AnalyticsBench.Queries().Where(query => query.Name[0] == 'h'))
        {
            AnalyticsBench.Result filling = RunOnce(cache, AppContext.BaseDirectory, name, data, laterRuns: 1);
            double ours = Enumerable.Range(0, repeats).Min(_ => RunOnce(cache, AppContext.BaseDirectory, name, data).First);
            AnalyticsBench.Result duck = Enumerable
                .Range(0, repeats)
                .Select(_ => AnalyticsBench.OnDuckDB(sql, data, repeats: 1))
                .MinBy(run => run.First)!;
            ratios.Add(ours / duck.First);
            allAgree &= filling.Agrees(duck);
            Console.WriteLine(
                $"| {name} | {ours:F3} | {duck.First:F3} | {ratios[^1]:F2} | {(filling.Agrees(duck) ? "same" : "DIFFERS")} |"
            );
        }

        Console.WriteLine($"\nGeometric mean: {Math.Exp(ratios.Average(Math.Log)):F2}. The goal is at most 3.");
        return allAgree ? 0 : 1;
    }

    private static int EmptyCache(string data, string release, int repeats)
    {
        // The same queries run on the other engine, from a folder of links to its files.
        DirectoryInfo other = Directory.CreateTempSubdirectory("dryadnet-bench-");
        try
        {
            foreach (
                FileSystemInfo entry in new DirectoryInfo(release)
                    .GetFileSystemInfos()
                    .Where(entry => !entry.Name.StartsWith(Program, StringComparison.Ordinal))
            )
            {
                File.CreateSymbolicLink(Path.Combine(other.FullName, entry.Name), entry.FullName);
            }

            File.Copy(Path.Combine(release, "DryadNet.Bench.deps.json"), Path.Combine(other.FullName, $"{Program}.deps.json"));
            foreach (string file in (string[])[$"{Program}.dll", $"{Program}.runtimeconfig.json"])
            {
                File.Copy(Path.Combine(AppContext.BaseDirectory, file), Path.Combine(other.FullName, file));
            }

            Console.WriteLine("| Query | Empty cache, s | Warm, s | The other's empty cache, s | Warm, s | Ratio of what it adds |");
            Console.WriteLine("| --- | ---: | ---: | ---: | ---: | ---: |");
            foreach (string name in (string[])["h6", "h3", "g1"])
            {
                var runs = Enumerable
                    .Range(0, repeats)
                    .Select(_ => (Ours: Twice(AppContext.BaseDirectory, name, data), Theirs: Twice(other.FullName, name, data)))
                    .ToList();
                (double empty, double warm) = (runs.Min(run => run.Ours.Empty), runs.Min(run => run.Ours.Warm));
                (double theirEmpty, double theirWarm) = (runs.Min(run => run.Theirs.Empty), runs.Min(run => run.Theirs.Warm));
                Console.WriteLine(
                    $"| {name} | {empty:F3} | {warm:F3} | {theirEmpty:F3} | {theirWarm:F3} | {(empty - warm) / (theirEmpty - theirWarm):F2} |"
                );
            }

            Console.WriteLine("\nThe goal is at most 0.4 of what it adds in release 0.1.0.");
            return 0;
        }
        finally
        {
            other.Delete(recursive: true);
        }
    }

    private static (double Empty, double Warm) Twice(string folder, string name, string data)
    {
        using var cache = new FreshCache();
        return (RunOnce(cache, folder, name, data).First, RunOnce(cache, folder, name, data).First);
    }

    private static AnalyticsBench.Result RunOnce(FreshCache cache, string folder, string name, string data, int laterRuns = 0)
    {
        string output = FreshCache.Output(cache.Start("dotnet", [Path.Combine(folder, $"{Program}.dll"), name, data, $"{laterRuns}"]));
        double[] figures = [.. output.Split(' ').Select(text => double.Parse(text, CultureInfo.InvariantCulture))];
        return new AnalyticsBench.Result(figures[0], figures[1], figures[2..]);
    }
}
