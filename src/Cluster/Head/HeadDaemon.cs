using System.Diagnostics.Metrics;
using DryadNet.Jobs;
using DryadNet.Protocol;
using DryadNet.Recording;
using Grpc.Core;
using Microsoft.Extensions.Logging;

namespace DryadNet.Cluster;

/// <summary>The head: membership, the queue of jobs, and the event loop that schedules them. It never loads the users' code.</summary>
internal sealed class HeadDaemon : IAsyncDisposable
{
    private static readonly TimeSpan CleanupTime = TimeSpan.FromSeconds(10);

    private readonly HeadJournal _journal;
    private readonly LeaseTable _leases;
    private readonly BlobStore _blobs;
    private readonly ClusterPool _pool;
    private readonly JobTable _jobs;
    private readonly SessionTable _sessions;
    private readonly ProgramService _programs;
    private readonly WorkerGate _gate;
    private readonly HeadOptions _options;
    private readonly ILogger _log;
    private readonly Meter _meter;
    private HeadState? _earlier;
    private WebServer? _server;

    private HeadDaemon(HeadOptions options, ILogger log)
    {
        _options = options;
        _log = log;
        _journal = new HeadJournal(options, log);
        _earlier = _journal.Recover();
        _leases = new LeaseTable(options.Lease, options.RestartTime);
        _blobs = new BlobStore(Path.Combine(options.StateDirectory, "blobs"));
        _pool = new ClusterPool(_journal, _earlier);
        _meter = HeadMetrics.Create(_pool);
        Logs = new LogFolder(Path.Combine(options.StateDirectory, "jobs"));
        Index = new LogIndex(Logs);
        _jobs = new JobTable(_pool, _blobs, _journal, Logs, Index, log);
        _sessions = new SessionTable(_pool, _jobs, _leases, _journal);
        _gate = new WorkerGate(_pool, _leases, options.Token, log);
        _programs = new ProgramService(
            new ProgramTable(Path.Combine(options.StateDirectory, "programs"), _blobs, job => _jobs.Cancel(new CancelRequest(job)), log),
            _leases,
            log
        );
    }

    public int Port => _server!.Port;

    public LogFolder Logs { get; }

    public string PathOfShipped(string hash) => _blobs.PathOf(new BlobId(hash));

    public LogIndex Index { get; }

    public WorkerSummary[] DescribeWorkers() => _pool.Lost.After(_pool.Describe());

    public int WorkerCount => _pool.Workers().Length;

    /// <summary>Ends if the head can run no more jobs.</summary>
    public Task<JobError> Defect => _pool.Loop.Defect;

    public static async Task<HeadDaemon> StartAsync(HeadOptions options, ILoggerFactory logs)
    {
        var head = new HeadDaemon(options, logs.CreateLogger("DryadNet.Head"));
        try
        {
            head.Recover();
            head._server = await RpcServer.StartAsync(options.Endpoint, options.Certificate, options.Token, head.Map, logs);
        }
        catch
        {
            await head.DisposeAsync();
            throw;
        }

        _ = head._gate.AwaitReturnsAsync();
        return head;
    }

    /// <summary>Refuses new jobs and fails those that run, giving them a little time to remove what they staged.</summary>
    public async Task StopJobsAsync() =>
        await _jobs
            .StopAsync(new JobError("The head was stopped while the job ran. Its outputs are as they were; run it again.", null, null))
            .WaitAsync(CleanupTime)
            .ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);

    /// <summary>A head with a journal leaves its jobs for the next one. Any other fails them.</summary>
    public async ValueTask DisposeAsync()
    {
        if (Defect.IsCompleted)
        {
            // The next head would meet the same defect.
            _journal.RemoveAllJobs();
        }

        if (!_journal.IsKept || Defect.IsCompleted)
        {
            await StopJobsAsync();
        }

        _pool.IsHandingOver = true;
        _sessions.Dispose();
        _programs.Dispose();
        _leases.Dispose();
        if (_server is not null)
        {
            await _server.DisposeAsync();
        }

        _journal.Dispose();
        Recorder.Flush();
        _jobs.Dispose();
        _meter.Dispose();
        _pool.Dispose();
    }

    private void Recover()
    {
        HeadState state = Interlocked.Exchange(ref _earlier, null)!;
        if (state.Jobs.Count + state.Sessions.Count + state.Workers.Count > 0)
        {
            _log.Resuming(state.Jobs.Count, state.Sessions.Count, state.Workers.Count);
        }

        _sessions.Recover(state);
    }

    private void Map(RpcRoutes routes)
    {
        routes.Duplex(HeadMethods.Join, _gate.ServeAsync);
        routes.Unary(HeadMethods.Renew, _leases.Renew);
        routes.Download(HeadMethods.OpenSession, _sessions.ServeAsync);
        routes.Unary(HeadMethods.CloseSession, session => _sessions.CloseAsync(session.Id));
        routes.Unary(HeadMethods.Acknowledge, receipt => _sessions.Get(receipt.Session).Acknowledge(receipt.JobId));
        routes.Unary(HeadMethods.Submit, request => _sessions.Get(request.Session).Submit(_programs.Admit(request)));
        routes.Unary(HeadMethods.Free, request => _sessions.Get(request.Session).Free(request.Dataset));
        routes.Upload(HeadMethods.Upload, new UploadRelay(_pool, _sessions).ServeAsync);
        routes.Download(HeadMethods.ReadResult, new ResultRelay(_pool, _jobs, _options.Lease).ServeAsync);
        routes.Upload(HeadMethods.PutBlob, PutBlobAsync);
        routes.Download(HeadMethods.GetBlob, GetBlobAsync);
        routes.Unary(HeadMethods.Cancel, CancelAsync);
        _programs.Map(routes, () => _pool.Capacity().Platforms);
        routes.Unary(HeadMethods.ListJobs, _ => _jobs.List());
        routes.Unary(HeadMethods.GetJob, name => _jobs.Describe(name.Id));
        routes.Unary(HeadMethods.ListLogs, _ => Task.FromResult(Index.List()));
        routes.Unary(HeadMethods.GetLog, name => _jobs.LogOf(name.Id));
        routes.Download(HeadMethods.GetReplay, _jobs.Replays.ServeAsync);
        routes.Unary(HeadMethods.ListWorkers, _ => DescribeWorkers());
    }

    private async Task<Empty> CancelAsync(CancelRequest request)
    {
        _jobs.Cancel(request);
        await _journal.SyncAsync();
        return Empty.Value;
    }

    private async Task<BlobId> PutBlobAsync(IAsyncStreamReader<Chunk> chunks, CancellationToken call)
    {
        try
        {
            BlobId blob = await _blobs.AddAsync(chunks.ReadAllAsync(call));
            _journal.FlushAlso(_blobs.PathOf(blob));
            return blob;
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException && !call.IsCancellationRequested)
        {
            throw Calls.Aborted($"The head cannot store the job's files in '{_blobs.Folder}': {exception.Message}");
        }
    }

    private async Task GetBlobAsync(BlobId id, IServerStreamWriter<Chunk> chunks, CancellationToken call)
    {
        try
        {
            await using FileStream file = _blobs.OpenChecked(id);
            await chunks.WriteAllAsync(file);
        }
        catch (IOException exception) when (!call.IsCancellationRequested)
        {
            throw Calls.NotFound($"The head has lost a file of the job, which running the job again will ship anew. {exception.Message}");
        }
    }
}
