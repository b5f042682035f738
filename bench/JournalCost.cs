using System.Diagnostics;
using System.Globalization;

namespace DryadNet.Bench;

/// <summary>
/// What the head's journal costs: the main jobs, in turns, on two clusters that differ only in whether the head keeps one. The heads'
/// state is in the temporary folder, so the report names its file system.
/// </summary>
internal static class JournalCost
{
    public const string Command = "journal";

    /// <param name="tool">The path of the dryad command.</param>
    /// <param name="arguments">The folder that make_data.py wrote, how often each side runs, and names of jobs.</param>
    public static int Run(string tool, string[] arguments)
    {
        CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
        string data = Path.GetFullPath(arguments.ElementAtOrDefault(0) ?? "artifacts/data");
        int pairs = int.Parse(arguments.ElementAtOrDefault(1) ?? "5", CultureInfo.InvariantCulture);
        string[] names = [.. arguments.Skip(2)];
        var settings = new Settings(data, Environment.ProcessorCount, null, null, 0, "");
        BenchCluster Start(string restartTime) =>
            new(Path.GetFullPath(tool), settings.Threads, Wiring.Shared, _ => ["--memory", "1GB"], ["--restart-time", restartTime]);
        using BenchCluster plain = Start("0s");
        using BenchCluster journaled = Start("10m");
        using DryadContext off = plain.Connect(new DryadOptions { ShowProgress = false });
        using DryadContext on = journaled.Connect(new DryadOptions { ShowProgress = false });

        Console.WriteLine($"The journal is on {new DriveInfo(Path.GetTempPath()).DriveFormat}.");
        Console.WriteLine();
        Console.WriteLine("| Job | Median off, s | Median on, s | Cost | Fastest off, s | Fastest on, s | Cost | Answer |");
        Console.WriteLine("| --- | ---: | ---: | ---: | ---: | ---: | ---: | --- |");
        DirectoryInfo folder = Directory.CreateTempSubdirectory("dryadnet-bench-");
        Environment.CurrentDirectory = folder.FullName;
        try
        {
            return Job
                .All.Where(job => names is [] ? job.Suite == "main" : names.Contains(job.Name))
                .Count(job => !Compare(job, Turns.Take(pairs + job.WarmRuns, isOn => Measure(job, isOn ? on : off, settings))));
        }
        finally
        {
            Environment.CurrentDirectory = Path.GetTempPath();
            folder.Delete(recursive: true);
        }
    }

    private static Trial Measure(Job job, DryadContext context, Settings settings)
    {
        File.Delete(Job.OutputFile);
        var clock = Stopwatch.StartNew();
        List<object[]> rows = [.. job.DryadNet(context, new Workload(Path.Combine(settings.Data, job.Input ?? ""), settings))];
        double seconds = clock.Elapsed.TotalSeconds;
        return new Trial(seconds, 0, 0, false, Path.Exists(Job.OutputFile) ? [Trial.Checksum(Job.OutputFile)] : Trial.Lines(rows));
    }

    private static bool Compare(Job job, ILookup<bool, Trial> trials)
    {
        string Columns(Func<double[], double> pick)
        {
            double Of(bool isOn) => pick([.. trials[isOn].Select(trial => trial.Seconds).Order()]);
            return $"{Of(false):G4} | {Of(true):G4} | {(Of(true) / Of(false)) - 1:+0.0%;-0.0%}";
        }

        bool agrees = trials[true].All(trials[false].First().Agrees);
        Console.WriteLine(
            $"| {job.Name} | {Columns(times => times[times.Length / 2])} | {Columns(times => times[0])} | {(agrees ? "same" : "DIFFERS")} |"
        );
        return agrees;
    }
}
