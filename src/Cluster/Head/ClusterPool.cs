using DryadNet.Coordination;
using DryadNet.Jobs;
using DryadNet.Protocol;
using DryadNet.Recording;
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

    public ClusterPool() => Loop = new EventLoop(this, isCluster: true);

    /// <summary>Raised, outside any lock, when a worker joins, drains or leaves.</summary>
    public event Action? Changed;

    public EventLoop Loop { get; }

    /// <summary>Whether the cluster is being stopped, so that workers are expected to go.</summary>
    public bool IsClosing { get; set; }

    public LostWorkers Lost { get; } = new();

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
        WorkerArrived[] usable = [.. Workers().Where(worker => !worker.IsDraining).Select(worker => worker.Arrival)];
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

    public void Add(WorkerLink worker)
    {
        lock (_gate)
        {
            _workers.Add(worker.Id, worker);
        }

        WorkerArrived arrival = worker.Arrival;
        Loop.Post(
            new WorkerJoined(
                new WorkerInfo(worker.Id, arrival.Name, arrival.Rack, arrival.Slots) { SlotMemoryBytes = arrival.SlotMemoryBytes }
            )
        );
        Changed?.Invoke();
    }

    public void Drain(WorkerLink worker)
    {
        worker.IsDraining = true;
        Loop.Post(new WorkerDraining(worker.Id));
        Changed?.Invoke();
    }

    public void Remove(WorkerLink worker)
    {
        // The scheduler hears first, so that it knows the cause when the worker's readers report their input lost.
        Loop.Post(new WorkerLost(worker.Id));
        lock (_gate)
        {
            _workers.Remove(worker.Id);
            foreach (WorkerLink other in _workers.Values.Where(other => other.KnownPeers.Remove(worker.Id)))
            {
                other.Orders.Send(new ForgetPeer(worker.Id));
            }
        }

        Changed?.Invoke();
    }

    public JobHandle Submit(Guid context, JobPlan plan, JobPackage package, LogWriter? log, Action<LogRecord> observe)
    {
        int number = Loop.NewJobNumber();
        lock (_gate)
        {
            _jobs.Add(number, (new LearnJob(number, context, package), plan));
        }

        JobHandle job = Loop.Submit(
            new JobSubmitted(number, package.Id, plan) { Record = log is null ? observe : observe + log.Add },
            holdsFailed: log is not null && package.Code is not null
        );
        log?.Status = () => job.Status;
        return job;
    }

    /// <summary>Stops the vertex hosts of a context whose jobs have all ended.</summary>
    public void Forget(Guid context) => Array.ForEach(Workers(), worker => worker.Orders.Send(new ForgetContext(context)));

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
