using DryadNet.Jobs;
using DryadNet.Scheduling.Model;

namespace DryadNet.Scheduling;

/// <summary>
/// The job managers of one pool of workers, and the slots and datasets that they share. A deterministic state machine: it has no
/// clock, thread or I/O, so the same events give the same commands in a process, in a cluster's head and in the simulator.
/// </summary>
internal sealed class Scheduler(SchedulerOptions options)
{
    private readonly ClusterState _cluster = new(options);
    private readonly Dictionary<int, JobManager> _jobs = [];
    private readonly List<JobManager> _hungry = [];

    /// <summary>Whether it remembers no job, attempt, output or dataset.</summary>
    public bool IsEmpty =>
        _jobs.Count == 0 && _cluster.Datasets.Count == 0 && _cluster.Outputs.IsEmpty && _cluster.Workers.RunningAttempts == 0;

    /// <summary>Takes an event and the time since any fixed moment, and returns what must be done, in order.</summary>
    public IReadOnlyList<Command> Handle(SchedulerEvent happened, TimeSpan now)
    {
        _cluster.Now = now;
        Apply(happened);
        if (_cluster.Recovery is not null)
        {
            return _cluster.TakeCommands();
        }

        do
        {
            _cluster.Outputs.StartCopies();
            AdvanceTouchedJobs();
            FillSlots();
            if (options.HasSpareSlots)
            {
                while (_cluster.Workers.Free.Count == 0 && SpareSlots.TryStart(_cluster, _jobs.Values)) { }
            }
            else
            {
                TakeSlotsFromGangs();
            }
        } while (_cluster.Touched.Count > 0);

        foreach (JobManager job in _jobs.Values)
        {
            job.Gangs.Form();
        }

        if (happened is Ticked && (_cluster.Workers.Free.Count > 0 || _jobs.Values.Any(job => job.Gangs.AnyOpen)))
        {
            OfferIdleSlots();
        }

        return _cluster.TakeCommands();
    }

    public JobStatus? StatusOf(int job, TimeSpan now) => _jobs.GetValueOrDefault(job)?.Status(now);

    public IReadOnlyList<WorkerStatus> Workers() =>
        [
            .. _cluster.Workers.All.Select(w => new WorkerStatus(
                w.Info,
                w.Running.Count,
                w.Outputs.Count,
                w.IsDraining,
                w.IsSetAside(_cluster.Now)
            )),
        ];

    private void Apply(SchedulerEvent happened)
    {
        switch (happened)
        {
            case AttemptEnded ended when _cluster.Workers.RemoveStray(ended.Report.Attempt) is { } worker:
                _cluster.Emit(new FreeOutput(new OutputLocation(ended.Report.Attempt.Output, worker.Id)));
                TouchAllJobs();
                break;
            case AttemptEnded ended:
                _jobs.GetValueOrDefault(ended.Report.Attempt.Job)?.OnEnded(ended.Report);
                break;
            case AttemptProgressed progressed:
                _jobs.GetValueOrDefault(progressed.Attempt.Job)?.OnProgress(progressed.Attempt, progressed.Progress);
                break;
            case AttemptWaited waited when _jobs.GetValueOrDefault(waited.Attempt.Job)?.Attempts is { } attempts:
                attempts.SetWaiting(attempts.Find(waited.Attempt), waited.IsWaiting);
                break;
            case JobSubmitted submitted when !_jobs.ContainsKey(submitted.Job):
                _jobs.Add(submitted.Job, new JobManager(submitted, _cluster));
                break;
            case JobAborted aborted:
                _jobs.GetValueOrDefault(aborted.Job)?.Abort(aborted.Error);
                break;
            case ResultRequested requested:
                _jobs.GetValueOrDefault(requested.Job)?.OnResultRequested(requested.Index, requested.IsUntouched);
                break;
            case DatasetUploaded uploaded:
                _cluster.Datasets.Upload(uploaded.Dataset, uploaded.Parts);
                break;
            case DatasetReleased released:
                _cluster.Datasets.Release(released.Dataset);
                break;
            case WorkerJoined joined when _cluster.Workers.Add(joined.Worker):
                OnWorkerAdded();
                break;
            default:
                ApplyClusterEvent(happened);
                break;
        }
    }

