using System.Diagnostics;
using System.Globalization;
using DryadNet.Protocol;

namespace DryadNet.Bench;

/// <summary>
/// Speculation on real workers: eight vertices of two seconds, and one worker of four that is 15 times slower. It runs as the command
/// of <c>dryad up --workers 4 --slots 1</c>.
/// </summary>
internal static class StragglerBench
{
    public const string Command = "straggler";
    private const string SlowWorker = "worker-4";
    private const int Rows = 100;

    public static int Run()
    {
        CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
        if (ClusterVariables.Get(ClusterVariables.Target) is null)
        {
            Console.Error.WriteLine("Run this as the command of `dryad up --workers 4 --slots 1`.");
            return 1;
        }

        Console.WriteLine("| Run | Seconds | Copies | Answer |");
        Console.WriteLine("| --- | ---: | ---: | --- |");
        (double none, bool first) = Measure("No speculation", SpeculationPolicy.None, SlowWorker, Rows);
        (double late, bool second) = Measure("Default", SpeculationPolicy.Late, SlowWorker, Rows);
        (_, bool third) = Measure("Default, healthy, one partition 6 times as large", SpeculationPolicy.Late, "", 6 * Rows);
        bool fourth = MeasureShuffle();
        Console.WriteLine();
        Console.WriteLine($"Speculation makes the job {none / late:F2} times as fast.");
        return first && second && third && fourth ? 0 : 1;
    }

    private static (double Seconds, bool IsRight) Measure(string name, SpeculationPolicy policy, string slowWorker, int lastPartitionRows)
    {
        var job = new LastStatus();
        using var context = DryadContext.Create(
            null,
            new DryadOptions
            {
                PartitionBytes = 1,
                Speculation = new() { Policy = policy },
                Progress = job,
            }
        );
        long count = (7 * Rows) + lastPartitionRows;
        long[] boundaries = [.. Enumerable.Range(1, 7).Select(partition => (long)partition * Rows)];
        using DryadTable<long> table = context.Range(0, count).RangePartitionAt(n => n, boundaries).Materialize();
        long Sum(int milliseconds) => table.Select(n => Work(n, milliseconds, slowWorker)).Sum();

        // Compiling the query and starting the hosts are no part of what is compared.
        Sum(0);
        long started = Stopwatch.GetTimestamp();
        bool isRight = Sum(2000 / Rows) == count * (count - 1) / 2;
        double seconds = Stopwatch.GetElapsedTime(started).TotalSeconds;
        Print(name, seconds, job, isRight);
        return (seconds, isRight);
    }

    /// <summary>Here the partitions come from a shuffle, and have many batches each, so that attempts report their progress in steps.</summary>
    private static bool MeasureShuffle()
    {
        const long count = 13 * 100 * Rows;
        var job = new LastStatus();
        using var context = DryadContext.Create(null, new DryadOptions { Progress = job });
        IQueryable<long> skewed = context.Range(0, count).HashPartition(n => n % 13 < 5 ? -1 : n, 8);
        long Sum(int milliseconds) => skewed.Select(n => n % 100 == 0 ? Work(n, milliseconds, "") : n).Sum();

        Sum(0);
        long started = Stopwatch.GetTimestamp();
        bool isRight = Sum(10) == count * (count - 1) / 2;
        Print("Default, healthy, one hash partition 6 times as large", Stopwatch.GetElapsedTime(started).TotalSeconds, job, isRight);
        return isRight;
    }

    private static void Print(string name, double seconds, LastStatus job, bool isRight) =>
        Console.WriteLine($"| {name} | {seconds:F1} | {job.Status!.SpeculativeAttempts} | {(isRight ? "right" : "WRONG")} |");

    private static long Work(long number, int milliseconds, string slowWorker)
    {
        Thread.Sleep(ClusterVariables.Get(ClusterVariables.Worker) == slowWorker ? 15 * milliseconds : milliseconds);
        return number;
    }

    private sealed class LastStatus : IProgress<JobStatus>
    {
        public JobStatus? Status { get; private set; }

        public void Report(JobStatus value) => Status = value;
    }
}
