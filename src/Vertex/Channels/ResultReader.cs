namespace DryadNet.Vertex;

/// <summary>Makes the user's elements from the rows of a result, on the client. Generated code derives from <see cref="ResultReader{TRow, T}"/>.</summary>
internal abstract class ResultReader<T>
{
    private IReadOnlyList<object?> _captures = [];

    /// <summary>The elements in batches. The list is the same each time, and borrows nothing from the job.</summary>
    public IEnumerable<List<T>> Read(IEnumerable<RowSegment> segments, IReadOnlyList<object?> captures)
    {
        _captures = captures;
        Start();
        return Read(segments);
    }

    protected TValue Capture<TValue>(int slot) => (TValue)_captures[slot]!;

    protected abstract void Start();

    protected abstract IEnumerable<List<T>> Read(IEnumerable<RowSegment> segments);
}

internal abstract class ResultReader<TRow, T> : ResultReader<T>
    where TRow : struct, IRow<TRow>
{
    protected abstract T Make(in TRow row);

    // A batch is copied out before the user sees any of it, since the job may end, and free its pages, while the user's loop runs.
    protected sealed override IEnumerable<List<T>> Read(IEnumerable<RowSegment> segments)
    {
        using var reader = new RowReader<TRow>(segments);
        var elements = new List<T>();
        while (reader.Next())
        {
            elements.Clear();
            foreach (ref readonly TRow row in reader.Batch)
            {
                elements.Add(Make(in row));
            }

            yield return elements;
        }
    }
}
