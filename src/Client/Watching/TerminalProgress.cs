using System.Runtime.InteropServices;
using DryadNet.Execution;
using DryadNet.Vertex;

namespace DryadNet.Watching;

/// <summary>Draws the progress of the process's jobs on its one <see cref="TerminalLine"/>: the oldest, and how many others there are.</summary>
internal static class TerminalProgress
{
    private static readonly TimeSpan Interval = TimeSpan.FromMilliseconds(100);
    private static readonly TimeSpan UsualDelay = TimeSpan.FromSeconds(1);
    private static readonly List<DrawnJob> Jobs = [];
    private static readonly Lock Tapping = new();
    private static TerminalLine? _line;
    private static bool _isPolling;
    private static volatile bool _isTapping;
    private static volatile bool _isExiting;

    /// <summary>The job, drawn as it runs if the options and the terminal allow.</summary>
    public static IRunningJob Watch(IRunningJob job, DryadOptions options) =>
        options.ShowProgress ?? TerminalLine.IsAvailable
            ? Add(new DrawnJob(job, options.ShowProgress is null ? UsualDelay : TimeSpan.Zero))
            : job;

    /// <summary>Takes jobs that have ended off the line, before the program goes on.</summary>
    public static void Refresh()
    {
        if (_line is { } line)
        {
            line.Refresh();
            Tap(onlyRemove: true);
        }
    }

    /// <summary>The console is tapped only while there is a job to draw.</summary>
    private static void Tap(bool onlyRemove)
    {
        lock (Tapping)
        {
            bool isNeeded;
            lock (Jobs)
            {
                isNeeded = Jobs.Exists(job => job.IsDue && !job.Completion.IsCompleted);
            }

            if (isNeeded && !_isTapping && !onlyRemove)
            {
                ConsoleTap.Install();
                _isTapping = true;
            }
            else if (!isNeeded && _isTapping)
            {
                ConsoleTap.Remove();
                _isTapping = false;
            }
        }
    }

    private static DrawnJob Add(DrawnJob job)
    {
        lock (Jobs)
        {
            if (_line is null)
            {
                ConsoleTap.Guard = _line = new TerminalLine(Text);
                AppDomain.CurrentDomain.ProcessExit += (_, _) => Stop();
                AppDomain.CurrentDomain.UnhandledException += (_, _) => Stop();
            }

            Jobs.RemoveAll(other => other.Completion.IsCompleted);
            Jobs.Add(job);
            if (!_isPolling)
            {
                _isPolling = true;

                // If it fails, jobs are not drawn any more, and no more harm than that is done.
                EngineThread.Start("DryadNet terminal", Poll, _ => { });
            }
        }

        return job;
    }

    private static void Stop()
    {
        _isExiting = true;
        Refresh();
    }

    /// <summary>A signal can end the process without its exit handlers. If the program lives on, only its later jobs are drawn.</summary>
    private static void Erase(PosixSignalContext signal)
    {
        lock (Jobs)
        {
            Jobs.Clear();
        }

        Refresh();
    }

    private static void Poll()
    {
        using var interrupt = PosixSignalRegistration.Create(PosixSignal.SIGINT, Erase);
        using var terminate = PosixSignalRegistration.Create(PosixSignal.SIGTERM, Erase);
        using var quit = PosixSignalRegistration.Create(PosixSignal.SIGQUIT, Erase);
        for (bool isLast = false; !isLast;)
        {
            Thread.Sleep(Interval);
            DrawnJob[] running;
            lock (Jobs)
            {
                Jobs.RemoveAll(job => job.Completion.IsCompleted);
                running = [.. Jobs];
                isLast = running.Length == 0;
                _isPolling = !isLast;
            }

            // Outside the locks, since a status takes the event loop's.
            Array.ForEach(running, job => job.Update());
            Tap(onlyRemove: false);
            Refresh();
        }
    }

    private static string? Text()
    {
        lock (Jobs)
        {
            // A loop over a result may print through a writer or a stream that the tap does not see.
            bool isHidden = _isExiting || !_isTapping || Jobs.Exists(job => job.IsWithProgram);
            List<DrawnJob> shown = Jobs.FindAll(job => job.IsDue && !job.Completion.IsCompleted && !isHidden);
            return shown.Count switch
            {
                0 => null,
                1 => shown[0].Text,
                _ => $"1 of {shown.Count} jobs: {shown[0].Text}",
            };
        }
    }

    private sealed class DrawnJob(IRunningJob job, TimeSpan delay) : IRunningJob
    {
        private readonly long _started = Environment.TickCount64;
        private volatile bool _isWithProgram;

        public string? Text { get; private set; }

        public bool IsDue => Text is not null;

        public bool IsWithProgram => _isWithProgram && !Completion.IsCompleted;

        public JobStatus Status => job.Status;

        public Task<JobOutcome> Completion => job.Completion;

        public void Cancel() => job.Cancel();

        public void Update() => Text = Environment.TickCount64 - _started >= delay.TotalMilliseconds ? ProgressText.Of(job.Status) : null;

        /// <summary>While the program works through rows, it may print them through a stream of its own, so the job is not drawn.</summary>
        public IEnumerable<RowSegment> Results(CancellationToken cancellationToken)
        {
            TerminalLine line = _line!;
            foreach (RowSegment rows in job.Results(cancellationToken))
            {
                _isWithProgram = line.SharesOutput;
                Interlocked.MemoryBarrier();
                if (_isTapping)
                {
                    line.Refresh();
                }

                yield return rows;
                line.ExpectOutput();
                _isWithProgram = false;
            }
        }
    }
}
