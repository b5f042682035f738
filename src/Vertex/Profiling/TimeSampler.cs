using System.Diagnostics;

namespace DryadNet.Vertex;

/// <summary>
/// The one thread in a process that looks, every few milliseconds, at which operator each running attempt is in. Reading a clock around
/// each operator would cost a fused loop more than its work. The thread ends soon after the last attempt, so an idle process has none.
/// </summary>
internal static class TimeSampler
{
    private const int ShortestPeriodMilliseconds = 2;
    private const int LongestPeriodMilliseconds = 10;

    /// <summary>The period is this fraction of the job's age: a short job needs frequent samples, and a long one gets enough anyway.</summary>
    private const int PeriodsInAge = 50;

    /// <summary>The thread stays for so many rounds without an attempt, so that a series of small queries starts it only once.</summary>
    private const int MostIdleRounds = 50;

    private static readonly List<AttemptProfiler> Attempts = [];
    private static bool _isRunning;
    private static int _idleRounds;

    public static bool IsRunning => Volatile.Read(ref _isRunning);

    public static void Add(AttemptProfiler attempt)
    {
        lock (Attempts)
        {
            Attempts.Add(attempt);
            _idleRounds = 0;
            if (_isRunning)
            {
                return;
            }

            _isRunning = true;
        }

        try
        {
            new Thread(Run) { IsBackground = true, Name = "DryadNet sampler" }.UnsafeStart();
        }
        catch (Exception error) when (error is OutOfMemoryException or ThreadStartException)
        {
            // The process can have no more threads. The attempt runs unsampled, and the next one tries again.
            Volatile.Write(ref _isRunning, false);
        }
    }

    public static void Remove(AttemptProfiler attempt)
    {
        lock (Attempts)
        {
            Attempts.Remove(attempt);
        }
    }

    private static void Run()
    {
        int period = ShortestPeriodMilliseconds;
        try
        {
            for (long previous = Stopwatch.GetTimestamp(); period > 0;)
            {
                Thread.Sleep(period);
                long now = Stopwatch.GetTimestamp();
                period = Sample(Stopwatch.GetElapsedTime(previous, now), TimeSpan.FromMilliseconds(period));
                previous = now;
            }
        }
        catch (OutOfMemoryException)
        {
            // Losing samples is better than ending the user's process.
            Volatile.Write(ref _isRunning, false);
        }
    }

    /// <summary>Returns the milliseconds until the next round, or zero if the thread is to end.</summary>
    private static int Sample(TimeSpan interval, TimeSpan period)
    {
        lock (Attempts)
        {
            if (Attempts.Count == 0)
            {
                _isRunning = ++_idleRounds < MostIdleRounds;
                return _isRunning ? ShortestPeriodMilliseconds : 0;
            }

            double next = LongestPeriodMilliseconds;
            foreach (AttemptProfiler attempt in Attempts)
            {
                attempt.Sample(interval, period);
                next = Math.Min(next, attempt.JobAge.TotalMilliseconds / PeriodsInAge);
            }

            return Math.Max((int)next, ShortestPeriodMilliseconds);
        }
    }
}
