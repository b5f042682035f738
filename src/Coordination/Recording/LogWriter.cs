using DryadNet.Jobs;

namespace DryadNet.Recording;

/// <summary>The log of one job. The job only queues records; the <see cref="Recorder"/> has them written.</summary>
/// <param name="folder">Where it goes.</param>
/// <param name="header">Its first record.</param>
/// <param name="plan">The job's stages.</param>
/// <param name="describe">Called once, off the job's threads.</param>
/// <param name="onError">Told why, if the log cannot be written. The job goes on without.</param>
internal sealed class LogWriter(LogFolder folder, JobRecord header, JobPlan plan, Func<JobDescription> describe, Action<Exception> onError)
    : IDisposable
{
    /// <summary>Past this, new attempts are left out unless they fail, and past half as much again even those.</summary>
    public const long MostBytes = 64 << 20;

    private const string CutWarning = "The job's log reached 64 MB, so of its later attempts only failed ones are in it, up to 96 MB.";

    private static readonly TimeSpan LeastStatusGap = TimeSpan.FromMilliseconds(100);

    private readonly Lock _gate = new();

    /// <summary>By attempt, the starts that came after the cut and have not ended.</summary>
    private readonly Dictionary<int, StartRecord> _withheld = [];
    private Func<JobDescription>? _describe = describe;
    private List<LogRecord> _queue = [];
    private FileStream? _file;
    private FileStream? _lock;
    private DateTimeOffset _nextStatus = header.Submitted + LeastStatusGap;
    private bool _isClosed;
    private bool _isCut;

    public LogFolder Folder => folder;

    public long CutBytes { get; init; } = MostBytes;

    /// <summary>Whether an earlier process began the job, and may have left a log to continue.</summary>
    public bool IsResumed { get; init; }

    /// <summary>Gives the figures of the running job.</summary>
    public Func<JobStatus>? Status { get; set; }

    /// <summary>Whether the job has ended and is one of those that <see cref="LogFolder.BriefFile"/> marks.</summary>
    public bool IsBrief { get; private set; }

    /// <summary>Whether the job runs inside the user's program, and so ends when that does.</summary>
    public bool IsLocal { get; set; }

    public bool IsStarted => _describe is null;

    public long Bytes { get; private set; }

    public void Add(LogRecord record)
    {
        lock (_gate)
        {
            if (_isClosed)
            {
                return;
            }

            _queue.Add(record);
            if (record is not StatusRecord { Status: { State: > JobState.Running } end })
            {
                return;
            }

            _isClosed = true;
            IsBrief = end is { State: JobState.Succeeded, FailedAttempts: 0, Elapsed.Ticks: < TimeSpan.TicksPerSecond };
        }

        if (!IsBrief)
        {
            Recorder.Hurry();
        }
    }

    /// <summary>Notes that the process is probably about to end on request.</summary>
    public void Interrupt()
    {
        if (IsLocal)
        {
            Add(new InterruptRecord(DateTimeOffset.UtcNow - header.Submitted));
        }
    }

    /// <summary>Queues the job's figures, less often as it goes on.</summary>
    public void SampleStatus()
    {
        DateTimeOffset now = DateTimeOffset.UtcNow;
        if (!_isClosed && now >= _nextStatus && Status is { } status)
        {
            _nextStatus = now + LeastStatusGap + ((now - header.Submitted) / 100);
            Add(new StatusRecord(status(), null));
        }
    }

    /// <summary>Writes what is queued, and says whether that was the last. One thread at a time may call it.</summary>
    public bool Write()
    {
        List<LogRecord> records;
        bool isLast;
        lock (_gate)
        {
            (records, _queue, isLast) = (_queue, [], _isClosed);
        }

        try
        {
            Write(records, isLast);
            return isLast;
        }
        catch (Exception exception)
        {
            // A full disk or a read-only home must cost the user no more than the log.
            _isClosed = true;
            Discard();
            onError(exception);
            return true;
        }
    }

    public void Dispose()
    {
        _file?.Dispose();
        _lock?.Dispose();
    }

    private static PlannedStage Describe(StagePlan stage, string[] steps)
    {
        List<int> producers = [];
        bool isOneVertex = true;
        foreach (StageInput input in stage.Inputs)
        {
            isOneVertex &= input.Kind == InputKind.Whole;
            foreach (Producer producer in input.Producers)
            {
                if (producer.Stage is { Value: int index } && !producers.Contains(index))
                {
                    producers.Add(index);
                }
            }
        }

        return new PlannedStage(stage.Name, stage.Role, stage.Program, [.. producers], isOneVertex, steps);
    }

    /// <summary>A log without its end would say that the job failed.</summary>
    private void Discard()
    {
        if (_file is not null)
        {
            Dispose();
            LogFolder.Remove(folder.FolderOf(header.Id), LogFolder.EventsFile);
        }
    }

    private void Write(List<LogRecord> records, bool isLast)
    {
        var json = new JsonLines();
        if (_describe is not null && IsResumed && Reopen())
        {
            _describe = null;
        }

        if (_describe is { } first)
        {
            _describe = null;
            JobDescription description = first();
            var stages = new PlannedStage[plan.Stages.Length];
            for (int i = 0; i < stages.Length; i++)
            {
                stages[i] = Describe(plan.Stages[i], description.Steps[i]) with { Operators = description.Operators?[i] };
            }

            LogFormat.Write(json, header with { Name = plan.Name, Purpose = plan.Purpose, Origin = description.Origin });
            LogFormat.Write(
                json,
                new PlanRecord(stages, description.Code, description.Unoptimized) { CompileTime = description.CompileTime }
            );
            folder.CreateFolderOf(header.Id);
            _lock = isLast ? null : Create(LogFolder.LockFile, FileShare.None, FileOptions.DeleteOnClose);
            _file = Create(LogFolder.EventsFile, FileShare.Read | FileShare.Delete, FileOptions.None);
        }

        foreach (LogRecord record in records)
        {
            _isCut |= Bytes + json.Length > CutBytes;
            if (_isCut)
            {
                WriteAfterCut(json, record);
            }
            else
            {
                LogFormat.Write(json, record);
            }
        }

        byte[] bytes = json.ToUtf8();
        _file!.Write(bytes);
        Bytes += bytes.Length;
        if (isLast && IsBrief)
        {
            Create(LogFolder.BriefFile, FileShare.Read, FileOptions.None).Dispose();
        }
    }

    /// <summary>Continues the log after its last whole line. False if it lacks its first two records, and must be begun again.</summary>
    private bool Reopen()
    {
        ReadOnlySpan<byte> written = folder.Load(header.Id) is { } log ? log.Bytes.Span : [];
        if (written.Count((byte)'\n') < 2)
        {
            LogFolder.Remove(folder.FolderOf(header.Id), LogFolder.EventsFile, LogFolder.LockFile);
            return false;
        }

        LogFolder.Remove(folder.FolderOf(header.Id), LogFolder.BriefFile, LogFolder.LockFile);
        _lock = Create(LogFolder.LockFile, FileShare.None, FileOptions.DeleteOnClose);
        string path = Path.Combine(folder.FolderOf(header.Id), LogFolder.EventsFile);
        _file = new FileStream(path, FileMode.Open, FileAccess.Write, FileShare.Read | FileShare.Delete, bufferSize: 0);
        _file.SetLength(_file.Position = Bytes = written.LastIndexOf((byte)'\n') + 1);
        return true;
    }

    private void WriteAfterCut(JsonLines json, LogRecord record)
    {
        switch (record)
        {
            case StatusRecord { Status: var status } figures:
                LogFormat.Write(json, figures with { Status = status with { Warnings = [.. status.Warnings, CutWarning] } });
                break;
            case StartRecord start:
                _withheld[start.Attempt] = start;
                break;
            case EndRecord end when _withheld.Remove(end.Attempt, out StartRecord? withheld):
                if (end.Fate >= AttemptFate.Failed && Bytes + json.Length <= CutBytes + (CutBytes / 2))
                {
                    LogFormat.Write(json, withheld);
                    LogFormat.Write(json, end);
                }

                break;
            default:
                LogFormat.Write(json, record);
                break;
        }
    }

    private FileStream Create(string name, FileShare share, FileOptions options) =>
        UserFiles.CreatePrivateFile(Path.Combine(folder.FolderOf(header.Id), name), share, options);
}