    private void ApplyClusterEvent(SchedulerEvent happened)
    {
        switch (happened)
        {
            case Ticked when _cluster.Recovery is null:
                Tick();
                break;
            case WorkerLost lost when _cluster.Workers.Find(lost.Worker) is { } worker:
                Remove(worker);
                break;
            case WorkerDraining draining when _cluster.Workers.Find(draining.Worker) is { IsDraining: false } worker:
                _cluster.Workers.Drain(worker);
                _cluster.Outputs.HandOver(worker);
                TouchAllJobs();
                break;
            case OutputLost lost:
                _cluster.Outputs.ReportLost(lost.Location, lost.Reason);
                break;
            case CopyEnded copy:
                _cluster.Outputs.OnCopyEnded(copy);
                break;
            case HeadRestarted restart:
                _cluster.Recovery = new Recovery(_cluster);
                _cluster.Recovery.Restore(restart).ForEach(job => _jobs.Add(job.Number, job));
                break;
            case WorkerReturned returned when _cluster.Workers.Add(returned.Worker):
                ReturningWorker.Admit(_cluster, _cluster.Workers.Find(returned.Worker.Id)!, returned);
                OnWorkerAdded();
                break;
            case RecoveryEnded when _cluster.Recovery is { } recovery:
                EndRecovery(recovery);
                break;
        }
    }

    private void OnWorkerAdded()
    {
        if (_cluster.Recovery is null)
        {
            _cluster.Outputs.ReviewCopies();
            TouchAllJobs();
        }
    }

    private void EndRecovery(Recovery recovery)
    {
        Remove(recovery.Absent);
        _cluster.Recovery = null;
        foreach (JobManager job in _jobs.Values)
        {
            job.OnRecovered();
        }
    }

    private void Tick()
    {
        foreach (Worker worker in _cluster.Workers.Draining.Where(_cluster.Workers.HasHandedOver).ToList())
        {
            // The copies that it handed over are worth nothing to the next head unless the journal has their outputs.
            _cluster.Journal(new SyncJournal());
            _cluster.Emit(new ReleaseWorker(worker.Id));
            Remove(worker);
        }

        foreach (JobManager job in _jobs.Values)
        {
            job.OnTick();
        }
    }

    private void Remove(Worker worker)
    {
        _cluster.Workers.Remove(worker);
        foreach (Attempt attempt in worker.Running.ToList())
        {
            attempt.Vertex.Stage.Job.OnWorkerLost(attempt);
        }

        _cluster.Outputs.Forget(worker);
        TouchAllJobs();
    }

    private void TouchAllJobs()
    {
        foreach (JobManager job in _jobs.Values)
        {
            job.Touch();
        }
    }

    private void AdvanceTouchedJobs()
    {
        while (_cluster.Touched.TryDequeue(out JobManager? job))
        {
            if (job.Advance() is { } end)
            {
                _jobs.Remove(job.Number);
                job.Chronicle?.OnEnded(end);
                _cluster.Emit(new FinishJob(job.Number, end));
            }
        }
    }

    private void TakeSlotsFromGangs()
    {
        foreach (JobManager job in _jobs.Values)
        {
            if (job.Gangs.AnyOpen && _cluster.Workers.Free.Count == 0 && _cluster.Touched.Count == 0)
            {
                YieldToOthers(job);
            }
        }
    }

    private void YieldToOthers(JobManager job) =>
        job.Gangs.Yield(worker => _jobs.Values.Any(other => other != job && other.Slots.WaitsForOneOn(worker)));

    private void OfferIdleSlots()
    {
        int copies = _jobs.Values.Sum(job => job.Attempts.All.Count(attempt => attempt.Vertex.Copy == attempt));
        foreach (JobManager job in _jobs.Values)
        {
            copies = job.Speculator?.Offer(copies) ?? copies;
        }
    }

    /// <summary>Gives each free slot to the job that has the fewest and can use it; the older job wins a tie.</summary>
    private void FillSlots()
    {
        foreach (JobManager job in _jobs.Values)
        {
            if (job.HasQueuedVertices && job.Slots.HasOne)
            {
                _hungry.Add(job);
            }
        }

        while (_hungry.Count > 0)
        {
            JobManager neediest = _hungry[0];
            foreach (JobManager job in _hungry)
            {
                if (
                    job.Attempts.Count < neediest.Attempts.Count
                    || (job.Attempts.Count == neediest.Attempts.Count && job.Number < neediest.Number)
                )
                {
                    neediest = job;
                }
            }

            if (!neediest.Slots.HasOne || !neediest.TryStartAttempt())
            {
                _hungry.Remove(neediest);
            }
        }
    }
}
