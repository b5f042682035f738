using DryadNet.Protocol;
using Grpc.Core;
using Microsoft.Extensions.Logging;

namespace DryadNet.Remote;

/// <summary>
/// A context's session with the head. When its link breaks, it waits for the head to restart and resumes, and calls wait with it. When
/// the session ends, so do its jobs and its calls. Thread-safe.
/// </summary>
internal sealed class RemoteSession : IDisposable
{
    public static readonly TimeSpan RetryInterval = TimeSpan.FromMilliseconds(200);

    // Its lock also guards the change of links.
    private readonly Dictionary<string, RemoteJob> _jobs = [];
    private readonly CancellationTokenSource _ended = new();
    private readonly ILogger _log;
    private readonly Task _running;
    private volatile HeadLink _link;
    private volatile Heartbeat? _heartbeat;
    private TaskCompletionSource _resumed = new(TaskCreationOptions.RunContinuationsAsynchronously);
    private volatile bool _isClosing;
    private string _whyLost = "it stopped, or is out of reach";

    /// <exception cref="DryadException">The head is out of reach, or refuses the token or the version.</exception>
    public RemoteSession(ServerAddress address, ILogger log)
    {
        (Address, _log, _link) = (address, log, new HeadLink(address, Ended));
        try
        {
            SessionOpened opened = _link.OpenAsync(new SessionRequest(null, [])).GetAwaiter().GetResult();
            (Id, Capacity) = (opened.Session, opened.Capacity);
            _running = RunAsync(opened.Lease);
        }
        catch (RpcException exception)
        {
            _link.Dispose();
            throw _link.Head.Explain(exception);
        }
    }

    public Guid Id { get; }

    public ServerAddress Address { get; }

    public Capacity Capacity { get; private set; }

    public CancellationToken Ended => _ended.Token;

    public bool IsHeadAway => _link.Broken.IsCancellationRequested || _heartbeat is { IsHeadSilent: true };

    /// <summary>The link to the head, once there is one.</summary>
    /// <exception cref="OperationCanceledException">The wait was cancelled, or the session has ended.</exception>
    public async Task<HeadLink> LinkAsync(CancellationToken cancellationToken)
    {
        while (true)
        {
            Task resumed;
            lock (_jobs)
            {
                if (!_link.Broken.IsCancellationRequested)
                {
                    return _link;
                }

                resumed = _resumed.Task;
            }

            await resumed.WaitAsync(cancellationToken).ConfigureAwait(false);
        }
    }

    /// <summary>Has the head take the job, through <paramref name="submit"/>, which is repeated if the head restarts meanwhile.</summary>
    public void Submit(RemoteJob job, Func<HeadLink, Task> submit, CancellationToken cancellationToken)
    {
        lock (_jobs)
        {
            // Before the call, since the job's end may overtake the reply.
            _jobs.Add(job.Id, job);
        }

        try
        {
            RepeatAsync(SubmitOnceAsync, cancellationToken).GetAwaiter().GetResult();
        }
        catch (Exception exception)
        {
            lock (_jobs)
            {
                _jobs.Remove(job.Id);
            }

            if (exception is RpcException || Connection.IsBreak(exception))
            {
                // The head may have taken the job before the call failed.
                Tell(HeadMethods.Cancel, new CancelRequest(job.Id));
                cancellationToken.ThrowIfCancellationRequested();
                throw Explain(exception);
            }

            throw;
        }

        async Task SubmitOnceAsync(HeadLink link)
        {
            await (job.HasEnded ? Task.CompletedTask : submit(link)).ConfigureAwait(false);
            lock (_jobs)
            {
                link.Broken.ThrowIfCancellationRequested();
                job.IsAccepted = true;
                if (job.HasEnded)
                {
                    Acknowledge(job.Id);
                }
            }
        }
    }

    /// <summary>Makes a call without waiting for it. If it fails, the session ends, which has the head free everything anyway.</summary>
    public void Tell<TRequest>(Method<TRequest, Empty> method, TRequest request)
        where TRequest : class => _ = TellAsync(link => link.Head.CallAsync(method, request, link.Broken));

    /// <summary>A call's failure in the user's terms.</summary>
    public DryadException Explain(Exception exception) =>
        exception is RpcException failed && !Ended.IsCancellationRequested
            ? _link.Head.Explain(failed)
            : new DryadException(
                _isClosing ? "The context was disposed." : $"The connection to {Address} was lost: {_whyLost}.",
                exception
            );

    /// <summary>Ends the session at once, as after a call that should not have failed.</summary>
    public void Abandon() => _ = _ended.CancelAsync();

    /// <summary>Has the head cancel the session's jobs, and waits for their ends. It does not wait for a head that is away.</summary>
    public void Dispose()
    {
        _isClosing = true;
        Tell(HeadMethods.CloseSession, new SessionName(Id));
        if (IsHeadAway)
        {
            Abandon();
        }

        _running.GetAwaiter().GetResult();
    }

