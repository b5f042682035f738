using System.Collections.Concurrent;
using System.Diagnostics.CodeAnalysis;
using DryadNet.Jobs;
using DryadNet.Protocol;

namespace DryadNet.Cluster;

/// <summary>
/// The daemon's side of one vertex host. A thread cannot be killed, so a host in which an attempt ignores the order to stop is
/// retired: it gets no new attempts, and is killed once the others in it have ended or have had their time. Thread-safe.
/// </summary>
[SuppressMessage("Design", "CA1001", Justification = "The queue of orders never makes a wait handle.")]
internal sealed class HostProcess(HostSettings settings, string folder, LearnJob first)
{
    private static readonly TimeSpan StopTime = TimeSpan.FromSeconds(1);
    private static readonly TimeSpan BystanderTime = TimeSpan.FromSeconds(30);
    private static readonly TimeSpan ExitTime = TimeSpan.FromSeconds(5);

    private readonly Lock _gate = new();
    private readonly BlockingCollection<HostOrder> _orders = [];
    private readonly Dictionary<AttemptId, HostedAttempt> _attempts = [];
    private readonly HashSet<int> _jobs = [];
    private readonly TaskCompletionSource _exited = new(TaskCreationOptions.RunContinuationsAsynchronously);
    private readonly HostChild _child = new(
        settings,
        folder,
        first.Package.Files,
        first.Package.Runtime,
        first.Package.IsGlobalizationInvariant
    );
    private readonly ShippedFile[] _files = first.Package.Files;
    private readonly int _runtime = first.Package.Runtime;
    private int _attemptsEver;
    private int _silentTicks;
    private bool _isRetired;
    private bool _isStopped;

    public Guid Context { get; } = first.Context;

    public Task Exited => _exited.Task;

    public bool IsIdle
    {
        get
        {
            lock (_gate)
            {
                return _attempts.Count == 0 && !_isRetired;
            }
        }
    }

    public bool Serves(LearnJob job) => job.Context == Context && job.Package.Files.SequenceEqual(_files);

    public void Launch() => new Thread(Run) { IsBackground = true, Name = "DryadNet host" }.Start();

    /// <summary>Null if the host takes no more attempts, or runs some that need other values in its statics.</summary>
    public HostedAttempt? TryStart(LearnJob job, ExecuteAttempt order, GrowingOutput? pipe)
    {
        lock (_gate)
        {
            if (_isRetired || _attempts.Values.Any(running => running.Id.Job != job.Job && !running.Package.AgreesWith(job.Package)))
            {
                return null;
            }

            if (_jobs.Add(job.Job))
            {
                Send(new LoadJob(job.Job, job.Package));
            }

            Send(order);
            _attemptsEver++;
            return _attempts[order.Spec.Id] = new HostedAttempt(this, order.Spec.Id, job.Package, pipe);
        }
    }

    public void Unload(int job)
    {
        lock (_gate)
        {
            if (_jobs.Remove(job))
            {
                Send(new UnloadJob(job));
            }
        }
    }

    /// <summary>Takes no more attempts, and stops once those that it has have ended.</summary>
    public void Retire()
    {
        lock (_gate)
        {
            _isRetired = true;
            StopIfSpent();
        }
    }

    /// <summary>Hangs up, which has the host dispose its WorkerLocals and exit, and kills it if it does not.</summary>
    public void Stop()
    {
        lock (_gate)
        {
            if (!_isStopped)
            {
                _isRetired = _isStopped = true;
                _orders.CompleteAdding();
                _ = KillAfterAsync(_attempts.Values.Any(attempt => attempt.IsStuck) ? TimeSpan.Zero : ExitTime);
            }
        }
    }

    /// <summary>
    /// Kills the host if it has attempts and has sent nothing for so many calls. A host reports progress ten times a second from a
    /// thread of its own, whatever its attempts do, so a silent one is frozen.
    /// </summary>
    public void CountSilence(int mostTicks, TimeSpan tick)
    {
        lock (_gate)
        {
            _silentTicks = _attempts.Count > 0 && _child.HasStarted ? _silentTicks + 1 : 0;
            if (_silentTicks == mostTicks)
            {
                _isRetired = true;
                _child.Kill($"was frozen for {(tick * mostTicks).TotalSeconds} s, and so was killed. A longer --lease gives it more time.");
            }
        }
    }

