using System.Numerics;
using System.Runtime.InteropServices;

namespace DryadNet.Vertex;

/// <summary>
/// The values of a frame in sorted order, as a list of short sorted blocks. A cursor stays at the block of the latest percentile, which
/// is at most a step away from the next one.
/// </summary>
internal sealed class RollingPercentile<TKey>(bool slides) : RollingValues<TKey>(slides)
    where TKey : struct, INumber<TKey>
{
    private const int LargestBlock = 512;

    /// <summary>None is empty.</summary>
    private readonly List<List<TKey>> _blocks = [];
    private int _count;
    private int _cursor;
    private int _beforeCursor;

    public Neighbours<TKey>? At(double fraction)
    {
        var place = PercentilePlace.Of(_count, fraction);
        return _count == 0 ? null : new Neighbours<TKey>(KeyAt((int)place.Index), KeyAt((int)place.Next), place.Weight);
    }

    protected override void Add(TKey value)
    {
        if (_count++ == 0)
        {
            _blocks.Add([value]);
            return;
        }

        int number = BlockOf(value);
        List<TKey> block = _blocks[number];
        int found = CollectionsMarshal.AsSpan(block).BinarySearch(value);
        block.Insert(found < 0 ? ~found : found, value);
        _beforeCursor += number < _cursor ? 1 : 0;
        if (block.Count == LargestBlock)
        {
            _blocks.Insert(number + 1, block[(LargestBlock / 2)..]);
            block.RemoveRange(LargestBlock / 2, LargestBlock / 2);
            _cursor += number < _cursor ? 1 : 0;
        }
    }

    protected override void Remove(TKey value)
    {
        int number = BlockOf(value);
        List<TKey> block = _blocks[number];
        block.RemoveAt(CollectionsMarshal.AsSpan(block).BinarySearch(value));
        _count--;
        _beforeCursor -= number < _cursor ? 1 : 0;
        if (block.Count == 0)
        {
            _blocks.RemoveAt(number);
            _cursor -= number < _cursor ? 1 : 0;
        }
    }

    protected override void Clear()
    {
        _blocks.Clear();
        (_count, _cursor, _beforeCursor) = (0, 0, 0);
    }

    /// <summary>The first block that ends at or above the value, or else the last.</summary>
    private int BlockOf(TKey value)
    {
        int low = 0;
        for (int high = _blocks.Count - 1; low < high;)
        {
            int middle = (low + high) / 2;
            (low, high) = _blocks[middle][^1] < value ? (middle + 1, high) : (low, middle);
        }

        return low;
    }

    private TKey KeyAt(int index)
    {
        while (index < _beforeCursor)
        {
            _beforeCursor -= _blocks[--_cursor].Count;
        }

        while (index >= _beforeCursor + _blocks[_cursor].Count)
        {
            _beforeCursor += _blocks[_cursor++].Count;
        }

        return _blocks[_cursor][index - _beforeCursor];
    }
}
