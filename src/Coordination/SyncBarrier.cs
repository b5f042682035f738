namespace DryadNet.Coordination;

/// <summary>Holds back actions, in order, while a sync of the journal that came before them is under way. Used under the loop's lock.</summary>
/// <param name="onSynced">Called on another thread when a sync ends, to have <see cref="Release"/> called.</param>
internal sealed class SyncBarrier(Action onSynced)
{
    // Made at the first sync, so that a local context never compiles it.
    private Queue<(Task Sync, Action Action)>? _held;
    private Task _latest = Task.CompletedTask;

    public void WaitFor(Task sync)
    {
        if (!sync.IsCompletedSuccessfully)
        {
            _latest = sync;
            (_held ??= new()).Enqueue((sync, static () => { }));
            sync.ContinueWith(_ => onSynced(), CancellationToken.None, TaskContinuationOptions.None, TaskScheduler.Default);
        }
    }

    public void Run(Action action)
    {
        if (_held is { Count: > 0 })
        {
            _held.Enqueue((_latest, action));
        }
        else
        {
            action();
        }
    }

    /// <summary>Runs the actions whose syncs have ended. If one of those failed, it stops there and returns the cause.</summary>
    public Exception? Release()
    {
        while (_held is { Count: > 0 } && _held.Peek() is { Sync.IsCompleted: true } next)
        {
            if (!next.Sync.IsCompletedSuccessfully)
            {
                return next.Sync.Exception?.InnerException ?? new OperationCanceledException();
            }

            _held.Dequeue();
            next.Action();
        }

        return null;
    }
}
