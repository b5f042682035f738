namespace DryadNet.Engine;

/// <summary>
/// The results that a context's enumerators are in the middle of. Each holds memory and spill files, and a program need not dispose
/// an enumerator, so the context closes those that are left. Thread-safe.
/// </summary>
internal sealed class OpenResults : IDisposable
{
    private readonly HashSet<IDisposable> _open = [];

    public Result<T> Open<T>(IEnumerable<List<T>> batches)
    {
        var result = new Result<T>(this, batches.GetEnumerator());
        lock (_open)
        {
            _open.Add(result);
        }

        return result;
    }

    public void Dispose()
    {
        IDisposable[] open;
        lock (_open)
        {
            open = [.. _open];
        }

        Array.ForEach(open, result => result.Dispose());
    }

    /// <summary>Any thread may dispose it. If its reader is busy with a batch, whose memory that would free, the reader does it after.</summary>
    public sealed class Result<T>(OpenResults owner, IEnumerator<List<T>> batches) : IDisposable
    {
        private bool _isReading;
        private bool _isDisposed;

        /// <summary>The next batch, or null after the last.</summary>
        /// <exception cref="OperationCanceledException">The context has been disposed.</exception>
        public List<T>? Next()
        {
            lock (batches)
            {
                _isReading = !_isDisposed ? true : throw new OperationCanceledException("The job was cancelled: its context was disposed.");
            }

            try
            {
                return batches.MoveNext() ? batches.Current : null;
            }
            finally
            {
                Note(ref _isReading, false);
            }
        }

        public void Dispose()
        {
            lock (owner._open)
            {
                owner._open.Remove(this);
            }

            Note(ref _isDisposed, true);
        }

        private void Note(ref bool flag, bool value)
        {
            lock (batches)
            {
                flag = value;
                if (_isDisposed && !_isReading)
                {
                    batches.Dispose();
                }
            }
        }
    }
}
