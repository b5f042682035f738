using System.Diagnostics;
using System.Globalization;
using System.IO.Hashing;
using System.Runtime.InteropServices;
using System.Text.Json;
using DryadNet.Planner.Compilation;

namespace DryadNet.Bench;

/// <summary>One run of one job on one engine, in a process of its own.</summary>
/// <param name="Seconds">From opening the engine to the answer.</param>
/// <param name="AllocatedBytes">On the managed heap, so neither DuckDB's memory nor DryadNet's pages are in it.</param>
internal sealed record Trial(double Seconds, long PeakBytes, long AllocatedBytes, bool Compiled, string[] Answer)
{
    public const string Command = "trial";
    private const string ReportFile = "report.json";

    /// <summary>From the start of the process to its exit.</summary>
    public double ProcessSeconds { get; init; }

    /// <summary>Null if the process failed; it has then said why on standard error.</summary>
    public static Trial? Run(Job job, Engine engine, Settings settings)
    {
        DirectoryInfo folder = Directory.CreateTempSubdirectory("dryadnet-bench-");
        try
        {
            ProcessStartInfo start = PythonEngines.Package(engine) is not null
                ? PythonEngines.Start(job, engine, settings)
                : new ProcessStartInfo(
                    Path.ChangeExtension(typeof(Trial).Assembly.Location, OperatingSystem.IsWindows() ? ".exe" : null),
                    [Command, job.Name, engine.ToString(), JsonSerializer.Serialize(settings)]
                );
            start.WorkingDirectory = folder.FullName;
            if (engine == Engine.DryadNet && settings.HeapMegabytes is { } heap)
            {
                start.Environment["DOTNET_GCHeapHardLimit"] = $"{(long)heap << 20:X}";
            }

            var clock = Stopwatch.StartNew();
            using Process process = Process.Start(start)!;
            process.WaitForExit();
            double seconds = clock.Elapsed.TotalSeconds;
            if (process.ExitCode != 0)
            {
                return null;
            }

            Trial trial = JsonSerializer.Deserialize<Trial>(File.ReadAllText(Path.Combine(folder.FullName, ReportFile)))!;
            string output = Path.Combine(folder.FullName, Job.OutputFile);
            return trial with { ProcessSeconds = seconds, Answer = Path.Exists(output) ? [Checksum(output)] : trial.Answer };
        }
        finally
        {
            folder.Delete(recursive: true);
        }
    }

    public static int RunHere(string name, Engine engine, string settingsJson)
    {
        Job job = Job.All.Single(j => j.Name == name);
        Settings settings = JsonSerializer.Deserialize<Settings>(settingsJson)!;
        var work = new Workload(Path.Combine(settings.Data, job.Input ?? ""), settings);
        long allocated = GC.GetTotalAllocatedBytes(precise: true);
        var clock = Stopwatch.StartNew();
        using IDisposable? opened = engine switch
        {
            Engine.DryadNet => DryadContext.Local(
                new DryadOptions { Parallelism = settings.Threads, MemoryBytes = (long?)settings.MemoryMegabytes << 20 }
            ),
            Engine.DuckDB => new DuckDatabase(settings),
            _ => null,
        };

        List<object[]> rows = [];
        List<double> times = [];
        for (int run = 0; run <= 2 * job.WarmRuns; run++, clock.Restart())
        {
            rows = (
                opened switch
                {
                    DryadContext context => job.DryadNet(context, work),
                    DuckDatabase duck => job.DuckDB!(duck, work),
                    _ => job.Plinq!(work),
                }
            ).ToList();
            times.Add(clock.Elapsed.TotalSeconds);
        }

        allocated = (GC.GetTotalAllocatedBytes(precise: true) - allocated) / times.Count;
        string[] answer = Lines(rows);
        double median = times.Skip(job.WarmRuns).Order().ElementAt(job.WarmRuns / 2);
        File.WriteAllText(
            ReportFile,
            JsonSerializer.Serialize(
                new Trial(median, Process.GetCurrentProcess().PeakWorkingSet64, allocated, VertexCompiler.Compilations > 0, answer)
            )
        );
        return 0;
    }

    public static string[] Lines(IEnumerable<object[]> rows) => [.. rows.Select(row => string.Join('|', row.Select(Text)))];

    /// <summary>Text, whole numbers and money must be equal; longer fractions may differ by rounding.</summary>
    public bool Agrees(Trial other)
    {
        static bool Same(string a, string b) =>
            a == b
            || (
                IsMoney(a) && IsMoney(b)
                    ? decimal.Parse(a, CultureInfo.InvariantCulture) == decimal.Parse(b, CultureInfo.InvariantCulture)
                    : (a + b).Contains('.')
                        && double.TryParse(a, CultureInfo.InvariantCulture, out double x)
                        && double.TryParse(b, CultureInfo.InvariantCulture, out double y)
                        && Math.Abs(x - y) <= 1e-11 * Math.Abs(x)
            );

        string[] mine = string.Join("||", Answer).Split('|');
        string[] theirs = string.Join("||", other.Answer).Split('|');
        return mine.Length == theirs.Length && mine.Zip(theirs, Same).All(same => same);
    }

    private static bool IsMoney(string text) => decimal.TryParse(text, CultureInfo.InvariantCulture, out decimal value) && value.Scale <= 6;

    private static string? Text(object value) =>
        value is DateOnly date ? date.ToString("O", CultureInfo.InvariantCulture) : Convert.ToString(value, CultureInfo.InvariantCulture);

    // Engines end their lines differently, and Spark writes a folder of parts, so only the lines count.
    public static string Checksum(string path)
    {
        var hash = new XxHash64();
        string[] files = Directory.Exists(path) ? Directory.GetFiles(path, "part-*") : [path];
        foreach (string line in files.Order(StringComparer.Ordinal).SelectMany(File.ReadLines))
        {
            hash.Append(MemoryMarshal.AsBytes(line.AsSpan()));
        }

        return Convert.ToHexString(hash.GetCurrentHash());
    }
}
