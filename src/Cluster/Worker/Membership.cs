using System.Collections.Concurrent;
using System.Diagnostics;
using DryadNet.Jobs;
using DryadNet.Protocol;
using Grpc.Core;
using Microsoft.Extensions.Logging;

namespace DryadNet.Cluster;

/// <summary>
/// A worker from joining the head to losing or leaving it. It carries out the head's orders, and nothing that it holds outlives it.
/// </summary>
internal sealed class Membership : IAsyncDisposable
{
    private static readonly TimeSpan WelcomeTime = TimeSpan.FromSeconds(10);
    private static readonly TimeSpan CommitTime = TimeSpan.FromSeconds(20);
    private static readonly TimeSpan ProgressInterval = TimeSpan.FromMilliseconds(100);

    private readonly ConcurrentDictionary<AttemptId, WorkerAttempt> _attempts = new();
    private readonly Dictionary<int, WorkerJob> _jobs = [];
    private readonly Outbox<WorkerEvent> _events = new();
    private readonly CancellationTokenSource _ended = new();
    private readonly WorkerOptions _options;
    private readonly WorkerArrived _arrival;
    private readonly Connection _head;
    private readonly string _folder;
    private readonly BlobCache _blobs;
    private readonly HostPool _hosts;
    private readonly ILogger _log;
    private AsyncDuplexStreamingCall<WorkerEvent, WorkerOrder>? _call;
    private Welcome? _welcome;

    public Membership(WorkerOptions options, WorkerArrived arrival, Connection head, string scratch, BlobStore blobs, ILoggerFactory logs)
    {
        (_options, _arrival, _head) = (options, arrival, head);
        _folder = PrivateFiles.CreateFolder(Path.Combine(scratch, Id.ToString("N")[..8]));
        _log = logs.CreateLogger("DryadNet.Worker");
        _blobs = new BlobCache(blobs, head, _ended.Token);
        Outputs = new WorkerOutputs(Path.Combine(_folder, "outputs"), options.SharedMemoryBytes);
        _arrival = arrival with { Peer = arrival.Peer with { Memory = Outputs.Memory?.Address } };
        var channels = options.ChannelsWith(Outputs.Memory?.Address);
        _hosts = new HostPool(
            new HostSettings(arrival, Path.Combine(_folder, "hosts"), blobs, channels, logs.CreateLogger("DryadNet.Vertex"))
        );
    }

    public Guid Id => _arrival.Peer.Membership;

    public WorkerOutputs Outputs { get; }

    public bool IsJoined => _welcome is not null && !_ended.IsCancellationRequested;

    public int Running => _attempts.Count;

    public async Task JoinAsync(CancellationToken leaving)
    {
        _call = _head.Converse(HeadMethods.Join, _ended.Token);
        _events.Send(_arrival);
        _ = _events.PumpAsync(_call.RequestStream, _ended.Token);
        using CancellationTokenRegistration registration = leaving.Register(_ended.Cancel);
        _welcome =
            await _call.ResponseStream.NextAsync(WelcomeTime) as Welcome
            ?? throw new RpcException(new Status(StatusCode.Unavailable, "it hung up"));
    }

    /// <summary>Returns when the head dismisses the worker or is lost, or when the worker stops waiting for it.</summary>
    public async Task ServeAsync(CancellationToken drain, CancellationToken quit)
    {
        var peers = new Peers(_options.Head.Token, _welcome!.Lease.Term);
        peers.Add(_welcome.Worker, _arrival.Peer with { Url = _options.OwnUrl ?? _arrival.Peer.Url });
        using var copier = new OutputCopier(Outputs, peers, _options.StreamBytes);
        var inputs = new InputLocator(_welcome.Worker, Outputs, peers, copier);
        using var heartbeat = new Heartbeat(_options.Head, _welcome.Lease, _ended.Cancel);
        _hosts.Watch(_welcome.Lease.Term);
        using var progress = new Timer(_ => ReportProgress(), null, ProgressInterval, ProgressInterval);
        using CancellationTokenRegistration quitting = quit.Register(_ended.Cancel);
        using CancellationTokenRegistration draining = drain.Register(() =>
        {
            _log.Draining(_options.DrainTime);
            _events.Send(new DrainRequested());
            _ended.CancelAfter(_options.DrainTime);
        });
        try
        {
            while (await _call!.ResponseStream.MoveNext(_ended.Token) && _call.ResponseStream.Current is not Dismiss)
            {
                Obey(_call.ResponseStream.Current, peers, inputs, copier);
            }
        }
        catch (Exception exception) when (exception is RpcException or OperationCanceledException) { }
    }

