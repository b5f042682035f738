namespace DryadNet;

/// <summary>Something costly or unshippable that lambdas capture: made once in each process, disposed with the context.</summary>
/// <typeparam name="T">What is made. All threads of a process share it, so it must be safe to use from several at once.</typeparam>
public sealed class WorkerLocal<T> : IWorkerLocal
{
    private readonly Guid _id = Guid.NewGuid();
    private readonly Func<T> _create;

    [NonSerialized]
    private WorkerLocalCell? _cell;

    /// <summary>Describes how to make the value. The function travels to the workers; the value never does.</summary>
    public WorkerLocal(Func<T> create)
    {
        ArgumentNullException.ThrowIfNull(create);
        _create = create;
    }

    /// <summary>The value of this process, made on first use. If making it throws, the next use tries again.</summary>
    public T Value => Cell.Get(_create);

    WorkerLocalCell IWorkerLocal.Cell => Cell;

    private WorkerLocalCell Cell => _cell ??= WorkerLocalCell.For(_id);
}

/// <summary>A <see cref="WorkerLocal{T}"/> of any type.</summary>
internal interface IWorkerLocal
{
    WorkerLocalCell Cell { get; }
}
