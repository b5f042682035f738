using DryadNet.Jobs;

namespace DryadNet.Scheduling.Model;

/// <summary>The workers and their slots.</summary>
internal sealed class WorkerTable
{
    private readonly Dictionary<int, Worker> _workers = [];
    private HashSet<int>? _departed;
    private Dictionary<AttemptId, Worker>? _strays;

    public IEnumerable<Worker> All => _workers.Values;

    /// <summary>The workers that take new attempts.</summary>
    public List<Worker> Usable { get; } = [];

    public List<Worker> Draining { get; } = [];

    /// <summary>The usable workers with a free slot. One that takes an attempt goes to the back, which spreads the work.</summary>
    public LinkedList<Worker> Free { get; } = new();

    /// <summary>The slots of the usable workers.</summary>
    public int Slots { get; private set; }

    public int RunningAttempts { get; private set; }

    public Worker? Find(WorkerId id) => _workers.GetValueOrDefault(id.Value);

    /// <summary>False if the id was seen before.</summary>
    public bool Add(WorkerInfo info)
    {
        var worker = new Worker(info);
        if (_departed?.Contains(info.Id.Value) == true || !_workers.TryAdd(info.Id.Value, worker))
        {
            return false;
        }

        Usable.Add(worker);
        Slots += info.Slots;
        Refresh(worker);
        return true;
    }

    public void Drain(Worker worker)
    {
        worker.IsDraining = true;
        Draining.Add(worker);
        Retire(worker);
    }

    public void Remove(Worker worker)
    {
        worker.IsGone = true;
        _workers.Remove(worker.Id.Value);
        (_departed ??= []).Add(worker.Id.Value);
        Draining.Remove(worker);
        Retire(worker);
        if (worker.Strays > 0)
        {
            _strays!.Where(stray => stray.Value == worker).ToList().ForEach(stray => RemoveStray(stray.Key));
        }
    }

    /// <summary>Notes an attempt that a returning worker runs and the journal does not know. It holds a slot until it ends.</summary>
    public void AddStray(Worker worker, AttemptId attempt)
    {
        (_strays ??= []).Add(attempt, worker);
        worker.Strays++;
        RunningAttempts++;
        Refresh(worker);
    }

    /// <summary>The worker of the attempt, or null if it is no stray.</summary>
    public Worker? RemoveStray(AttemptId attempt)
    {
        if (_strays is null || !_strays.Remove(attempt, out Worker? worker))
        {
            return null;
        }

        worker.Strays--;
        RunningAttempts--;
        Refresh(worker);
        return worker;
    }

    /// <summary>Such an attempt may still stage files, so the job's cleanup waits for it.</summary>
    public bool HasStrayOf(int job) => _strays is { Count: > 0 } && _strays.Keys.Any(attempt => attempt.Job == job);

    public void Occupy(Attempt attempt)
    {
        Worker worker = attempt.Worker;
        worker.Running.Add(attempt);
        RunningAttempts++;
        if (worker.FreeNode.List is not null)
        {
            Free.Remove(worker.FreeNode);
        }

        Refresh(worker);
    }

    public void Vacate(Attempt attempt)
    {
        attempt.Worker.Running.Remove(attempt);
        RunningAttempts--;
        Refresh(attempt.Worker);
    }

    /// <summary>Puts the fastest first, so that the slots that a stage leaves over are those of the slowest.</summary>
    public void SortFreeBySpeed()
    {
        foreach (Worker worker in Free.OrderBy(worker => worker.Slowness).ToList())
        {
            Free.Remove(worker.FreeNode);
            Free.AddLast(worker.FreeNode);
        }
    }

    /// <summary>Whether a draining worker runs nothing, is the source of no copy, and is read by no attempt.</summary>
    public bool HasHandedOver(Worker worker)
    {
        if (worker.Running.Count + worker.Strays > 0 || worker.Outputs.Any(output => output.IsCopying))
        {
            return false;
        }

        IEnumerable<OutputLocation[]> read = All.SelectMany(w => w.Running).SelectMany(a => a.Spec.Inputs).Select(input => input.Outputs);
        return worker.Outputs.Count == 0
            || !read.Distinct().Any(locations => Array.Exists(locations, location => location.Worker == worker.Id));
    }

    private void Retire(Worker worker)
    {
        if (Usable.Remove(worker))
        {
            Slots -= worker.Info.Slots;
        }

        Refresh(worker);
    }

    private void Refresh(Worker worker)
    {
        bool listed = worker.FreeNode.List is not null;
        if (worker.HasFreeSlot && !listed)
        {
            Free.AddLast(worker.FreeNode);
        }
        else if (!worker.HasFreeSlot && listed)
        {
            Free.Remove(worker.FreeNode);
        }
    }
}
