using System.Diagnostics;
using System.Globalization;
using DryadNet.Protocol;
using Terasort;

namespace DryadNet.Bench;

/// <summary>
/// What a cluster costs: a trivial job, a sort beside the local engine, and the daemons' footprint over many jobs. It runs on Linux as
/// the command of <c>dryad up --workers 2 --slots 1</c>.
/// </summary>
internal static class ClusterBench
{
    public const string Command = "cluster";
    private const int Repeats = 3;

    /// <param name="arguments">The folder that make_data.py wrote, if it is not the usual one.</param>
    public static int Run(string[] arguments)
    {
        CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
        string input = Path.GetFullPath(Path.Combine(arguments is [string data] ? data : "artifacts/data", "terasort.txt"));
        if (ClusterVariables.Get(ClusterVariables.Target) is not { } url || !File.Exists(input))
        {
            Console.Error.WriteLine(
                $"Run this as the command of `dryad up --workers 2 --slots 1`, after make_data.py has written {input}."
            );
            return 1;
        }

        using var head = new Connection(ServerAddress.OfHead(url));
        WorkerSummary[] workers = head.CallAsync(HeadMethods.ListWorkers, Empty.Value, CancellationToken.None).GetAwaiter().GetResult();
        using var cluster = DryadContext.Create(url);
        using var local = DryadContext.Local(new DryadOptions { Parallelism = workers.Sum(worker => worker.Slots) });
        ManyJobs(cluster, workers);
        return Sort(cluster, local, input) ? 0 : 1;
    }

    private static void ManyJobs(DryadContext cluster, WorkerSummary[] workers)
    {
        (int Key, int Value)[] rows = [.. Enumerable.Range(0, 1000).Select(i => (i % 10, i))];
        Console.WriteLine("| Jobs so far | Median of the last 250, ms | Head | Workers | Vertex hosts |");
        Console.WriteLine("| ---: | ---: | --- | --- | --- |");
        int[] daemons = [.. workers.Select(worker => worker.Pid)];
        int head = int.Parse(File.ReadAllText($"/proc/{daemons[0]}/stat").Split(") ")[1].Split(' ')[1], CultureInfo.InvariantCulture);
        for (int jobs = 250; jobs <= 1500; jobs += 250)
        {
            double[] times =
            [
                .. Enumerable
                    .Range(0, 250)
                    .Select(_ =>
                        Time(() =>
                            Trace.Assert(
                                cluster.From(rows).GroupBy(row => row.Key).Select(g => g.Sum(row => row.Value)).ToList().Sum() == 499_500
                            )
                        )
                    ),
            ];
            Console.WriteLine(
                $"| {jobs} | {times.Order().ElementAt(125) * 1000:F1} | {Footprint([head])} | {Footprint(daemons)} "
                    + $"| {Footprint([.. daemons.SelectMany(ChildrenOf)])} |"
            );
        }
    }

    private static bool Sort(DryadContext cluster, DryadContext local, string input)
    {
        DirectoryInfo folder = Directory.CreateTempSubdirectory("dryadnet-bench-");
        try
        {
            string PathOf(DryadContext context) => Path.Combine(folder.FullName, context == local ? "local" : "cluster");
            double SortOn(DryadContext context)
            {
                File.Delete(PathOf(context));
                return Time(() => context.ReadRecords<Record>(input).OrderBy(record => record.Key).WriteRecords(PathOf(context)));
            }

            (double Local, double Cluster)[] times = [.. Enumerable.Range(0, Repeats).Select(_ => (SortOn(local), SortOn(cluster)))];
            (double alone, double spread) = (times.Min(time => time.Local), times.Min(time => time.Cluster));
            bool agrees = Hash(PathOf(local)) == Hash(PathOf(cluster));
            Console.WriteLine();
            Console.WriteLine(
                $"Terasort of {new FileInfo(input).Length / 1e9:F1} GB, fastest of {Repeats}: local {alone:F2} s, cluster {spread:F2} s, "
                    + $"{spread / alone:F2} times as long. The outputs {(agrees ? "agree" : "DIFFER")}."
            );
            return agrees;
        }
        finally
        {
            folder.Delete(recursive: true);
        }
    }

    private static double Time(Action action)
    {
        long started = Stopwatch.GetTimestamp();
        action();
        return Stopwatch.GetElapsedTime(started).TotalSeconds;
    }

    private static BlobId Hash(string path)
    {
        using FileStream file = File.OpenRead(path);
        return BlobId.Of(file);
    }

    private static string Footprint(int[] processes) =>
        $"{processes.Sum(id => Process.GetProcessById(id).WorkingSet64) >> 20} MB, "
        + $"{processes.Sum(id => Directory.GetFileSystemEntries($"/proc/{id}/fd").Length)} files";

    private static IEnumerable<int> ChildrenOf(int process) =>
        Directory
            .GetDirectories($"/proc/{process}/task")
            .SelectMany(task => File.ReadAllText($"{task}/children").Split(' ', StringSplitOptions.RemoveEmptyEntries))
            .Select(id => int.Parse(id, CultureInfo.InvariantCulture));
}
