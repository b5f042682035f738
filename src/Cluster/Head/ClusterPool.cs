using DryadNet.Coordination;
using DryadNet.Jobs;
using DryadNet.Protocol;
using DryadNet.Scheduling;

namespace DryadNet.Cluster;

/// <summary>
/// The cluster's workers, to whom it passes the scheduler's commands. A worker hears of a job or a peer just before it first needs
/// to. The loop calls in with its own lock held, so nothing here posts to the loop while holding this one.
/// </summary>
internal sealed class ClusterPool : IWorkerPool, IDisposable
{
    private const long SlotMemoryBytesWithoutWorkers = 256 << 20;

    private readonly Lock _gate = new();
    private readonly Dictionary<WorkerId, WorkerLink> _workers = [];
    private readonly Dictionary<int, (LearnJob Order, JobPlan Plan)> _jobs = [];
    private readonly HashSet<Guid> _contexts = [];
    private readonly HeadJournal _journal;

    public ClusterPool(HeadJournal journal, HeadState earlier)
    {
        _journal = journal;
        Roster = new Roster(earlier.Workers);
        Reassembled = earlier.HasData ? Roster.Settled : Task.CompletedTask;
        Loop = new EventLoop(this, isCluster: true, journal.IsKept ? journal : null);
    }

    /// <summary>Raised, outside any lock, when a worker joins, drains or leaves.</summary>
    public event Action? Changed;

    public EventLoop Loop { get; }

    /// <summary>Whether the cluster is being stopped, so that workers are expected to go.</summary>
    public bool IsClosing { get; set; }

    public LostWorkers Lost { get; } = new();

    /// <summary>Whether the head is stopping for another to take over, so that a connection's end means nothing.</summary>
    public bool IsHandingOver { get; set; }

    public Roster Roster { get; }

    /// <summary>Ends when every worker of the head that ran before has returned or was given up, or at once if they hold nothing.</summary>
    public Task Reassembled { get; }

    /// <inheritdoc cref="HeadJournal.NextNumber"/>
    public int NextNumber() => _journal.NextNumber();

    public WorkerLink[] Workers()
    {
        lock (_gate)
        {
            return [.. _workers.Values];
        }
    }

    public WorkerLink? Find(WorkerId worker)
    {
        lock (_gate)
        {
            return _workers.GetValueOrDefault(worker);
        }
    }

    public Capacity Capacity()
    {
        IEnumerable<WorkerArrived> returning = Reassembled.IsCompleted ? [] : Roster.Expected().Values;
        WorkerArrived[] usable =
        [
            .. returning.UnionBy(Workers().Where(worker => !worker.IsDraining).Select(worker => worker.Arrival), worker => worker.Peer),
        ];
        return new Capacity(
            Math.Max(usable.Sum(worker => worker.Slots), 1),
            usable.Length == 0 ? SlotMemoryBytesWithoutWorkers : usable.Min(worker => worker.SlotMemoryBytes),
            [.. usable.Select(worker => worker.Platform).Append(Platforms.Current).Distinct().Order(StringComparer.Ordinal)]
        );
    }

    public WorkerSummary[] Describe() =>
        [
            .. from status in Loop.Workers()
            let worker = Find(status.Info.Id)?.Arrival
            where worker is not null
            let state = status.IsDraining ? WorkerState.Draining
            : status.IsSetAside ? WorkerState.SetAside
            : WorkerState.Ready
            orderby worker.Name.Length, worker.Name
            select new WorkerSummary(
                worker.Name,
                state,
                worker.Slots,
                status.Running,
                status.Outputs,
                worker.MemoryBytes,
                worker.Rack,
                worker.Machine,
                worker.Pid,
                worker.Peer.Url
            ),
        ];

