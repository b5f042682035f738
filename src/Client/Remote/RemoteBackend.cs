using System.Collections.Concurrent;
using System.Diagnostics;
using DryadNet.Execution;
using DryadNet.Jobs;
using DryadNet.Protocol;
using DryadNet.Vertex;
using Microsoft.Extensions.Logging;
using Microsoft.Extensions.Logging.Abstractions;

namespace DryadNet.Remote;

/// <summary>Runs jobs on a cluster, through its head alone. If the session is lost, the next job opens another.</summary>
internal sealed class RemoteBackend : IJobBackend
{
    private static readonly TimeSpan SubmittedProgramPatience = TimeSpan.FromMinutes(10);

    private readonly Lock _gate = new();
    private readonly ConcurrentDictionary<DatasetId, RemoteSession> _owners = new();
    private readonly ServerAddress _head;
    private readonly JobPacker _packer;
    private readonly ILogger _log;
    private readonly ChannelCompression _compression;
    private readonly long _memoryBytes;
    private readonly MemoryAccount _channelMemory;
    private readonly string _scratchDirectory;
    private volatile RemoteSession _session;
    private bool _disposed;

    /// <exception cref="DryadException">The head is out of reach, or refuses the token or the version.</exception>
    public RemoteBackend(string url, DryadOptions options)
    {
        _head = ServerAddress.OfHead(
            url,
            options.Token is { } secret ? new ClusterToken(secret) : null,
            options.Certificate is { } trusted ? [trusted] : null
        );
        _packer = new JobPacker(new ProgramFiles(options.ExtraFiles));
        _log = options.LoggerFactory?.CreateLogger("DryadNet.Client") ?? NullLogger.Instance;
        _compression = options.Compression;
        _memoryBytes = options.MemoryBytes ?? MemoryAccount.UsualBudgetBytes;
        _channelMemory = new MemoryAccount(_memoryBytes / 2);
        _scratchDirectory = Path.GetFullPath(options.ScratchDirectory ?? Path.GetTempPath());
        _session = Open();
    }

    public bool IsDistributed => true;

    public int Slots => _session.Capacity.Slots;

    public long SlotMemoryBytes => _session.Capacity.SlotMemoryBytes;

    public int CheckSlots() =>
        Session() is { IsHeadAway: false } session
            ? session.Capacity.Slots
            : throw new DryadException($"Cannot reach {_head}. The context waits for it to restart.");

    public JobEnvironment ClientEnvironment(string jobId, JobSettings settings, IReadOnlyList<object?> captures) =>
        new()
        {
            JobId = jobId,
            Settings = settings,
            Captures = captures,
            ChannelMemory = _channelMemory,
            SlotMemoryBytes = Math.Max(_memoryBytes / 4, 1),
            ScratchDirectory = _scratchDirectory,
            Slots = Slots,
            IsDistributed = true,
        };

    public DatasetId Upload(VertexOutput partitions, CancellationToken cancellationToken)
    {
        using (partitions)
        {
            RemoteSession session = Session();
            DatasetId dataset = UploadStream.Send(session, partitions, _compression, cancellationToken);
            _owners[dataset] = session;
            return dataset;
        }
    }

    public void Free(DatasetId dataset)
    {
        if (_owners.TryRemove(dataset, out RemoteSession? session))
        {
            session.Tell(HeadMethods.Free, new FreeRequest(session.Id, dataset));
        }
    }

    public IRunningJob Submit(JobSubmission submission)
    {
        RemoteSession session = Session();
        JobPlan plan = submission.Plan with { Description = submission.Describe?.Invoke() };
        if (
            plan
                .Stages.SelectMany(stage => stage.Inputs)
                .SelectMany(input => input.Producers)
                .Any(producer => producer.Dataset is { } read && _owners.GetValueOrDefault(read, session) != session)
        )
        {
            throw new DryadException(
                $"The query reads a materialized table that was lost when the connection to {_head} ended. Materialize it again."
            );
        }

        (JobPackage package, Dictionary<BlobId, Func<Stream>> blobs) = _packer.Pack(submission, session.Capacity);
        var job = new RemoteJob(session, submission.Id, plan, _scratchDirectory, submission.Observer);
        var request = new SubmitRequest(session.Id, plan, package) { IsObserved = job.Observer is not null };
        session.Submit(job, link => JobShipper.SubmitAsync(link, request, blobs, _log), submission.Cancellation);
        foreach (DatasetId dataset in plan.Stages.Select(stage => stage.Dataset).OfType<DatasetId>())
        {
            _owners[dataset] = session;
        }

        job.Watch(submission.Progress);
        return job;
    }

    public void Dispose()
    {
        lock (_gate)
        {
            _disposed = true;
        }

        _session.Dispose();
        NativeBlock.Trim();
    }

    /// <summary>A submitted program waits for the head, which may be restarting just as the program starts.</summary>
    private RemoteSession Open()
    {
        TimeSpan patience = ClusterVariables.Get(ClusterVariables.Program) is null ? TimeSpan.Zero : SubmittedProgramPatience;
        for (var clock = Stopwatch.StartNew(); ; Thread.Sleep(RemoteSession.RetryInterval))
        {
            try
            {
                return new RemoteSession(_head, _log);
            }
            catch (DryadException error) when (clock.Elapsed < patience && Connection.IsBreak(error.InnerException!)) { }
        }
    }

    private RemoteSession Session()
    {
        lock (_gate)
        {
            ObjectDisposedException.ThrowIf(_disposed, typeof(DryadContext));
            return _session.Ended.IsCancellationRequested ? _session = Open() : _session;
        }
    }
}
