using System.Diagnostics;

namespace DryadNet.Bench;

/// <summary>One piece of work, as DryadNet does it and as a peer does.</summary>
/// <param name="Name">What the work is called.</param>
/// <param name="Prepare">Makes the inputs, which is not timed.</param>
internal sealed record Contest(string Name, Func<Purchases, Sides> Prepare);

/// <summary>The ways to do one piece of work. Each runs it once.</summary>
internal sealed record Sides(Func<Lap> Ours, Func<Lap> Peer)
{
    /// <summary>The arguments that make polars_formats.py do the same, and the answer given what it returns.</summary>
    public (string[] Arguments, Func<double, double> Answer)? Polars { get; init; }
}

/// <summary>One run. Its answer is one number, which is worked out after the clock has stopped.</summary>
internal sealed record Lap(double Seconds, double ProcessorSeconds, Func<double> Answer)
{
    public static Lap Of(Func<double> work)
    {
        double answer = 0;
        return Of(() => answer = work(), () => answer);
    }

    public static Lap Of(Action work, Func<double> answer)
    {
        (TimeSpan used, long started) = (Environment.CpuUsage.TotalTime, Stopwatch.GetTimestamp());
        work();
        return new Lap(Stopwatch.GetElapsedTime(started).TotalSeconds, (Environment.CpuUsage.TotalTime - used).TotalSeconds, answer);
    }
}
