using System.Diagnostics;
using DryadNet.Jobs;
using DryadNet.Protocol;
using Microsoft.Extensions.Logging;

namespace DryadNet.Cluster;

/// <summary>
/// A worker from joining a cluster to leaving it or being given up. It carries out the head's orders. While the head restarts, its
/// attempts run on and its outputs and hosts stay. Nothing that it holds outlives it.
/// </summary>
internal sealed class Membership : IAsyncDisposable
{
    private static readonly TimeSpan WelcomeTime = TimeSpan.FromSeconds(10);
    private static readonly TimeSpan CommitTime = TimeSpan.FromSeconds(20);
    private static readonly TimeSpan ProgressInterval = TimeSpan.FromMilliseconds(100);

    private readonly AttemptLedger _attempts;
    private readonly Dictionary<int, WorkerJob> _jobs = [];
    private readonly HashSet<Guid> _contexts = [];
    private readonly HashSet<WorkerId> _metPeers = [];
    private readonly List<Task> _copies = [];
    private readonly CancellationTokenSource _ended = new();
    private readonly CancellationTokenSource _overdue = new();
    private readonly WorkerOptions _options;
    private readonly WorkerArrived _arrival;
    private readonly string _folder;
    private readonly BlobCache _blobs;
    private readonly HostPool _hosts;
    private readonly ILogger _log;
    private volatile Connection? _head;
    private HeadCall? _call;
    private volatile Heartbeat? _heartbeat;
    private Welcome? _welcome;
    private Peers? _peers;
    private OutputCopier? _copier;
    private InputLocator? _inputs;

    public Membership(WorkerOptions options, WorkerArrived arrival, string scratch, BlobStore blobs, MemoryGuard guard, ILoggerFactory logs)
    {
        (_options, _arrival, _attempts) = (options, arrival, new AttemptLedger(arrival.Slots));
        _folder = PrivateFiles.CreateFolder(Path.Combine(scratch, Id.ToString("N")[..8]));
        _log = logs.CreateLogger("DryadNet.Worker");
        _blobs = new BlobCache(blobs, () => _head!, _ended.Token);
        Outputs = new WorkerOutputs(Path.Combine(_folder, "outputs"), options.SharedMemoryBytes);
        _arrival = arrival with { Peer = arrival.Peer with { Memory = Outputs.Memory?.Address } };
        ChannelSettings channels = options.ChannelsWith(Outputs.Memory?.Address);
        _hosts = new HostPool(
            new HostSettings(arrival, Path.Combine(_folder, "hosts"), blobs, channels, guard, logs.CreateLogger("DryadNet.Vertex"))
        );
    }

    public Guid Id => _arrival.Peer.Membership;

    public WorkerOutputs Outputs { get; }

    public bool IsJoined => _heartbeat is { IsHeadSilent: false };

    /// <summary>Whether the head has been away for longer than its restart time.</summary>
    public bool IsOverdue => _overdue.IsCancellationRequested;

    public int Running => _attempts.Running().Length;

    /// <summary>Joins the head, or asks to resume if it has joined before.</summary>
    /// <exception cref="Grpc.Core.RpcException">The head is out of reach or refuses; as not found, if it does not expect the worker.</exception>
    public async Task JoinAsync(Connection head, CancellationToken leaving)
    {
        _head = head;
        _call?.Dispose();
        _call = new HeadCall(head, _attempts.Redirect(Arrival));
        using var givingUp = CancellationTokenSource.CreateLinkedTokenSource(leaving, _overdue.Token);
        using CancellationTokenRegistration registration = givingUp.Token.Register(_call.HangUp);

        // Hanging up on a head that is only slow would end the membership that it is about to resume.
        _welcome = await _call.WelcomeAsync(_welcome is null ? WelcomeTime : Timeout.InfiniteTimeSpan);
        _overdue.CancelAfter(Timeout.InfiniteTimeSpan);
        if (_peers is null)
        {
            _hosts.Watch(_welcome.Lease.Term);
            _peers = new Peers(_options.Head.Token, _welcome.Lease.Term);
            _peers.Add(_welcome.Worker, _arrival.Peer with { Url = _options.OwnUrl ?? _arrival.Peer.Url });
            _copier = new OutputCopier(Outputs, _peers, _options.StreamBytes);
            _inputs = new InputLocator(_welcome.Worker, Outputs, _peers, _copier);
        }
    }

