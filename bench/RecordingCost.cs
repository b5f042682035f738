using System.Globalization;
using DryadNet.Recording;

namespace DryadNet.Bench;

/// <summary>Runs jobs with and without their event log, in turns, and prints a Markdown table. Fails if a run does.</summary>
internal static class RecordingCost
{
    public static int Run(IEnumerable<Job> jobs, Settings settings, int repeats)
    {
        CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
        Console.WriteLine("| Job | Off, seconds | On, seconds | Cost | Process off | Process on | Cost |");
        Console.WriteLine("| --- | ---: | ---: | ---: | ---: | ---: | ---: |");
        DirectoryInfo logs = Directory.CreateTempSubdirectory("dryadnet-bench-logs-");
        try
        {
            return jobs.All(job => Compare(job, settings, repeats, logs.FullName)) ? 0 : 1;
        }
        finally
        {
            logs.Delete(recursive: true);
        }
    }

    private static bool Compare(Job job, Settings settings, int repeats, string logs)
    {
        Trial? Measure(bool records)
        {
            Environment.SetEnvironmentVariable(LogFolder.Variable, records ? logs : "off");
            return Trial.Run(job, Engine.DryadNet, settings);
        }

        ILookup<bool, Trial?> trials = Turns.Take(repeats, Measure);
        if (trials.Any(side => side.Contains(null)) || !new LogFolder(logs).Ids().Any())
        {
            Console.WriteLine($"| {job.Name} | | | FAILED | | | |");
            return false;
        }

        string Columns(Func<Trial, double> seconds)
        {
            (double off, double on) = (trials[false].Min(trial => seconds(trial!)), trials[true].Min(trial => seconds(trial!)));
            return $"{off:G4} | {on:G4} | {(on / off) - 1:+0.0%;-0.0%}";
        }

        Console.WriteLine($"| {job.Name} | {Columns(trial => trial.Seconds)} | {Columns(trial => trial.ProcessSeconds)} |");
        return true;
    }
}
