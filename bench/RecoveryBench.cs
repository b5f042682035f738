using System.Diagnostics;
using System.Globalization;

namespace DryadNet.Bench;

/// <summary>
/// How long a head takes to recover a large job. The head is killed when all vertices of its input but the last have finished. The time
/// runs from the start of the new head's process until it has run another job, which it does only once the first is recovered.
/// </summary>
internal static class RecoveryBench
{
    public const string Command = "recovery";
    private const double TargetSeconds = 10;

    public static int Run(string tool, int vertices)
    {
        CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
        using var cluster = new BenchCluster(tool, workers: 2, Wiring.Shared, _ => []);
        using DryadContext context = cluster.Connect(
            new()
            {
                PartitionBytes = 1,
                Speculation = new() { Policy = SpeculationPolicy.None },
            }
        );
        string marks = cluster.Folder;

        // One range has at most 65,536 partitions.
        IQueryable<long> Part(int first, int count) => context.Range(first, count, count).Select(n => Work(n, vertices, marks));
        Task<long> sum = Task.Run(() => Part(0, vertices / 2).Concat(Part(vertices / 2, vertices - (vertices / 2))).Sum());
        while (!sum.IsCompleted && !(File.Exists(Path.Combine(marks, "last")) && cluster.ListWorkers().Sum(worker => worker.Running) == 1))
        {
            Thread.Sleep(200);
        }

        int outputs = cluster.ListWorkers().Sum(worker => worker.Outputs);
        long Probe() => context.Range(0, 1).Count();
        Probe();
        File.WriteAllText(Path.Combine(marks, "killed"), "");
        long journalBytes = new DirectoryInfo(Path.Combine(cluster.HeadState, "journal")).GetFiles().Sum(file => file.Length);

        long started = Stopwatch.GetTimestamp();
        Process head = cluster.RestartHead();
        Probe();
        double seconds = Stopwatch.GetElapsedTime(started).TotalSeconds;
        Console.WriteLine("| Outputs | Journal, MB | Seconds to recover | The head's processor seconds |");
        Console.WriteLine("| ---: | ---: | ---: | ---: |");
        Console.WriteLine($"| {outputs:N0} | {journalBytes / 1e6:F1} | {seconds:F1} | {head.TotalProcessorTime.TotalSeconds:F1} |");

        File.WriteAllText(Path.Combine(marks, "recovered"), "");
        bool isRight = sum.Result == (long)vertices * (vertices - 1) / 2;
        Console.WriteLine(isRight ? "The answer is right, and no vertex ran again." : "The answer is WRONG.");
        return isRight && outputs >= vertices && seconds <= TargetSeconds ? 0 : 1;
    }

    private static long Work(long number, int vertices, string marks)
    {
        if (File.Exists(Path.Combine(marks, "killed")))
        {
            throw new InvalidOperationException($"Partition {number} ran again after the restart.");
        }

        if (number == vertices - 1)
        {
            File.WriteAllText(Path.Combine(marks, "last"), "");
            while (!File.Exists(Path.Combine(marks, "recovered")))
            {
                Thread.Sleep(50);
            }
        }

        return number;
    }
}