    /// <param name="worker">The worker.</param>
    /// <param name="held">What it has kept, if it returns after a restart of the head.</param>
    public void Add(WorkerLink worker, WorkerHoldings? held)
    {
        WorkerArrived arrival = worker.Arrival;
        _journal.AddWorker(new MemberRecord(worker.Id, arrival));
        lock (_gate)
        {
            _workers.Add(worker.Id, worker);
            if (held is not null)
            {
                Dictionary<WorkerId, WorkerArrived> expected = Roster.Expected();
                worker.Reconcile(
                    held,
                    _jobs.ContainsKey,
                    _contexts.Contains,
                    peer => _workers.ContainsKey(peer) || expected.ContainsKey(peer)
                );
            }
        }

        var info = new WorkerInfo(worker.Id, arrival.Name, arrival.Rack, arrival.Slots) { SlotMemoryBytes = arrival.SlotMemoryBytes };
        Loop.Post(held is null ? new WorkerJoined(info) : new WorkerReturned(info, held.Outputs, held.Running, held.Ended));
        Roster.Returned(worker.Id);
        Changed?.Invoke();
    }

    public void Drain(WorkerLink worker)
    {
        worker.IsDraining = true;
        Loop.Post(new WorkerDraining(worker.Id));
        Changed?.Invoke();
    }

    public void Remove(WorkerId worker)
    {
        // The scheduler hears first, so that it knows the cause when the worker's readers report their input lost.
        Loop.Post(new WorkerLost(worker));
        _journal.RemoveWorker(worker);
        lock (_gate)
        {
            _workers.Remove(worker);
            foreach (WorkerLink other in _workers.Values.Where(other => other.KnownPeers.Remove(worker)))
            {
                other.Orders.Send(new ForgetPeer(worker));
            }
        }

        Changed?.Invoke();
    }

    /// <summary>Must come before the loop hears of the job.</summary>
    public void AddJob(int number, SubmitRequest request)
    {
        lock (_gate)
        {
            _jobs.Add(number, (new LearnJob(number, request.Session, request.Package), request.Plan));
        }
    }

    public void AddContext(Guid context)
    {
        lock (_gate)
        {
            _contexts.Add(context);
        }
    }

    /// <summary>Stops the vertex hosts of a context whose jobs have all ended.</summary>
    public void ForgetContext(Guid context)
    {
        lock (_gate)
        {
            _contexts.Remove(context);
            Array.ForEach([.. _workers.Values], worker => worker.Orders.Send(new ForgetContext(context)));
        }
    }

    public void Start(StartAttempt command)
    {
        AttemptSpec spec = command.Spec;
        lock (_gate)
        {
            if (_workers.TryGetValue(command.Worker, out WorkerLink? worker))
            {
                (LearnJob job, JobPlan plan) = _jobs[spec.Id.Job];
                if (worker.KnownJobs.Add(job.Job))
                {
                    worker.Orders.Send(job);
                }

                foreach (OutputLocation input in spec.Inputs.SelectMany(input => input.Outputs))
                {
                    Introduce(worker, input.Worker);
                }

                worker.Orders.Send(new RunAttempt(spec, plan.Stages[spec.Stage.Value].Role == StageRole.Commit));
            }
        }
    }

    public void Cancel(CancelAttempt command) => Find(command.Worker)?.Orders.Send(new StopAttempt(command.Attempt));

    public void Free(FreeOutput command) => Find(command.Location.Worker)?.Orders.Send(new DeleteOutput(command.Location.Output));

    public void Copy(CopyOutput command)
    {
        lock (_gate)
        {
            if (_workers.TryGetValue(command.To, out WorkerLink? worker))
            {
                Introduce(worker, command.From.Worker);
                worker.Orders.Send(new FetchCopy(command.From, command.PartitionCount));
            }
        }
    }

    public void Release(ReleaseWorker command)
    {
        if (Find(command.Worker) is { } worker)
        {
            worker.IsDismissed = true;
            worker.Orders.Send(new Dismiss());
            worker.Orders.Close();
        }
    }

    public void Finish(FinishJob command)
    {
        lock (_gate)
        {
            _jobs.Remove(command.Job);
            foreach (WorkerLink worker in _workers.Values.Where(worker => worker.KnownJobs.Remove(command.Job)))
            {
                worker.Orders.Send(new ForgetJob(command.Job));
            }
        }
    }

    public void Dispose() => Loop.Dispose();

    private void Introduce(WorkerLink worker, WorkerId other)
    {
        if (other != worker.Id && _workers.TryGetValue(other, out WorkerLink? peer) && worker.KnownPeers.Add(other))
        {
            worker.Orders.Send(new MeetPeer(other, peer.Arrival.Peer));
        }
    }
}
