namespace DryadNet.Execution;

/// <summary>
/// The threads that run attempts. They are not the thread pool's, which the user's code may block. There are as many as there is
/// work at once, which the scheduler bounds, and one that stays idle ends.
/// </summary>
internal sealed class SlotThreads : IDisposable
{
    private static readonly TimeSpan IdleTime = TimeSpan.FromSeconds(20);
    private static readonly AsyncLocal<SlotThreads?> Owner = new();

    private readonly object _gate = new();
    private readonly Queue<IWork> _queue = new();
    private int _waiting;

    // Threads that will look at the queue without being woken.
    private int _coming;
    private bool _disposed;

    public interface IWork
    {
        /// <summary>It must not throw, and neither must <see cref="Report"/>.</summary>
        void Run();

        /// <summary>Tells of the end. It is quick, and work that it adds is taken by the same thread.</summary>
        void Report();
    }

    /// <summary>Whether the caller is an attempt's code, or a task that such code started.</summary>
    public bool IsCaller => Owner.Value == this;

    /// <summary>If it needs a thread and none can be started, it throws and does not take the work.</summary>
    public void Add(IWork work)
    {
        lock (_gate)
        {
            if (_queue.Count >= _coming + _waiting)
            {
                new Thread(Serve, AttemptRunner.StackBytes) { IsBackground = true, Name = "DryadNet slot" }.UnsafeStart();
                _coming++;
            }
            else if (_queue.Count >= _coming)
            {
                Monitor.Pulse(_gate);
            }

            _queue.Enqueue(work);
        }
    }

    public void Dispose()
    {
        lock (_gate)
        {
            _disposed = true;
            Monitor.PulseAll(_gate);
        }
    }

    private void Serve()
    {
        Owner.Value = this;
        while (RunNext()) { }
    }

    // A method of its own, so that an idle thread keeps nothing of its last job alive.
    private bool RunNext()
    {
        IWork? work;
        lock (_gate)
        {
            _coming--;
            for (bool woken = true; !_queue.TryDequeue(out work);)
            {
                if (_disposed || !woken)
                {
                    return false;
                }

                _waiting++;
                woken = Monitor.Wait(_gate, IdleTime);
                _waiting--;
            }
        }

        work.Run();
        lock (_gate)
        {
            _coming++;
        }

        work.Report();
        return true;
    }
}
