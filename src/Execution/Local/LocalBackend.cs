using DryadNet.Jobs;
using DryadNet.Recording;
using DryadNet.Scheduling;
using DryadNet.Vertex;

namespace DryadNet.Execution;

/// <summary>Runs jobs on threads of this process: the scheduler's one worker.</summary>
internal sealed class LocalBackend : IJobBackend
{
    private readonly Lock _gate = new();
    private readonly HashSet<Guid> _datasets = [];
    private readonly MemoryAccount _channelMemory;
    private readonly string _scratchDirectory;
    private readonly LocalWorker _worker;
    private readonly LocalLogs _logs;
    private bool _disposed;

    public LocalBackend(DryadOptions options)
    {
        long memory = options.MemoryBytes ?? MemoryAccount.UsualBudgetBytes;
        Slots = options.Parallelism ?? Environment.ProcessorCount;
        NativeBlock.SpareBytes = Math.Min(memory / 16, 256 << 20);
        SlotMemoryBytes = Math.Max(memory / 2 / Slots, 1);
        _channelMemory = new MemoryAccount(memory / 2);
        _scratchDirectory = Path.GetFullPath(options.ScratchDirectory ?? Path.GetTempPath());
        _worker = new LocalWorker(Slots, SlotMemoryBytes, _channelMemory);
        _logs = new LocalLogs(options);
    }

    public bool IsDistributed => false;

    public int Slots { get; }

    public long SlotMemoryBytes { get; }

    public JobEnvironment ClientEnvironment(string jobId, JobSettings settings, IReadOnlyList<object?> captures) =>
        new()
        {
            JobId = jobId,
            Settings = settings,
            Captures = captures,
            ChannelMemory = _channelMemory,
            SlotMemoryBytes = SlotMemoryBytes,
            ScratchDirectory = _scratchDirectory,
            Slots = Slots,
        };

    public DatasetId Upload(VertexOutput partitions, CancellationToken cancellationToken)
    {
        lock (_gate)
        {
            if (_disposed)
            {
                partitions.Dispose();
            }

            ObjectDisposedException.ThrowIf(_disposed, this);
            var dataset = DatasetId.New();
            OutputId output = _worker.Loop.NewUpload();
            _worker.Outputs.Add(output, partitions);
            _datasets.Add(dataset.Value);
            _worker.Loop.Post(new DatasetUploaded(dataset, [new DatasetPart(output, [LocalWorker.Id], partitions.Sizes)]));
            return dataset;
        }
    }

    public void Free(DatasetId dataset)
    {
        lock (_gate)
        {
            _datasets.Remove(dataset.Value);
            _worker.Loop.Post(new DatasetReleased(dataset));
        }
    }

    public IRunningJob Submit(JobSubmission submission)
    {
        lock (_gate)
        {
            ObjectDisposedException.ThrowIf(_disposed, this);
            foreach (StagePlan stage in submission.Plan.Stages)
            {
                if (stage.Dataset is { } dataset)
                {
                    _datasets.Add(dataset.Value);
                }
            }

            LogWriter? log = _logs.Start(submission);
            JobSettings settings = submission.Plan.Settings with
            {
                SamplesKeys = log is not null,
                IsProfiled = log is not null && submission.Plan.Settings.IsProfiled,
            };
            JobEnvironment environment = ClientEnvironment(submission.Id, settings, submission.Captures);
            LocalKeeper? keeper =
                log is not null && submission.WriteKit is { } write
                    ? new LocalKeeper(write, environment, _worker.Outputs, log.Folder)
                    : null;

            // A job has at most a vertex for each slot running, and as many finished, so these take up to half of the channels' memory.
            LiveResult? result = submission.StreamsResult ? new LiveResult(Math.Clamp(SlotMemoryBytes / 4, 64 << 10, 256 << 20)) : null;
            var job = new LocalJob(
                _worker.Submit(submission, environment, result, log, holdsFailed: keeper is not null),
                _worker,
                submission,
                result,
                keeper
            );
            log?.Status = () => job.Status;
            log?.IsLocal = true;
            return job;
        }
    }

    public void Dispose()
    {
        lock (_gate)
        {
            if (_disposed)
            {
                return;
            }

            _disposed = true;
        }

        _worker.Dispose();
        lock (_gate)
        {
            foreach (Guid dataset in _datasets)
            {
                _worker.Loop.Post(new DatasetReleased(new DatasetId(dataset)));
            }
        }

        NativeBlock.Trim();
    }
}
