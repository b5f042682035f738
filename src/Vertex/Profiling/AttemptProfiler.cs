using System.Diagnostics;
using System.Runtime;
using DryadNet.Jobs;

namespace DryadNet.Vertex;

/// <summary>
/// Gathers the profile of one attempt, from when it is made until it is disposed. Each figure is charged to the site that is in
/// <see cref="StageProgram.Step"/> at that moment.
/// </summary>
internal sealed class AttemptProfiler : IDisposable
{
    private readonly StageProgram _program;
    private readonly long _started = Stopwatch.GetTimestamp();
    private readonly TimeSpan _jitBefore = JitInfo.GetCompilationTime(currentThread: true);

    // Only a few sites have figures, so a search is quick. The sampler's thread adds to them too.
    private readonly List<SiteFigures> _sites = [];

    public AttemptProfiler(StageProgram program)
    {
        _program = program;
        TimeSampler.Add(this);
    }

    /// <summary>How long the job has had attempts in this process.</summary>
    public TimeSpan JobAge => Stopwatch.GetElapsedTime(_program.Context.Job.Started);

    /// <summary>Charges the time since the sampler's previous round.</summary>
    /// <param name="interval">That time.</param>
    /// <param name="period">What the sampler meant it to be. If it was late, an attempt that has only just started is not charged for that.</param>
    public void Sample(TimeSpan interval, TimeSpan period)
    {
        long ticks = Math.Min(interval.Ticks, Math.Max(period.Ticks, Stopwatch.GetElapsedTime(_started).Ticks));
        lock (_sites)
        {
            CurrentSite().Microseconds += ticks / TimeSpan.TicksPerMicrosecond;
        }
    }

    /// <summary>Operators call this when they are fullest: before they hand on, spill or free their rows.</summary>
    public void NoteMemory(long bytes)
    {
        lock (_sites)
        {
            SiteFigures site = CurrentSite();
            site.PeakBytes = Math.Max(site.PeakBytes, bytes);
        }
    }

    public void NoteSpill(long bytes)
    {
        lock (_sites)
        {
            CurrentSite().SpilledBytes += bytes;
        }
    }

    public void NoteSkipped(SkippedData skipped)
    {
        lock (_sites)
        {
            CurrentSite().Skipped += skipped;
        }
    }

    /// <summary>Ends the sampling. It must be called on the attempt's thread, since the JIT compiler's time is kept by thread.</summary>
    public AttemptProfile Finish(long[] rows)
    {
        Dispose();
        TimeSpan jit = JitInfo.GetCompilationTime(currentThread: true) - _jitBefore;
        lock (_sites)
        {
            return new((long)Stopwatch.GetElapsedTime(_started).TotalMicroseconds, (long)jit.TotalMicroseconds, rows, [.. _sites]);
        }
    }

    public void Dispose() => TimeSampler.Remove(this);

    private SiteFigures CurrentSite()
    {
        int current = Volatile.Read(ref _program.Step);
        foreach (SiteFigures site in _sites)
        {
            if (site.Site == current)
            {
                return site;
            }
        }

        _sites.Add(new SiteFigures(current));
        return _sites[^1];
    }
}
