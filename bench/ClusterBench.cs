using System.Diagnostics;
using System.Globalization;
using DryadNet.Protocol;

namespace DryadNet.Bench;

/// <summary>
/// What a trivial job costs on a cluster, and the daemons' footprint over many of them. It runs on Linux as the command of
/// <c>dryad up --workers 2 --slots 1</c>.
/// </summary>
internal static class ClusterBench
{
    public const string Command = "cluster";

    public static int Run()
    {
        CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
        if (ClusterVariables.Get(ClusterVariables.Target) is not { } url)
        {
            Console.Error.WriteLine("Run this as the command of `dryad up --workers 2 --slots 1`.");
            return 1;
        }

        using var head = new Connection(ServerAddress.OfHead(url));
        WorkerSummary[] workers = head.CallAsync(HeadMethods.ListWorkers, Empty.Value, CancellationToken.None).GetAwaiter().GetResult();
        using var cluster = DryadContext.Create(url);
        ManyJobs(cluster, workers);
        return 0;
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

    private static double Time(Action action)
    {
        long started = Stopwatch.GetTimestamp();
        action();
        return Stopwatch.GetElapsedTime(started).TotalSeconds;
    }

    private static string Footprint(int[] processes) =>
        $"{processes.Sum(id => Process.GetProcessById(id).WorkingSet64) >> 20} MB, "
        + $"{processes.Sum(id => Directory.GetFileSystemEntries($"/proc/{id}/fd").Length)} files";

    public static IEnumerable<int> ChildrenOf(int process) =>
        Directory
            .GetDirectories($"/proc/{process}/task")
            .SelectMany(task => BenchCluster.ReadIfAlive($"{task}/children"))
            .SelectMany(line => line.Split(' ', StringSplitOptions.RemoveEmptyEntries))
            .Select(id => int.Parse(id, CultureInfo.InvariantCulture));
}
