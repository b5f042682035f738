namespace DryadNet.Vertex;

/// <summary>A statistic of a frame, which is kept up to date as the frame moves forward.</summary>
/// <param name="slides">Whether values ever leave.</param>
internal abstract class RollingValues<TValue>(bool slides)
    where TValue : struct
{
    private readonly Queue<(int Index, TValue Value)> _values = [];
    private int _start;
    private int _end;

    protected bool Slides => slides;

    public void MoveTo<T>(GroupSlice<T> frame, Func<T, TValue?> valueOf)
    {
        // A frame whose size depends on its row may also move back.
        (int start, int end) = (frame.Start, frame.Start + frame.Count);
        if (start < _start || end < _end)
        {
            _values.Clear();
            Clear();
            _end = 0;
        }

        for (_start = start; _values.TryPeek(out (int Index, TValue Value) oldest) && oldest.Index < start; _values.Dequeue())
        {
            Remove(oldest.Value);
        }

        for (_end = Math.Max(_end, start); _end < end; _end++)
        {
            if (valueOf(frame.Group[_end]) is { } value)
            {
                Add(value);
                if (slides)
                {
                    _values.Enqueue((_end, value));
                }
            }
        }
    }

    protected abstract void Add(TValue value);

    protected abstract void Remove(TValue value);

    protected abstract void Clear();
}
