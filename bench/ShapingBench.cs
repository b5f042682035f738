using System.Diagnostics;
using System.Globalization;
using DryadNet.Jobs;

namespace DryadNet.Bench;

/// <summary>What the job manager chooses from real sizes, beside the choice fixed beforehand, on four real workers in two racks.</summary>
internal static class ShapingBench
{
    public const string Command = "shaping";
    private const int Repeats = 3;
    private const long Rows = 16_000_000;

    /// <param name="tool">The path of the dryad command.</param>
    public static int Run(string tool)
    {
        CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
        using var cluster = new RackCluster(tool, workers: 4);
        Console.WriteLine($"| Job | Choice | Seconds, fastest of {Repeats} | MB across racks |");
        Console.WriteLine("| --- | --- | ---: | ---: |");
        using DryadContext adaptive = Connect(cluster, new RunTimeChoices());
        bool Compare(string name, string fixedName, RunTimeChoices fixedChoice, Func<DryadContext, long> job)
        {
            using DryadContext other = Connect(cluster, fixedChoice);
            return Measure(cluster, $"{name} | {fixedName}", () => job(other))
                == Measure(cluster, " | From the sizes", () => job(adaptive));
        }

        bool[] agree =
        [
            Compare("Sums of 16M rows by 100,000 keys", "No tree", new() { AggregationTrees = false }, Sums),
            Compare(
                "Join of 16M rows with 16,000",
                "Always partition",
                new() { ForceBroadcast = false },
                context => Join(context, every: 1000)
            ),
            Compare("Join of 16M rows with 16M", "Always broadcast", new() { ForceBroadcast = true }, context => Join(context, every: 1)),
        ];
        Console.WriteLine(agree.Contains(false) ? "The answers DIFFER." : "The answers agree.");
        return agree.Contains(false) ? 1 : 0;
    }

    private static DryadContext Connect(RackCluster cluster, RunTimeChoices choices) =>
        cluster.Connect(
            new DryadOptions
            {
                Choices = choices,
                Speculation = new() { Policy = SpeculationPolicy.None },
            }
        );

    private static long Sums(DryadContext context) =>
        context.Range(0, Rows).GroupBy(n => Scatter(n % 100_000)).Select(group => group.Sum(n => Scatter(n) >> 24) ^ group.Key).Max();

    /// <summary>The planner cannot tell how many rows the condition leaves.</summary>
    private static long Join(DryadContext context, int every) =>
        context
            .Range(0, Rows)
            .Join(context.Range(0, Rows).Where(m => m % every == 0), n => Scatter(n), m => Scatter(m), (n, m) => n + m)
            .Sum();

    private static long Scatter(long n) => unchecked(n * 0x2545F4914F6CDD1D);

    private static long Measure(RackCluster cluster, string label, Func<long> job)
    {
        long answer = 0,
            bytes = 0;
        double seconds = double.MaxValue;
        for (int i = 0; i < Repeats; i++)
        {
            bytes += cluster.BytesAcrossRacks(() =>
            {
                long started = Stopwatch.GetTimestamp();
                answer = job();
                seconds = Math.Min(seconds, Stopwatch.GetElapsedTime(started).TotalSeconds);
            });
        }

        Console.WriteLine($"| {label} | {seconds:F2} | {bytes / 1e6 / Repeats:F1} |");
        return answer;
    }
}
