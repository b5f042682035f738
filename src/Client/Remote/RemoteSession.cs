using DryadNet.Protocol;
using Grpc.Core;
using Microsoft.Extensions.Logging;

namespace DryadNet.Remote;

/// <summary>A context's session with the head. When it ends, however it does, so do its jobs and its calls. Thread-safe.</summary>
internal sealed partial class RemoteSession : IDisposable
{
    private const int MostSubmissions = 4;
    private static readonly TimeSpan OpenTime = TimeSpan.FromSeconds(9);

    private readonly Dictionary<string, RemoteJob> _jobs = [];
    private readonly CancellationTokenSource _ended;
    private readonly Heartbeat _heartbeat;
    private readonly Lease _lease;
    private readonly ILogger _log;
    private readonly Task _listening;
    private volatile bool _isClosing;

    private RemoteSession(
        Connection head,
        AsyncServerStreamingCall<SessionEvent> call,
        SessionOpened opened,
        CancellationTokenSource ended,
        ILogger log
    )
    {
        (Head, _lease, Capacity, _ended, _log) = (head, opened.Lease, opened.Capacity, ended, log);
        _heartbeat = new Heartbeat(head.Address, opened.Lease, ended.Cancel);
        _listening = ListenAsync(call);
    }

    public Guid Id => _lease.Id;

    public Connection Head { get; }

    public Capacity Capacity { get; private set; }

    public CancellationToken Ended => _ended.Token;

    public static RemoteSession Open(ServerAddress address, ILogger log)
    {
        var head = new Connection(address);
        var ended = new CancellationTokenSource();
        try
        {
            AsyncServerStreamingCall<SessionEvent> call = head.Read(HeadMethods.OpenSession, Empty.Value, ended.Token);
            var opened =
                call.ResponseStream.NextAsync(OpenTime).AsTask().GetAwaiter().GetResult() as SessionOpened
                ?? throw new RpcException(new Status(StatusCode.Unavailable, "it hung up"));
            Connected(log, address.Url, opened.Capacity.Slots);
            return new RemoteSession(head, call, opened, ended, log);
        }
        catch (RpcException exception)
        {
            head.Dispose();
            throw head.Explain(exception);
        }
    }

    /// <summary>Submits the job, first putting the blobs that the head does not have.</summary>
    public void Submit(RemoteJob job, SubmitRequest request, Dictionary<BlobId, Func<Stream>> blobs)
    {
        lock (_jobs)
        {
            // Before the call, since the job's end may overtake the reply.
            _jobs.Add(job.Id, job);
        }

        try
        {
            SubmitAsync(request, blobs).GetAwaiter().GetResult();
        }
        catch (Exception exception)
        {
            lock (_jobs)
            {
                _jobs.Remove(job.Id);
            }

            if (exception is RpcException or ObjectDisposedException)
            {
                // The head may have taken the job before the call failed.
                Tell(HeadMethods.Cancel, new CancelRequest(job.Id));
                throw Explain(exception);
            }

            throw;
        }
    }

    /// <summary>Makes a call without waiting for it. If it fails, the session ends, which has the head free everything anyway.</summary>
    public void Tell<TRequest>(Method<TRequest, Empty> method, TRequest request)
        where TRequest : class => _ = TellAsync(method, request);

    /// <summary>A call's failure in the user's terms.</summary>
    public DryadException Explain(Exception exception) =>
        exception is RpcException failed && !Ended.IsCancellationRequested
            ? Head.Explain(failed)
            : new DryadException(
                _isClosing
                    ? "The context was disposed."
                    : $"The connection to {Head.Address} was lost: it stopped, restarted or is out of reach.",
                exception
            );

    /// <summary>Ends the session at once, as after a call that should not have failed.</summary>
    public void Abandon() => _ = _ended.CancelAsync();

    /// <summary>Has the head cancel the session's jobs, and waits for their ends.</summary>
    public void Dispose()
    {
        _isClosing = true;
        Tell(HeadMethods.CloseSession, _lease);
        _listening.GetAwaiter().GetResult();
    }

