using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>
/// Aggregates a frame whose ends only move forward, in constant time for each row on average. The frame has an older and a newer part. The
/// newer has one state, to which rows are added. The older has a state for each of its suffixes, so rows leave it for free; when it runs
/// out, the whole frame becomes the older part. Nothing is ever subtracted, so a sum does not drift and Min works like any other.
/// </summary>
internal sealed class SlidingFrame<TRow, TStates, TFold>(StageProgram program, TFold fold) : IDisposable
    where TRow : struct, IRow<TRow>
    where TStates : struct, IRow<TStates>
    where TFold : struct, IFrameFold<TRow, TStates>
{
    /// <summary>From the shortest suffix to the longest.</summary>
    private readonly RowQueue<TStates> _suffixes = new(program);
    private TFold _fold = fold;
    private TStates _newer;

    /// <summary>The suffix that starts with a row is at this index less the row's.</summary>
    private long _mirror;
    private long _middle;
    private long _end;

    /// <summary>For a frame by time, where it started last.</summary>
    public long Start { get; set; }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public TStates Over(RowQueue<TRow> rows, long start, long end)
    {
        if (start >= end)
        {
            return default;
        }

        if (start > _middle)
        {
            Flip(rows, start, end);
        }

        for (; _end < end; _end++)
        {
            _fold.Add(ref _newer, in rows[_end]);
            rows.Settle();
        }

        if (start == _middle)
        {
            return _newer;
        }

        _suffixes.Settle();
        TStates states = _suffixes[_mirror - start];
        _fold.Merge(ref states, in _newer);
        return states;
    }

    public void Dispose() => _suffixes.Dispose();

    [MethodImpl(MethodImplOptions.NoInlining)]
    private void Flip(RowQueue<TRow> rows, long start, long end)
    {
        while (_suffixes.NextStart <= _suffixes.End)
        {
            _suffixes.DropChunk();
        }

        (_mirror, _middle, _end, _newer) = (_suffixes.End + end - 1, end, end, default);
        TStates later = default;
        for (long index = end - 1; index >= start; index--)
        {
            TStates suffix = default;
            _fold.Add(ref suffix, in rows[index]);
            _fold.Merge(ref suffix, in later);
            _suffixes.Add(in suffix);
            later = suffix;
            rows.Settle();
        }
    }
}
