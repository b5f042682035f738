using System.Diagnostics;
using System.Globalization;
using System.IO.Compression;
using DryadNet.Jobs;

namespace DryadNet.Bench;

/// <summary>
/// Jobs that end in one sequential vertex, with pipes and without. It runs locally, or on a cluster as the command of <c>dryad up</c>.
/// </summary>
internal static class PipeBench
{
    public const string Command = "pipes";
    private const int Repeats = 5;
    private const int Lines = 4_000_000;

    public static int Run()
    {
        CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
        DirectoryInfo folder = Directory.CreateTempSubdirectory("dryadnet-bench-");
        try
        {
            string log = Path.Combine(folder.FullName, "readings.txt.gz");
            WriteReadings(log);
            using DryadContext piped = Create(pipes: true),
                stored = Create(pipes: false);
            Console.WriteLine($"| Job, fastest of {Repeats} | Without pipes, ms | With, ms | Times as fast |");
            Console.WriteLine("| --- | ---: | ---: | ---: |");
            bool Compare(string name, Func<DryadContext, double> job)
            {
                var runs = Enumerable.Range(0, Repeats).Select(_ => (Stored: Time(job, stored), Piped: Time(job, piped))).ToList();
                (double without, double with) = (runs.Min(run => run.Stored.Milliseconds), runs.Min(run => run.Piped.Milliseconds));
                bool agrees = runs.TrueForAll(run => run.Stored.Answer == run.Piped.Answer);
                Console.WriteLine($"| {name} | {without:F1} | {with:F1} | {(agrees ? $"{without / with:F2}" : "ANSWERS DIFFER")} |");
                return agrees;
            }

            bool[] agree =
            [
                Compare(
                    "One gzip file, parsed, then a recurrence",
                    context =>
                        context
                            .ReadLines(log)
                            .Select(line => double.Parse(line, CultureInfo.InvariantCulture))
                            .Aggregate(0.0, (state, x) => Costly(state + x))
                ),
                Compare(
                    "Many partitions, then a recurrence",
                    context => context.Range(0, Lines).Select(n => Costly(n)).Aggregate(0.0, (state, x) => Costly(state + x))
                ),
                Compare(
                    "One partition of rows that cost nothing",
                    context => context.Range(0, 8 * Lines, 1).Select(n => n * 0.5).Aggregate(0.0, (state, x) => (state / 2) + x)
                ),
                Compare(
                    "A hundred rows",
                    context => context.Range(0, 100, 1).Select(n => n * 0.5).Aggregate(0.0, (state, x) => (state / 2) + x)
                ),
            ];
            return agree.Contains(false) ? 1 : 0;
        }
        finally
        {
            folder.Delete(recursive: true);
        }
    }

    private static DryadContext Create(bool pipes) =>
        DryadContext.Create(options: new DryadOptions { Choices = new RunTimeChoices { Pipes = pipes } });

    private static double Costly(double x) => Math.Sin(Math.Log(2 + Math.Cos(Math.Sqrt(2 + Math.Sin(x)))));

    private static void WriteReadings(string path)
    {
        var random = new Random(1);
        using var lines = new StreamWriter(new GZipStream(File.Create(path), CompressionLevel.Fastest));
        for (int i = 0; i < Lines; i++)
        {
            lines.WriteLine(random.Next(1_000_000) / 1000.0);
        }
    }

    private static (double Answer, double Milliseconds) Time(Func<DryadContext, double> job, DryadContext context)
    {
        long started = Stopwatch.GetTimestamp();
        return (job(context), Stopwatch.GetElapsedTime(started).TotalMilliseconds);
    }
}
