using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace DryadNet.Vertex;

/// <summary>The state of an approximate percentile, over the <see cref="Percentiles.Key"/>s of the values.</summary>
internal struct QuantileState
{
    private QuantileSketch? _sketch;

    public void Add(long key) => (_sketch ??= new QuantileSketch(0)).Add(key);

    /// <summary>For a part of the values, which has to know its place among all of them.</summary>
    public void Add(long key, long index) => (_sketch ??= new QuantileSketch(index)).Add(key);

    public void Merge(QuantileState other)
    {
        if (other._sketch is { } later)
        {
            (_sketch ??= new QuantileSketch(later.First)).Append(later);
        }
    }

    public readonly Neighbours<long>? At(double fraction)
    {
        Percentiles.Checked(fraction);
        return _sketch?.At(fraction);
    }
}

/// <summary>
/// The sketch of Munro and Paterson. Values are cut into blocks by their index, and each block is sorted. Two neighbouring blocks are
/// merged into one that keeps every other value, at twice the weight, and so on up a binary tree. A level of that tree moves a rank by at
/// most 1/4096 of the count, so 2^51 values stay within 1%.
/// <para>The tree depends only on the indexes, so the sketches of consecutive parts add up to exactly the sketch of the whole.</para>
/// </summary>
/// <param name="first">The index of its first value.</param>
internal sealed class QuantileSketch(long first)
{
    private const int BlockValues = 2048;

    /// <summary>The values before the first whole block, and those after the last.</summary>
    private readonly List<long> _head = [];
    private readonly List<long> _tail = [];
    private readonly List<Block> _blocks = [];

    /// <summary>All values in order, each with the weight of those up to it. A race only computes it twice.</summary>
    private Summary? _summary;

    public long First => first;

    public long Count { get; private set; }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Add(long key)
    {
        (_summary, Count) = (null, Count + 1);
        _tail.Add(key);
        if ((first + Count) % BlockValues == 0)
        {
            EndBlock();
        }
    }

    public void Append(QuantileSketch later)
    {
        later._head.ForEach(Add);
        foreach (Block block in later._blocks)
        {
            Count += block.Span;
            Push(block);
        }

        later._tail.ForEach(Add);
    }

    public Neighbours<long> At(double fraction)
    {
        Summary summary = _summary ??= Summarize();
        var place = PercentilePlace.Of(Count, fraction);
        long KeyAt(long index) => summary.Keys[Array.BinarySearch(summary.Ends, index + 1) is var found && found < 0 ? ~found : found];
        return new Neighbours<long>(KeyAt(place.Index), KeyAt(place.Next), place.Weight);
    }

    private static long[] Sorted(ReadOnlySpan<long> keys)
    {
        Span<SortEntry> entries = stackalloc SortEntry[2 * BlockValues];
        for (int i = 0; i < BlockValues; i++)
        {
            entries[i].Prefix = (ulong)(keys[i] ^ long.MinValue);
        }

        PrefixSort.Sort(entries[..BlockValues], entries[BlockValues..]);
        long[] sorted = new long[BlockValues];
        for (int i = 0; i < BlockValues; i++)
        {
            sorted[i] = (long)entries[i].Prefix ^ long.MinValue;
        }

        return sorted;
    }

    private static Block Halve(Block left, Block right)
    {
        // Keeping now the odd places and now the even ones lets the errors cancel.
        int skipped = (int)(StableHash.Of((ulong)(left.Start + left.Span)) & 1);
        long[] kept = new long[BlockValues];
        for (int i = 0, a = 0, b = 0; i < 2 * BlockValues; i++)
        {
            long key = b == BlockValues || (a < BlockValues && left.Keys[a] <= right.Keys[b]) ? left.Keys[a++] : right.Keys[b++];
            if ((i & 1) != skipped)
            {
                kept[i / 2] = key;
            }
        }

        return new Block(left.Start, 2 * left.Span, kept);
    }

    private void EndBlock()
    {
        if (_tail.Count == BlockValues)
        {
            Push(new Block(first + Count - BlockValues, BlockValues, Sorted(CollectionsMarshal.AsSpan(_tail))));
        }
        else
        {
            _head.AddRange(_tail);
        }

        _tail.Clear();
    }

    private void Push(Block block)
    {
        for (
            ;
            _blocks is [.., var left] && left.Span == block.Span && left.Start % (2 * left.Span) == 0;
            _blocks.RemoveAt(_blocks.Count - 1)
        )
        {
            block = Halve(left, block);
        }

        _blocks.Add(block);
        _summary = null;
    }

    private Summary Summarize()
    {
        long[] keys = [.. _head, .. _tail, .. _blocks.SelectMany(block => block.Keys)];
        long[] ends =
        [
            .. Enumerable.Repeat(1L, _head.Count + _tail.Count),
            .. _blocks.SelectMany(block => Enumerable.Repeat(block.Span / BlockValues, BlockValues)),
        ];
        Array.Sort(keys, ends);
        for (int i = 1; i < ends.Length; i++)
        {
            ends[i] += ends[i - 1];
        }

        return new Summary(keys, ends);
    }

    /// <summary>Stands for so many values from an index on. It never changes, so sketches may share it.</summary>
    private sealed record Block(long Start, long Span, long[] Keys);

    private sealed record Summary(long[] Keys, long[] Ends);
}
