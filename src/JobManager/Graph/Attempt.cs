using DryadNet.Jobs;

namespace DryadNet.Scheduling.Model;

/// <summary>One run of a vertex, from its start until its slot is free.</summary>
internal sealed class Attempt(Vertex vertex, Worker worker, AttemptSpec spec, TimeSpan started)
{
    public Vertex Vertex => vertex;

    /// <summary>Changes only when a returning worker reports an attempt from the journal.</summary>
    public Worker Worker { get; set; } = worker;

    public AttemptSpec Spec => spec;

    public TimeSpan Started { get; } = started;

    /// <summary>Whether an earlier head started it, so that it has run for longer than <see cref="Started"/> says.</summary>
    public bool IsRestored { get; init; }

    /// <summary>Whether <see cref="AbortDeadline"/> told it to stop.</summary>
    public bool IsOverdue { get; set; }

    /// <summary>Whether it is a commit that ended without success, but may have changed an output.</summary>
    public bool MayHaveCommitted { get; set; }

    /// <summary>Whether it was told to stop, so that whatever it reports is thrown away.</summary>
    public bool IsAbandoned { get; set; }

    /// <summary>Whether it waits for the client, and so holds no slot.</summary>
    public bool IsWaiting { get; set; }

    /// <summary>Null until it reports progress.</summary>
    public ProgressTrace? Trace { get; private set; }

    /// <summary>From 0 to 1, as last reported.</summary>
    public double Progress => Trace?.Progress ?? 0;

    /// <summary>A factor on what it reports, for the consumer of a gang, which does not know how many rows will come.</summary>
    public double ProgressScale { get; set; } = 1;

    public void Report(double progress, TimeSpan now)
    {
        // Reports may be repeated or overtake each other.
        progress = Math.Min(progress * ProgressScale, 1);
        if (progress > Progress)
        {
            double seconds = (now - Started).TotalSeconds;
            (Trace ??= new ProgressTrace(progress, seconds)).Extend(progress, seconds);
        }
    }
}
