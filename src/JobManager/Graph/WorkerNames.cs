namespace DryadNet.Scheduling.Model;

/// <summary>The workers that alone may run a vertex, because its splits lie on their own disks. The names are sorted.</summary>
internal sealed record WorkerNames(string[] Names)
{
    /// <summary>Those that may read both of two inputs. Null stands for every worker.</summary>
    public static WorkerNames? Both(WorkerNames? one, WorkerNames? other) =>
        one is null || other is null ? one ?? other : new WorkerNames([.. one.Names.Intersect(other.Names)]);

    public bool Include(Worker worker) => Array.IndexOf(Names, worker.Info.Name) >= 0;

    public bool Equals(WorkerNames? other) => other is not null && Names.SequenceEqual(other.Names);

    public override int GetHashCode() => Names.Aggregate(0, HashCode.Combine);
}
