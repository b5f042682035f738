using System.CommandLine;
using System.Globalization;

namespace DryadNet.Bench;

/// <summary>
/// Runs the main jobs and h1 to h22 with and without their profile, in fresh processes that take turns. Without it, the generated code has
/// no row counters and no thread samples it. Both sides write their event log.
/// </summary>
internal static class ProfilingCost
{
    public const string Command = "profiling";

    public static int Run(string[] arguments)
    {
        CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
        Job[] jobs = [.. Job.All.Where(job => job.Suite == "main")];
        string[] all =
        [
            .. jobs.Select(job => job.Name),
            .. AnalyticsBench.Queries().Select(query => query.Name).Where(name => name[0] == 'h'),
        ];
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
        var only = new Option<string[]>("--only")
        {
            Description = "Jobs and queries to run",
            AllowMultipleArgumentsPerToken = true,
            DefaultValueFactory = _ => all,
        };
        only.AcceptOnlyFromAmong(all);
        var pairs = new Option<int>("--pairs")
        {
            Description = "Processes for each side, after one that warms the caches",
            DefaultValueFactory = _ => 3,
        };
        var repeats = new Option<int>("--repeat") { Description = "Warm runs of h1 to h22 in each process", DefaultValueFactory = _ => 6 };
        var root = new RootCommand("Compares times with and without the profile of operators.") { data, analytics, only, pairs, repeats };
        root.SetAction(given =>
        {
            var settings = new Settings(Path.GetFullPath(given.GetRequiredValue(data)), Environment.ProcessorCount, null, null, 0, "");
            double? Seconds(string name) =>
                Array.Find(jobs, job => job.Name == name) is { } job
                    ? Trial.Run(job, Engine.DryadNet, settings)?.Seconds
                    : AnalyticsBench
                        .OnDryadNet(name, Path.GetFullPath(given.GetRequiredValue(analytics)), Math.Max(1, given.GetValue(repeats)))
                        ?.Fastest;

            return Report(given.GetRequiredValue(only), Math.Max(1, given.GetValue(pairs)), Seconds);
        });
        return root.Parse(arguments).Invoke();
    }

    private static int Report(string[] names, int pairs, Func<string, double?> run)
    {
        Console.WriteLine("| Job | Off, seconds | On, seconds | Cost | Processor off | Processor on | Cost |");
        Console.WriteLine("| --- | ---: | ---: | ---: | ---: | ---: | ---: |");
        List<(double Time, double Processor)> ratios = [];
        foreach (string name in names)
        {
            ILookup<bool, (double? Seconds, double Processor)> runs = Turns.Take(pairs, isOn => Measure(isOn, () => run(name)));
            if (runs.SelectMany(side => side).Any(each => each.Seconds is null))
            {
                Console.WriteLine($"| {name} | | | FAILED | | | |");
                return 1;
            }

            (double off, double on) = (runs[false].Min(each => each.Seconds!.Value), runs[true].Min(each => each.Seconds!.Value));
            (double busyOff, double busyOn) = (runs[false].Min(each => each.Processor), runs[true].Min(each => each.Processor));
            ratios.Add((on / off, busyOn / busyOff));
            Console.WriteLine(
                $"| {name} | {off:G4} | {on:G4} | {Cost(on / off)} | {busyOff:F2} | {busyOn:F2} | {Cost(busyOn / busyOff)} |"
            );
        }

        string Mean(Func<(double Time, double Processor), double> ratio) => Cost(Math.Exp(ratios.Average(each => Math.Log(ratio(each)))));
        Console.WriteLine($"| Geometric mean | | | {Mean(each => each.Time)} | | | {Mean(each => each.Processor)} |");
        return 0;
    }

    private static (double? Seconds, double Processor) Measure(bool isOn, Func<double?> run)
    {
        Environment.SetEnvironmentVariable("DRYADNET_PROFILE", isOn ? "on" : "off");
        double before = ProcessorSecondsOfChildren();
        return (run(), ProcessorSecondsOfChildren() - before);
    }

    /// <summary>The user and system time of all child processes that have ended. Only Linux tells it, in hundredths of a second.</summary>
    private static double ProcessorSecondsOfChildren() =>
        OperatingSystem.IsLinux()
            ? File.ReadAllText("/proc/self/stat")
                .Split(") ")[^1]
                .Split(' ')[13..15]
                .Sum(ticks => long.Parse(ticks, CultureInfo.InvariantCulture)) / 100.0
            : double.NaN;

    private static string Cost(double ratio) => $"{ratio - 1:+0.0%;-0.0%;0.0%}";
}