    public async ValueTask DisposeAsync()
    {
        await _ended.CancelAsync();
        _call?.Dispose();

        // A commit that has begun is left to finish, so that losing the head leaves no output half replaced.
        WorkerAttempt[] commits = [.. _attempts.Values.Where(attempt => attempt.IsCommitting)];
        Array.ForEach([.. _attempts.Values.Except(commits)], attempt => attempt.Cancel());
        await Task.WhenAll(commits.Select(attempt => attempt.Ended))
            .WaitAsync(CommitTime)
            .ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
        await _hosts.DisposeAsync();
        Array.ForEach([.. _jobs.Values], job => job.Dispose());
        Outputs.Dispose();
        PrivateFiles.Remove(_folder);
    }

    private void Obey(WorkerOrder order, Peers peers, InputLocator inputs, OutputCopier copier)
    {
        switch (order)
        {
            case RunAttempt run:
                var attempt = _attempts[run.Spec.Id] = new WorkerAttempt(run, _jobs[run.Spec.Id.Job], inputs, _hosts, Outputs);
                _ = Task.Run(() => RunAsync(attempt));
                break;
            case StopAttempt stop:
                _attempts.GetValueOrDefault(stop.Attempt)?.Cancel();
                break;
            case DeleteOutput delete:
                Outputs.Remove(delete.Output);
                break;
            case FetchCopy copy:
                _ = Task.Run(() => CopyAsync(copy, copier));
                break;
            case LearnJob learn:
                _jobs[learn.Job] = new WorkerJob(learn, _blobs);
                break;
            case ForgetJob forget when _jobs.Remove(forget.Job, out WorkerJob? job):
                _hosts.Unload(forget.Job);
                job.Dispose();
                break;
            case ForgetContext forget:
                _hosts.Close(forget.Context);
                break;
            case MeetPeer meet:
                peers.Add(meet.Worker, meet.Peer);
                break;
            case ForgetPeer forget:
                peers.Remove(forget.Worker);
                break;
        }
    }

    private async Task RunAsync(WorkerAttempt attempt)
    {
        long started = Stopwatch.GetTimestamp();
        AttemptReport report = await attempt.RunAsync();
        TimeSpan elapsed = Stopwatch.GetElapsedTime(started);
        WorkerMetrics.Record(report.Outcome, elapsed);
        _log.AttemptEnded(attempt.Name, attempt.JobId, report.Outcome, elapsed);
        _attempts.TryRemove(report.Attempt, out _);
        _events.Send(new AttemptReported(report));
        if (report.Failure is { } failure)
        {
            _log.AttemptFailed(attempt.Name, attempt.JobId, failure.Message);
        }
    }

    private async Task CopyAsync(FetchCopy copy, OutputCopier copier)
    {
        try
        {
            await copier.CopyAsync(copy.From, copy.PartitionCount, _ended.Token);
            _events.Send(new CopyReported(copy.From, IsStored: true, IsSourceLost: false));
        }
        catch (Exception exception)
        {
            _events.Send(new CopyReported(copy.From, IsStored: false, IsSourceLost: exception is ChannelLostException));
            _log.CopyFailed(copy.From.Output.ToString(), exception.Message);
        }
    }

    private void ReportProgress()
    {
        if (!_attempts.IsEmpty)
        {
            _events.Send(new AttemptsAdvanced([.. _attempts.Select(entry => new AttemptProgress(entry.Key, entry.Value.Progress))]));
        }
    }
}