    /// <summary>Returns when the head dismisses the worker or is lost, or when the worker stops waiting for it.</summary>
    public async Task ServeAsync(CancellationToken drain, CancellationToken quit)
    {
        using HeadCall call = _call!;
        using var stop = CancellationTokenSource.CreateLinkedTokenSource(quit);
        using Heartbeat heartbeat = _heartbeat = new Heartbeat(_options.Head, _welcome!.Lease, call.HangUp);
        using var progress = new Timer(_ => _attempts.ReportProgress(), null, ProgressInterval, ProgressInterval);
        using CancellationTokenRegistration stopping = stop.Token.Register(call.HangUp);
        using CancellationTokenRegistration draining = drain.Register(() =>
        {
            _log.Draining(_options.DrainTime);
            call.Events.Send(new DrainRequested());
            stop.CancelAfter(_options.DrainTime);
        });
        while (await call.NextAsync() is { } order and not Dismiss)
        {
            Obey(order, call);
        }

        _heartbeat = null;
        call.HangUp();

        // The next head knows nothing of these copies, so each must be complete or gone before the outputs are listed.
        await Task.WhenAll(_copies);
        if (heartbeat.HasGivenUp || _welcome.Lease.RestartTime == TimeSpan.Zero)
        {
            await _overdue.CancelAsync();
        }
        else if (!drain.IsCancellationRequested && !quit.IsCancellationRequested)
        {
            _log.HeadAway(_welcome.Lease.RestartTime);
            _overdue.CancelAfter(_welcome.Lease.RestartTime);
        }
    }

    public async ValueTask DisposeAsync()
    {
        await _ended.CancelAsync();
        _call?.Dispose();
        _overdue.Dispose();

        // A commit that has begun is left to finish, so that losing the head leaves no output half replaced.
        ILookup<bool, WorkerAttempt> attempts = _attempts.Running().ToLookup(attempt => attempt.IsCommitting);
        Array.ForEach([.. attempts[false]], attempt => attempt.Cancel());
        await Task.WhenAll(attempts[true].Select(attempt => attempt.Ended))
            .WaitAsync(CommitTime)
            .ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
        _copier?.Dispose();
        await _hosts.DisposeAsync();
        Array.ForEach([.. _jobs.Values], job => job.Dispose());
        Outputs.Dispose();
        PrivateFiles.Remove(_folder);
    }

    private WorkerArrived Arrival(AttemptId[] running, AttemptReport[] ended)
    {
        // An attempt stores its output just before it reports.
        OutputId[] outputs = [.. Outputs.Ids.Except(running.Select(attempt => attempt.Output))];
        return _welcome is null
            ? _arrival
            : _arrival with
            {
                Holdings = new WorkerHoldings(_welcome.Worker, outputs, running, ended, [.. _jobs.Keys], [.. _contexts], [.. _metPeers]),
            };
    }

    private void Obey(WorkerOrder order, HeadCall call)
    {
        switch (order)
        {
            case RunAttempt run:
                var attempt = new WorkerAttempt(run, _jobs[run.Spec.Id.Job], _inputs!, _hosts, Outputs);
                _attempts.Add(run.Spec.Id, attempt);
                _ = Task.Run(() => RunAsync(attempt, run.IsCommit));
                break;
            case StopAttempt stop:
                _attempts.Find(stop.Attempt)?.Cancel();
                break;
            case DeleteOutput delete:
                Outputs.Remove(delete.Output);
                break;
            case FetchCopy copy:
                _copies.RemoveAll(task => task.IsCompleted);
                _copies.Add(Task.Run(() => CopyAsync(copy, call)));
                break;
            case LearnJob learn:
                _jobs[learn.Job] = new WorkerJob(learn, _blobs);
                _contexts.Add(learn.Context);
                break;
            case ForgetJob forget when _jobs.Remove(forget.Job, out WorkerJob? job):
                _hosts.Unload(forget.Job);
                _attempts.ForgetJob(forget.Job);
                job.Dispose();
                break;
            case ForgetContext forget:
                _contexts.Remove(forget.Context);
                _hosts.Close(forget.Context);
                break;
            case MeetPeer meet:
                _metPeers.Add(meet.Worker);
                _peers!.Add(meet.Worker, meet.Peer);
                break;
            case ForgetPeer forget:
                _metPeers.Remove(forget.Worker);
                _peers!.Remove(forget.Worker);
                break;
        }
    }

    private async Task RunAsync(WorkerAttempt attempt, bool isCommit)
    {
        long started = Stopwatch.GetTimestamp();
        AttemptReport report = await attempt.RunAsync();
        TimeSpan elapsed = Stopwatch.GetElapsedTime(started);
        WorkerMetrics.Record(report.Outcome, elapsed);
        _log.AttemptEnded(attempt.Name, attempt.JobId, report.Outcome, elapsed);
        _attempts.End(report, isCommit);
        if (report.Failure is { } failure)
        {
            _log.AttemptFailed(attempt.Name, attempt.JobId, failure.Message);
        }
    }

    private async Task CopyAsync(FetchCopy copy, HeadCall call)
    {
        try
        {
            await _copier!.CopyAsync(copy.From, copy.PartitionCount, call.Ended);
            call.Events.Send(new CopyReported(copy.From, IsStored: true, IsSourceLost: false));
        }
        catch (Exception exception)
        {
            call.Events.Send(new CopyReported(copy.From, IsStored: false, IsSourceLost: exception is ChannelLostException));
            _log.CopyFailed(copy.From.Output.ToString(), exception.Message);
        }
    }
}