    public async Task InterruptAsync(HostedAttempt attempt)
    {
        lock (_gate)
        {
            attempt.IsInterrupted = true;
            Send(new InterruptAttempt(attempt.Id));
        }

        // A host that is still starting has not yet seen the order, and is worth keeping.
        await Task.WhenAny(_child.Connected, attempt.Ended);
        if (!await EndsWithinAsync(attempt.Ended, StopTime))
        {
            attempt.IsStuck = true;
            Retire();
            if (!await EndsWithinAsync(attempt.Ended, BystanderTime))
            {
                Stop();
            }
        }
    }

    private static async Task<bool> EndsWithinAsync(Task task, TimeSpan time)
    {
        await task.WaitAsync(time).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
        return task.IsCompleted;
    }

    private async Task KillAfterAsync(TimeSpan time)
    {
        if (!await EndsWithinAsync(Exited, time))
        {
            _child.Kill();
        }
    }

    private void Send(HostOrder order)
    {
        if (!_isStopped)
        {
            _orders.Add(order);
        }
    }

    private void StopIfSpent()
    {
        if (_isRetired && _attempts.Values.All(attempt => attempt.IsStuck))
        {
            Stop();
        }
    }

    private void Run()
    {
        Failure? notStarted = null;
        try
        {
            using MessageSocket? socket = _child.Start(() => IsIdle);
            if (socket is not null)
            {
                new Thread(() => SendOrders(socket)) { IsBackground = true, Name = "DryadNet host orders" }.Start();
                while (socket.Receive<HostEvent>() is { } happened)
                {
                    Handle(happened);
                }
            }
        }
        catch (Exception exception)
        {
            notStarted = Failure.From(exception) with
            {
                Recurrence = Runtimes.Has(_runtime) ? Recurrence.Unknown : Recurrence.WorkerIsUnfit,
            };
            _child.Kill();
        }

        bool isDeliberate;
        lock (_gate)
        {
            isDeliberate = _isStopped;
            Stop();
        }

        Failure crash = _child.WaitForExit();
        lock (_gate)
        {
            foreach (HostedAttempt attempt in _attempts.Values)
            {
                AttemptReport report =
                    isDeliberate || attempt.IsInterrupted ? new(attempt.Id, AttemptOutcome.Canceled)
                    : notStarted is not null ? new(attempt.Id, AttemptOutcome.Failed) { Failure = notStarted }
                    : new(attempt.Id, _attempts.Count == 1 ? AttemptOutcome.CrashedAlone : AttemptOutcome.Crashed) { Failure = crash };

                // What an attempt printed dies with its host, unless all that the host printed is the attempt's.
                attempt.End(new AttemptExecuted(report with { Console = _attemptsEver == 1 ? _child.Printed.Read() : null }, null));
            }

            _attempts.Clear();
        }

        _exited.SetResult();
    }

    private void SendOrders(MessageSocket socket)
    {
        socket.Send<HostOrder>(
            new ConfigureHost(_child.ScratchDirectory, settings.Blobs.Folder, settings.Worker.SlotMemoryBytes, settings.Channels)
        );
        foreach (HostOrder order in _orders.GetConsumingEnumerable())
        {
            socket.Send(order);
        }

        socket.HangUp();
    }

    private void Handle(HostEvent happened)
    {
        lock (_gate)
        {
            _silentTicks = 0;
            if (happened is HostProgressed progressed)
            {
                Array.ForEach(progressed.Attempts, report => _attempts.GetValueOrDefault(report.Attempt)?.Progress = report.Progress);
            }
            else if (happened is PipeGrew grew)
            {
                _attempts.GetValueOrDefault(grew.Attempt)?.Pipe?.Add(grew.Stretch);
            }
            else if (happened is AttemptExecuted executed && _attempts.Remove(executed.Report.Attempt, out HostedAttempt? attempt))
            {
                attempt.End(executed);
                StopIfSpent();
            }
        }
    }
}
