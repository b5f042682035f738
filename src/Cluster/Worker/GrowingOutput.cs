using DryadNet.Protocol;

namespace DryadNet.Cluster;

/// <summary>The output of an attempt that writes a pipe, as the stretches of bytes that its host has reported so far. Thread-safe.</summary>
internal sealed class GrowingOutput
{
    private readonly List<StoredChannel> _stretches = [];
    private TaskCompletionSource _changed = new(TaskCreationOptions.RunContinuationsAsynchronously);

    public void Add(StoredChannel stretch)
    {
        lock (_stretches)
        {
            _stretches.Add(stretch);
            _changed.TrySetResult();
            _changed = new(TaskCreationOptions.RunContinuationsAsynchronously);
        }
    }

    public void End()
    {
        lock (_stretches)
        {
            _changed.TrySetResult();
        }
    }

    /// <summary>The stretch at this index if it was written, and a task that ends with the next stretch or with the attempt.</summary>
    public (StoredChannel? Stretch, Task Changed) At(int index)
    {
        lock (_stretches)
        {
            return (_stretches.ElementAtOrDefault(index), _changed.Task);
        }
    }
}
