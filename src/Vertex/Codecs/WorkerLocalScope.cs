namespace DryadNet.Vertex;

/// <summary>
/// Keeps the values of the <see cref="WorkerLocal{T}"/>s that a context's jobs captured, and disposes them with the context.
/// </summary>
internal sealed class WorkerLocalScope : IDisposable
{
    private readonly List<WorkerLocalCell> _cells = [];
    private bool _isDisposed;

    /// <summary>Adopts the WorkerLocals that can be reached from a captured value.</summary>
    public void Track(object? capturedValue)
    {
        if (capturedValue is JobSurroundings surroundings)
        {
            surroundings.WorkerLocals.ToList().ForEach(Track);
        }
        else if (capturedValue != null)
        {
            _ = new ValueWalker(capturedValue, runsSequences: false, Adopt);
        }
    }

    public void Dispose()
    {
        WorkerLocalCell[] cells;
        lock (_cells)
        {
            _isDisposed = true;
            cells = [.. _cells];
            _cells.Clear();
        }

        // In the order found: a factory's own WorkerLocals come after it, and its value may still need theirs.
        List<Exception> errors = [];
        foreach (WorkerLocalCell cell in cells)
        {
            try
            {
                cell.Release();
            }
            catch (Exception error)
            {
                errors.Add(error);
            }
        }

        if (errors.Count > 0)
        {
            throw new AggregateException("Disposing the value of a WorkerLocal failed.", errors);
        }
    }

    private void Adopt(object found)
    {
        if (found is IWorkerLocal { Cell: var cell })
        {
            lock (_cells)
            {
                ObjectDisposedException.ThrowIf(_isDisposed, this);
                if (!_cells.Contains(cell))
                {
                    cell.Hold();
                    _cells.Add(cell);
                }
            }
        }
    }
}
