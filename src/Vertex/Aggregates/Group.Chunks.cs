using System.Collections.Concurrent;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using DryadNet.Windows;

namespace DryadNet.Vertex;

/// <summary>A group spills in chunks, so that a window can reach its elements by index.</summary>
internal sealed partial class Group<T> : IWindowElements<T>
{
    private const int ChunkBytes = 64 << 10;
    private const int CachedChunks = 4;

    /// <summary>For each spilled chunk, the index of its first element and of its first block.</summary>
    private List<(long Element, int Block)>? _chunks;

    /// <summary>The chunks that were read last. Any thread may replace one.</summary>
    private LoadedChunk?[]? _cache;
    private int _loads;

    /// <summary>What <see cref="CollectedWindow"/> keeps for each of its sites. A race only computes it twice.</summary>
    public ConcurrentDictionary<int, object?>? Results { get; set; }

    /// <summary>What <see cref="ExactPercentile"/> has found in it.</summary>
    public object? LatestPercentiles { get; set; }

    public T this[int index] => index >= _spilledCount ? _tail[index - (int)_spilledCount].Value : Spilled(index);

    public IEnumerable<T> Slice(int start, int count) => new GroupSlice<T>(this, start, count);

    /// <summary>Counts the room of new elements, and whatever else the meter has been charged since it stood at <paramref name="before"/>.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private void Charge(int elements, long before, GroupSpace space)
    {
        _tailBytes += (space.Meter.Bytes += 2L * elements * Unsafe.SizeOf<T>()) - before;
        if (_tailBytes > space.GroupBytes || (_spilled is not null && _tailBytes > SpilledTailBytes))
        {
            SpillTail(space.Spill);
        }
    }

    private void SpillTail(SpillWriter spill)
    {
        int chunkLength = (int)Math.Max(1, (long)ChunkBytes * _tail.Count / _tailBytes);
        for (Span<Cell<T>> rest = CollectionsMarshal.AsSpan(_tail); !rest.IsEmpty;)
        {
            int length = Math.Min(chunkLength, rest.Length);
            (_chunks ??= []).Add((_spilledCount, (_spilled ??= []).Count));
            spill.Write<Cell<T>>(rest[..length]);
            _spilled.AddRange(spill.EndRun());
            _spilledCount += length;
            rest = rest[length..];
        }

        (_codecs, _region, _tailBytes) = (spill.Codecs, spill.Region, 0);
        _tail.Clear();
        _tail.TrimExcess();
    }

    private T Spilled(int index)
    {
        LoadedChunk?[] cache = _cache ??= new LoadedChunk?[CachedChunks];
        foreach (LoadedChunk? cached in cache)
        {
            if (cached is not null && (ulong)(index - cached.First) < (ulong)cached.Elements.Count)
            {
                return cached.Elements[(int)(index - cached.First)].Value;
            }
        }

        int number = ~_chunks!.BinarySearch((index, int.MaxValue)) - 1;
        (long first, int block) = _chunks[number];
        List<Cell<T>> elements = [];
        using (
            var reader = new RowReader<Cell<T>>(_spilled![block..(number + 1 < _chunks.Count ? _chunks[number + 1].Block : ^0)], _codecs!)
        )
        {
            while (reader.Next())
            {
                elements.AddRange(reader.Batch);
            }
        }

        GC.KeepAlive(_region);
        cache[(uint)_loads++ % CachedChunks] = new LoadedChunk(first, elements);
        return elements[(int)(index - first)].Value;
    }

    private sealed record LoadedChunk(long First, List<Cell<T>> Elements);
}