    private async Task RepeatAsync(Func<HeadLink, Task> call, CancellationToken cancellationToken)
    {
        while (true)
        {
            HeadLink link = await LinkAsync(cancellationToken).ConfigureAwait(false);
            try
            {
                await call(link).ConfigureAwait(false);
                return;
            }
            catch (Exception exception) when (Connection.IsBreak(exception))
            {
                link.Break();
            }
        }
    }

    private async Task TellAsync(Func<HeadLink, Task> call)
    {
        try
        {
            await RepeatAsync(call, CancellationToken.None).ConfigureAwait(false);
        }
        catch (Exception exception) when (exception is RpcException or OperationCanceledException)
        {
            // The head refuses what races with the session's orderly end, and that end is still to be heard out.
            if (exception is not RpcException { StatusCode: StatusCode.NotFound })
            {
                Abandon();
            }
        }
    }

    private void Acknowledge(string job) => Tell(HeadMethods.Acknowledge, new JobReceipt(Id, job));

    private async Task RunAsync(Lease first)
    {
        for (Lease? lease = first; lease is not null; )
        {
            _log.Connected(Address.Url, Capacity.Slots);
            using (HeadLink link = _link)
            using (_heartbeat = new Heartbeat(Address, lease, link.Break, OnHeadAway))
            {
                await link.ListenAsync(Handle).ConfigureAwait(false);
            }

            OnHeadAway();
            bool mayReturn = lease.RestartTime > TimeSpan.Zero && !_heartbeat.HasGivenUp && !Ended.IsCancellationRequested;
            _heartbeat = null;
            lease = mayReturn ? await ResumeAsync(lease.RestartTime).ConfigureAwait(false) : null;
        }

        await _ended.CancelAsync().ConfigureAwait(false);
        if (!_isClosing)
        {
            _log.Lost(Address.Url);
        }

        lock (_jobs)
        {
            _resumed.SetCanceled();
            Array.ForEach(
                [.. _jobs.Values],
                job => Fail(job, $"Job {job.Id} failed because the connection to {Address} was lost: {_whyLost}.")
            );
        }
    }

    private void OnHeadAway()
    {
        lock (_jobs)
        {
            Array.ForEach([.. _jobs.Values], job => job.EndIfCanceled());
        }

        if (_isClosing)
        {
            Abandon();
        }
    }

    /// <summary>The new lease, or null if the session is lost.</summary>
    private async Task<Lease?> ResumeAsync(TimeSpan patience)
    {
        _log.Waiting(Address.Url, patience);
        using var timeout = new CancellationTokenSource(patience);
        while (!timeout.IsCancellationRequested && !Ended.IsCancellationRequested)
        {
            var link = new HeadLink(Address, Ended);
            try
            {
                using CancellationTokenRegistration limit = timeout.Token.Register(link.Break);
                return Resume(link, await link.OpenAsync(new SessionRequest(Id, AwaitedJobs())).ConfigureAwait(false));
            }
            catch (RpcException exception)
            {
                link.Dispose();
                if (exception.StatusCode == StatusCode.NotFound || (Connection.IsRefusal(exception) && !Connection.IsUntrusted(exception)))
                {
                    _whyLost = $"it cannot resume this context's session. {link.Head.Explain(exception).Message.TrimEnd('.')}";
                    return null;
                }
            }

            await Task.Delay(RetryInterval, Ended).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
        }

        _whyLost = _isClosing ? "the context was disposed while it was away" : $"it was not back within {patience.TotalSeconds} s";
        return null;
    }

    private string[] AwaitedJobs()
    {
        lock (_jobs)
        {
            return [.. _jobs.Keys];
        }
    }

    private Lease Resume(HeadLink link, SessionOpened opened)
    {
        lock (_jobs)
        {
            // One that no head has accepted yet is about to be submitted again.
            foreach (RemoteJob job in _jobs.Values.Where(job => job.IsAccepted && opened.LostJobs.ContainsKey(job.Id)).ToList())
            {
                Fail(job, opened.LostJobs[job.Id]);
            }

            (_link, Capacity) = (link, opened.Capacity);
            _resumed.SetResult();
            _resumed = new(TaskCreationOptions.RunContinuationsAsynchronously);
            return opened.Lease;
        }
    }

    private void Fail(RemoteJob job, string reason)
    {
        _jobs.Remove(job.Id);
        job.Fail($"{reason} Unless the job was already committing, its outputs are as they were. Run it again.");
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
                case JobProgressed progressed when _jobs.GetValueOrDefault(progressed.Status.Id) is { HasEnded: false } job:
                    job.Status = progressed.Status;
                    break;
                case AttemptSummarized attempt when _jobs.GetValueOrDefault(attempt.JobId) is { HasEnded: false } job:
                    job.Observer?.Add(attempt.Summary);
                    break;
                case JobEnded { End: var end }:
                    _jobs.Remove(end.Status.Id, out RemoteJob? ended);
                    ended?.End(end);

                    // While a submission is still on its way, the head must remember the job, or it would run it again.
                    if (ended is not { IsAccepted: false })
                    {
                        Acknowledge(end.Status.Id);
                    }

                    break;
            }
        }
    }
}
