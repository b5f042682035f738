using System.Globalization;

namespace DryadNet.Bench;

/// <summary>Runs jobs on engines in turn and prints a Markdown table. Fails if a run does, or if answers differ.</summary>
internal static class Comparison
{
    public static int Run(IEnumerable<Job> jobs, Engine[] engines, Settings settings, int repeats)
    {
        CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
        foreach (Engine engine in engines)
        {
            if (PythonEngines.Package(engine) is { } package && !PythonEngines.IsInstalled(engine, settings))
            {
                Console.Error.WriteLine($"{engine} is left out, because {settings.Python} cannot import {package}.");
                engines = [.. engines.Except([engine])];
            }
        }

        Console.WriteLine(
            "| Job | Engine | Seconds | Time ÷ DryadNet's | Process, seconds | Peak memory, MB | Managed allocations, MB | Those in bytes a row | Answer |"
        );
        Console.WriteLine("| --- | --- | ---: | ---: | ---: | ---: | ---: | ---: | --- |");
        bool passed = true;
        foreach (Job job in jobs)
        {
            if (job.Input is not null && !ReadIntoPageCache(Path.Combine(settings.Data, job.Input)))
            {
                Console.Error.WriteLine($"{job.Name} reads {job.Input}. Write it with: python3 bench/make_data.py {settings.Data}");
                return 1;
            }

            // Engines take turns, so that a noisy moment does not fall on one of them.
            ILookup<Engine, Trial?> trials = Enumerable
                .Range(0, repeats)
                .SelectMany(_ => engines.Where(job.RunsOn))
                .ToLookup(engine => engine, engine => Measure(job, engine, settings));
            passed &= Report(job, trials, job.Rows(settings));
        }

        return passed ? 0 : 1;
    }

    private static Trial? Measure(Job job, Engine engine, Settings settings)
    {
        if (engine == Engine.DryadNet && job.Suite == LimitJobs.Suite)
        {
            settings = settings with { MemoryMegabytes = settings.MemoryMegabytes ?? 128, HeapMegabytes = settings.HeapMegabytes ?? 400 };
        }

        // Times are taken with the code cache warm.
        Trial? trial = Trial.Run(job, engine, settings);
        return trial is { Compiled: true } ? Trial.Run(job, engine, settings) : trial;
    }

    private static bool Report(Job job, ILookup<Engine, Trial?> trials, long rows)
    {
        List<Trial> finished = [.. trials.SelectMany(runs => runs).OfType<Trial>()];
        double? ours = trials[Engine.DryadNet].Min(trial => trial?.Seconds);
        bool passed = true;
        foreach (IGrouping<Engine, Trial?> runs in trials)
        {
            if (runs.Contains(null))
            {
                Console.WriteLine($"| {job.Name} | {runs.Key} | | | | | | | FAILED |");
                passed = false;
                continue;
            }

            Trial best = runs.MinBy(trial => trial!.Seconds)!;
            bool agrees = finished.TrueForAll(best.Agrees);
            string seconds = best.Seconds < 0.1 ? $"{best.Seconds:F5}" : $"{best.Seconds:F2}";
            string verdict =
                !agrees ? "DIFFERS"
                : trials.Count > 1 ? "agrees"
                : "not compared";
            string allocated = PythonEngines.Package(runs.Key) is not null
                ? "|"
                : $"{best.AllocatedBytes / 1048576.0:N1} | {(double)best.AllocatedBytes / rows:N2}";
            Console.WriteLine(
                $"| {job.Name} | {runs.Key} | {seconds} | {best.Seconds / ours:F2} | {best.ProcessSeconds:F2} "
                    + $"| {best.PeakBytes >> 20:N0} | {allocated} | {verdict} |"
            );
            if (!agrees)
            {
                Console.Error.WriteLine($"{runs.Key} answered: {string.Join("; ", best.Answer.Take(10))}");
                passed = false;
            }
        }

        return passed;
    }

    private static bool ReadIntoPageCache(string path)
    {
        string[] files =
            Directory.Exists(path) ? Directory.GetFiles(path)
            : File.Exists(path) ? [path]
            : [];
        foreach (string file in files)
        {
            using FileStream stream = File.OpenRead(file);
            stream.CopyTo(Stream.Null);
        }

        return files.Length > 0;
    }
}
