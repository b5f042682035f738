using DryadNet.Jobs;

namespace DryadNet.Scheduling.Model;

internal sealed class Worker
{
    public Worker(WorkerInfo info)
    {
        Info = info;
        FreeNode = new LinkedListNode<Worker>(this);
    }

    public WorkerInfo Info { get; }

    public WorkerId Id => Info.Id;

    /// <summary>The attempts that hold its slots, including those that were told to stop.</summary>
    public HashSet<Attempt> Running { get; } = [];

    /// <summary>How many of its slots are held by attempts of an earlier head that the journal does not know.</summary>
    public int Strays { get; set; }

    public HashSet<Output> Outputs { get; } = [];

    /// <summary>Its place in <see cref="WorkerTable.Free"/>.</summary>
    public LinkedListNode<Worker> FreeNode { get; }

    public bool IsDraining { get; set; }

    public bool IsGone { get; set; }

    public bool HasFreeSlot => !IsDraining && !IsGone && Running.Count + Strays < Info.Slots;

    /// <summary>Vertices that failed here and succeeded elsewhere, since its last success.</summary>
    public int Strikes { get; set; }

    public TimeSpan? SetAsideUntil { get; set; }

    /// <summary>How many times as long as the median worker it took, in the last stage that could tell.</summary>
    public double Slowness { get; set; } = 1;

    /// <summary>Whether it gets an attempt only when no other worker has a free slot.</summary>
    public bool IsSlow => Slowness > 2;

    public bool IsSetAside(TimeSpan now) => SetAsideUntil > now;
}