    [LoggerMessage(LogLevel.Information, "Connected to the head at {Head}, which offers {Slots} slots.")]
    private static partial void Connected(ILogger logger, Uri head, int slots);

    [LoggerMessage(LogLevel.Information, "Shipped {Count} files and values of job {Job} that the head did not have.")]
    private static partial void Shipped(ILogger logger, int count, string job);

    [LoggerMessage(
        LogLevel.Warning,
        "The connection to the head at {Head} was lost, " + "and with it the running jobs and materialized tables."
    )]
    private static partial void Lost(ILogger logger, Uri head);

    private async Task SubmitAsync(SubmitRequest request, Dictionary<BlobId, Func<Stream>> blobs)
    {
        for (int tries = 1; ; tries++)
        {
            BlobId[] missing = (await Head.CallAsync(HeadMethods.Submit, request, Ended).ConfigureAwait(false)).Missing;
            if (missing.Length == 0)
            {
                return;
            }

            if (tries == MostSubmissions)
            {
                throw new DryadException(
                    "The head drops the job's files as fast as they arrive. Ship less, or run the job when the cluster is quieter."
                );
            }

            foreach (BlobId id in missing)
            {
                using AsyncClientStreamingCall<Chunk, BlobId> put = Head.Write(HeadMethods.PutBlob, Ended);
                using Stream content = blobs[id]();
                await put.RequestStream.WriteAllAsync(content).ConfigureAwait(false);
                await put.RequestStream.CompleteAsync().ConfigureAwait(false);
                if (await put.ResponseAsync.ConfigureAwait(false) != id)
                {
                    throw new DryadException(
                        $"The file '{(content as FileStream)?.Name}' changed after this context first read it. "
                            + "Make a new context to ship it as it is now."
                    );
                }
            }

            Shipped(_log, missing.Length, request.Package.Id);
        }
    }

    private async Task TellAsync<TRequest>(Method<TRequest, Empty> method, TRequest request)
        where TRequest : class
    {
        try
        {
            await Head.CallAsync(method, request, Ended).ConfigureAwait(false);
        }
        catch (Exception exception) when (exception is RpcException or ObjectDisposedException)
        {
            // The head refuses what races with the session's orderly end, and that end is still to be heard out.
            if (exception is not RpcException { StatusCode: StatusCode.NotFound })
            {
                Abandon();
            }
        }
    }

    private async Task ListenAsync(AsyncServerStreamingCall<SessionEvent> call)
    {
        try
        {
            while (await call.ResponseStream.MoveNext(CancellationToken.None).ConfigureAwait(false))
            {
                Handle(call.ResponseStream.Current);
            }
        }
        catch (RpcException) { }

        _heartbeat.Dispose();
        await _ended.CancelAsync().ConfigureAwait(false);
        call.Dispose();
        Head.Dispose();
        if (!_isClosing)
        {
            Lost(_log, Head.Address.Url);
        }

        lock (_jobs)
        {
            foreach (RemoteJob job in _jobs.Values)
            {
                job.Fail(
                    $"Job {job.Id} failed because the connection to {Head.Address} was lost: it stopped, restarted or is out of reach. "
                        + "Unless the job was already committing, its outputs are as they were. Run it again."
                );
            }

            _jobs.Clear();
        }
    }

    private void Handle(SessionEvent happened)
    {
        lock (_jobs)
        {
            switch (happened)
            {
                case CapacityChanged changed:
                    Capacity = changed.Capacity;
                    break;
                case JobProgressed progressed when _jobs.TryGetValue(progressed.Status.Id, out RemoteJob? job):
                    job.Status = progressed.Status;
                    break;
                case AttemptSummarized attempt when _jobs.TryGetValue(attempt.JobId, out RemoteJob? job):
                    job.Observer?.Add(attempt.Summary);
                    break;
                case JobEnded ended when _jobs.Remove(ended.End.Status.Id, out RemoteJob? job):
                    job.End(ended.End);
                    break;
            }
        }
    }
}
