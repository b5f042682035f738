using System.Runtime.InteropServices;
using DryadNet.Jobs;

namespace DryadNet.Recording;

/// <summary>The one thread that writes a process's logs: once a second while there is any, and when the process ends.</summary>
internal static class Recorder
{
    private const int JobsBetweenTrims = 50;
    private const long BytesBetweenTrims = 32 << 20;

    private static readonly TimeSpan Interval = TimeSpan.FromSeconds(1);

    /// <summary>How long the end of the process waits for the folder, which may be on a mount that hangs.</summary>
    private static readonly TimeSpan ExitTime = TimeSpan.FromSeconds(10);
    private static readonly object Signal = new();
    private static readonly Lock Writing = new();
    private static readonly Lock Trimming = new();
    private static readonly List<LogWriter> Open = [];

    /// <summary>By root, the folders that were written to since they were last looked at.</summary>
    private static readonly Dictionary<string, Growth> Grown = [];

    /// <summary>Kept here, since a registration that is collected stops listening.</summary>
    private static readonly List<PosixSignalRegistration> Listeners = [];
    private static bool _isStarted;
    private static bool _isIdle;
    private static bool _isHurried;

    /// <summary>
    /// Opens a job's log, which lasts until it is given the job's final status. See <see cref="LogWriter"/>. For a job that an earlier
    /// process began, <c>resumes</c> is the time of its submission.
    /// </summary>
    public static LogWriter Start(
        LogFolder folder,
        string id,
        string program,
        JobPlan plan,
        Func<JobDescription> describe,
        Action<Exception> onError,
        DateTimeOffset? resumes = null
    )
    {
        var header = new JobRecord(LogFormat.Version, id, program, resumes ?? DateTimeOffset.UtcNow);
        var log = new LogWriter(folder, header, plan, describe, onError) { IsResumed = resumes is not null };
        lock (Signal)
        {
            if (!_isStarted)
            {
                new Thread(Run) { IsBackground = true, Name = "DryadNet recorder" }.UnsafeStart();
                _isStarted = true;
                AppDomain.CurrentDomain.ProcessExit += (_, _) => Interrupt();
                AppDomain.CurrentDomain.UnhandledException += (_, _) => Finish();
            }
            else if (_isIdle)
            {
                Monitor.Pulse(Signal);
            }

            Open.Add(log);
        }

        return log;
    }

    /// <summary>Has the thread write now.</summary>
    public static void Hurry()
    {
        lock (Signal)
        {
            _isHurried = true;
            Monitor.Pulse(Signal);
        }
    }

    /// <summary>As <see cref="Flush"/>, with the latest figures of the jobs that run. Not for the event loop.</summary>
    public static void Refresh()
    {
        // Outside every lock here, since asking for a status takes the event loop's, under which records are added.
        foreach (LogWriter log in Snapshot())
        {
            log.SampleStatus();
        }

        Flush();
    }

    /// <summary>Writes all that has been recorded, on the calling thread.</summary>
    public static void Flush()
    {
        lock (Writing)
        {
            LogWriter[] logs = Snapshot();
            HashSet<LogWriter> done = Superseded(logs);
            foreach (LogWriter log in logs)
            {
                if (!done.Contains(log))
                {
                    Write(log, done);
                }
            }

            lock (Signal)
            {
                Open.RemoveAll(done.Contains);
            }
        }
    }

    private static void Write(LogWriter log, HashSet<LogWriter> done)
    {
        if (!Grown.TryGetValue(log.Folder.Root, out Growth? growth))
        {
            Grown.Add(log.Folder.Root, growth = new Growth(log.Folder));
        }

        growth.IsNew = true;
        if (log.Write())
        {
            log.Dispose();
            done.Add(log);
            growth.Jobs++;
            growth.Bytes += log.Bytes;
        }
    }

    /// <summary>The brief jobs that so many others have followed that they would be removed as soon as they were written.</summary>
    private static HashSet<LogWriter> Superseded(LogWriter[] logs)
    {
        HashSet<LogWriter> superseded = [];
        Dictionary<string, int> later = [];
        for (int i = logs.Length - 1; i >= 0; i--)
        {
            if (logs[i] is { IsBrief: true, IsStarted: false, Folder: var folder })
            {
                later.TryGetValue(folder.Root, out int count);
                later[folder.Root] = count + 1;
                if (count >= folder.Retention.BriefJobs)
                {
                    superseded.Add(logs[i]);
                }
            }
        }

        return superseded;
    }

    private static LogWriter[] Snapshot()
    {
        lock (Signal)
        {
            return [.. Open];
        }
    }

    private static void Run()
    {
        Shield(Listen);
        while (true)
        {
            Shield(Refresh);
            Shield(TrimWhereDue);
            lock (Signal)
            {
                if (!_isHurried)
                {
                    Monitor.Wait(Signal, Interval);
                }

                _isHurried = false;
                _isIdle = true;
                while (Open.Count == 0)
                {
                    Monitor.Wait(Signal);
                }

                _isIdle = false;
            }
        }
    }

    /// <summary>These signals end a process without its exit handlers. Listening changes nothing about whether they end it.</summary>
    private static void Listen()
    {
        foreach (PosixSignal signal in (PosixSignal[])[PosixSignal.SIGINT, PosixSignal.SIGTERM, PosixSignal.SIGHUP, PosixSignal.SIGQUIT])
        {
            Listeners.Add(PosixSignalRegistration.Create(signal, _ => Interrupt()));
        }
    }

    /// <summary>The jobs go on, since the program may handle the signal and stay alive.</summary>
    private static void Interrupt()
    {
        Array.ForEach(Snapshot(), log => log.Interrupt());
        Finish();
    }

    /// <summary>Trims too, or a folder that only short programs write to would grow for ever.</summary>
    private static void Finish()
    {
        var last = new Thread(() =>
        {
            Shield(Flush);
            Shield(TrimWhereDue);
        })
        {
            IsBackground = true,
            Name = "DryadNet last records",
        };
        Shield(() =>
        {
            last.UnsafeStart();
            last.Join(ExitTime);
        });
    }

    private static void TrimWhereDue()
    {
        lock (Trimming)
        {
            List<Action> trims = [];
            lock (Writing)
            {
                foreach (Growth growth in Grown.Values)
                {
                    if (growth.Jobs >= JobsBetweenTrims || growth.Bytes >= BytesBetweenTrims)
                    {
                        trims.Add(growth.Trim);
                        (growth.Jobs, growth.Bytes) = (0, 0);
                    }
                    else if (growth.IsNew)
                    {
                        trims.Add(growth.TrimIfDue);
                    }

                    growth.IsNew = false;
                }
            }

            trims.ForEach(Shield);
        }
    }

    private static void Shield(Action work)
    {
        try
        {
            work();
        }
        catch (Exception)
        {
            // On these threads it would end the user's process. A folder that cannot be used is reported by the jobs' writers.
        }
    }

    private sealed class Growth(LogFolder folder)
    {
        public bool IsNew { get; set; }

        public int Jobs { get; set; }

        public long Bytes { get; set; }

        public void Trim() => folder.Retention.Trim(folder.Root);

        public void TrimIfDue()
        {
            if (Directory.Exists(folder.Root) && Retention.IsDue(folder.Root))
            {
                Trim();
            }
        }
    }
}
