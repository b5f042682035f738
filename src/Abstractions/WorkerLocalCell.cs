using System.Runtime.CompilerServices;

namespace DryadNet;

/// <summary>Holds the value that all copies of one <see cref="WorkerLocal{T}"/> in this process share.</summary>
internal sealed class WorkerLocalCell
{
    // Weak, so that a value which no context holds goes when its WorkerLocal does.
    private static readonly Dictionary<Guid, WeakReference<WorkerLocalCell>> Cells = [];
    private static int _sweepAt = 64;

    private readonly Lock _lock = new();
    private volatile IStrongBox? _value;
    private int _holders;

    public static WorkerLocalCell For(Guid id)
    {
        lock (Cells)
        {
            if (Cells.TryGetValue(id, out WeakReference<WorkerLocalCell>? known) && known.TryGetTarget(out WorkerLocalCell? cell))
            {
                return cell;
            }

            if (Cells.Count >= _sweepAt)
            {
                Cells.Where(entry => !entry.Value.TryGetTarget(out _)).ToList().ForEach(entry => Cells.Remove(entry.Key));
                _sweepAt = 64 + (2 * Cells.Count);
            }

            cell = new WorkerLocalCell();
            Cells[id] = new WeakReference<WorkerLocalCell>(cell);
            return cell;
        }
    }

    public T Get<T>(Func<T> create)
    {
        if (_value is StrongBox<T> ready)
        {
            return ready.Value!;
        }

        lock (_lock)
        {
            return ((StrongBox<T>)(_value ??= new StrongBox<T>(create()))).Value!;
        }
    }

    public void Hold() => Interlocked.Increment(ref _holders);

    /// <summary>Disposes the value once the last holder has let go. A later use makes a new one.</summary>
    public void Release()
    {
        object? value;
        lock (_lock)
        {
            if (Interlocked.Decrement(ref _holders) > 0)
            {
                return;
            }

            (value, _value) = (_value?.Value, null);
        }

        if (value is IDisposable disposable)
        {
            disposable.Dispose();
        }
        else if (value is IAsyncDisposable asynchronous)
        {
            asynchronous.DisposeAsync().AsTask().GetAwaiter().GetResult();
        }
    }
}
