using System.Diagnostics;
using System.Globalization;

namespace DryadNet.Bench;

/// <summary>
/// MapAsync beside Parallel.ForEachAsync, with calls that only wait. It runs locally, or on a cluster as the command of <c>dryad up</c>.
/// </summary>
internal static class CallsBench
{
    public const string Command = "calls";
    private const int Calls = 400;
    private const int Concurrency = 40;
    private const int Milliseconds = 50;
    private const int Repeats = 3;

    public static int Run()
    {
        CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
        using DryadContext context = DryadContext.Create();
        long[] numbers = [.. Enumerable.Range(0, Calls).Select(n => (long)n)];
        (long[] expected, double peer) = Fastest(() => InParallel(numbers));
        Console.WriteLine($"| {Calls} calls of {Milliseconds} ms, {Concurrency} at a time | Seconds | ÷ Parallel.ForEachAsync | Answer |");
        Console.WriteLine("| --- | ---: | ---: | --- |");
        bool Compare(string name, IQueryable<long> source)
        {
            (long[] answer, double seconds) = Fastest(() => [.. source.MapAsync(CallAsync, Concurrency)]);
            bool agrees = answer.SequenceEqual(expected);
            Console.WriteLine($"| {name} | {seconds:F3} | {seconds / peer:F2} | {(agrees ? "same" : "DIFFERS")} |");
            return agrees;
        }

        bool[] agree =
        [
            Compare("A list", context.From(numbers)),
            Compare("A range", context.Range(0, Calls)),
            Compare("One partition", context.From(numbers, 1)),
            Compare("A partition for each element", context.From(numbers, Calls)),
            Compare("After a grouping", context.From(numbers).Distinct()),
        ];
        return agree.Contains(false) ? 1 : 0;
    }

    private static async ValueTask<long> CallAsync(long number, CancellationToken token)
    {
        await Task.Delay(Milliseconds, token);
        return number * number;
    }

    private static long[] InParallel(long[] numbers)
    {
        long[] results = new long[numbers.Length];
        var options = new ParallelOptions { MaxDegreeOfParallelism = Concurrency };
        Parallel.ForEachAsync(numbers, options, async (n, token) => results[n] = await CallAsync(n, token)).GetAwaiter().GetResult();
        return results;
    }

    private static (long[] Answer, double Seconds) Fastest(Func<long[]> run) =>
        Enumerable
            .Range(0, Repeats)
            .Select(_ =>
            {
                long started = Stopwatch.GetTimestamp();
                return (Answer: run(), Seconds: Stopwatch.GetElapsedTime(started).TotalSeconds);
            })
            .MinBy(each => each.Seconds);
}
