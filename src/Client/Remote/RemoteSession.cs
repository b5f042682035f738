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

    private readonly Lock _linking = new();
    private readonly SessionJobs _jobs;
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
        _jobs = new SessionJobs(job => Tell(HeadMethods.Acknowledge, new JobReceipt(Id, job)));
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
            lock (_linking)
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
        // Before the call, since the job's end may overtake the reply.
        _jobs.Add(job);
        try
        {
            RepeatAsync(SubmitOnceAsync, cancellationToken).GetAwaiter().GetResult();
        }
        catch (Exception exception)
        {
            _jobs.Remove(job);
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
            _jobs.Accept(job, link);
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

    private async Task RunAsync(Lease first)
    {
        for (Lease? lease = first; lease is not null;)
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

        _resumed.SetCanceled();
        _jobs.Fail(job => $"Job {job.Id} failed because the connection to {Address} was lost: {_whyLost}.");
    }

    private void OnHeadAway()
    {
        _jobs.EndCanceled();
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
                return Resume(link, await link.OpenAsync(new SessionRequest(Id, _jobs.Ids())).ConfigureAwait(false));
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

    private Lease Resume(HeadLink link, SessionOpened opened)
    {
        // A job that no head has accepted yet is about to be submitted again.
        _jobs.Fail(job => job.IsAccepted ? opened.LostJobs.GetValueOrDefault(job.Id) : null);
        lock (_linking)
        {
            (_link, Capacity) = (link, opened.Capacity);
            _resumed.SetResult();
            _resumed = new(TaskCreationOptions.RunContinuationsAsynchronously);
            return opened.Lease;
        }
    }

    private void Handle(SessionEvent happened)
    {
        if (happened is CapacityChanged changed)
        {
            Capacity = changed.Capacity;
        }
        else
        {
            _jobs.Handle(happened);
        }
    }
}
