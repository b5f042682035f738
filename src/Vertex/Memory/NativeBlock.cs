using System.Numerics;
using System.Runtime.InteropServices;

namespace DryadNet.Vertex;

/// <summary>
/// Uninitialized memory outside the garbage collector's heap. Freed blocks are kept for reuse, since touching fresh memory costs
/// page faults; a new allocation first gives back as much of what is kept, so keeping raises the peak by little more than
/// <see cref="SpareBytes"/>. Smaller blocks are cut from huge pages by halving, and join their other halves when freed: a buddy allocator.
/// </summary>
internal readonly unsafe partial struct NativeBlock
{
    private const int SmallestPooledBytes = 16 << 10;
    private const uint HugePageBytes = 2 << 20;
    private const int AdviseHugePages = 14;
    private static readonly Pool?[] Pools = new Pool?[64];
    private static readonly Lock Gate = new();

    private NativeBlock(byte* start, long bytes)
    {
        Start = start;
        Bytes = bytes;
    }

    /// <summary>So much may be kept in any case. The stages of a job want blocks of different sizes, and would free those of one another.</summary>
    public static long SpareBytes { get; set; }

    public byte* Start { get; }

    public long Bytes { get; }

    /// <summary>The size of the block that a request gets.</summary>
    public static long SizeFor(long bytes) => (long)BitOperations.RoundUpToPowerOf2((ulong)Math.Max(bytes, 64));

    public static NativeBlock Rent(long bytes)
    {
        long size = SizeFor(bytes);
        if (size < SmallestPooledBytes)
        {
            return new NativeBlock((byte*)NativeMemory.AlignedAlloc((nuint)size, 16), size);
        }

        long whole = Math.Max(size, HugePageBytes);
        lock (Gate)
        {
            for (long larger = size; larger <= whole; larger *= 2)
            {
                if (PoolOf(larger).TryTake(out nint kept))
                {
                    return Split(kept, larger, size);
                }
            }

            GiveBack(Math.Min(whole, Pools.Select((pool, log) => (long)(pool?.Count ?? 0) << log).Sum() - SpareBytes));
        }

        byte* start = (byte*)NativeMemory.AlignedAlloc((nuint)whole, HugePageBytes);
        if (OperatingSystem.IsLinux())
        {
            // Only a hint. A huge page takes one fault in place of 512, and tables that are probed at random miss the TLB less.
            _ = Advise(start, (nuint)whole, AdviseHugePages);
        }

        lock (Gate)
        {
            return Split((nint)start, whole, size);
        }
    }

    /// <summary>Gives the kept blocks back to the system.</summary>
    public static void Trim()
    {
        lock (Gate)
        {
            GiveBack(long.MaxValue);
        }
    }

    public void Free()
    {
        if (Bytes < SmallestPooledBytes)
        {
            NativeMemory.AlignedFree(Start);
            return;
        }

        lock (Gate)
        {
            (nint start, long size) = ((nint)Start, Bytes);
            for (; size < HugePageBytes && PoolOf(size).Remove(start ^ (nint)size); size *= 2)
            {
                start &= ~(nint)size;
            }

            PoolOf(size).Add(start);
        }
    }

    [LibraryImport("libc", EntryPoint = "madvise")]
    private static partial int Advise(byte* start, nuint bytes, int advice);

    private static Pool PoolOf(long size) => Pools[BitOperations.Log2((ulong)size)] ??= new Pool();

    /// <summary>Halves a block until it has the size, and keeps the other halves.</summary>
    private static NativeBlock Split(nint start, long from, long size)
    {
        for (long half = from / 2; half >= size; half /= 2)
        {
            PoolOf(half).Add(start + (nint)half);
        }

        return new NativeBlock((byte*)start, size);
    }

    /// <summary>Frees at least this much of what is kept, as far as it is in whole huge pages.</summary>
    private static void GiveBack(long bytes)
    {
        for (int log = BitOperations.Log2(HugePageBytes); log < Pools.Length; log++)
        {
            for (; bytes > 0 && Pools[log] is { } pool && pool.TryTake(out nint kept); bytes -= 1L << log)
            {
                NativeMemory.AlignedFree((void*)kept);
            }
        }
    }

    /// <summary>The free blocks of one size. The latest is taken first, since it may still be in the cache.</summary>
    private sealed class Pool
    {
        private readonly List<nint> _blocks = [];
        private readonly Dictionary<nint, int> _places = [];

        public int Count => _blocks.Count;

        public void Add(nint start)
        {
            _places.Add(start, _blocks.Count);
            _blocks.Add(start);
        }

        public bool TryTake(out nint start)
        {
            start = _blocks.Count > 0 ? _blocks[^1] : 0;
            return Remove(start);
        }

        public bool Remove(nint start)
        {
            if (!_places.TryGetValue(start, out int place))
            {
                return false;
            }

            _places[_blocks[place] = _blocks[^1]] = place;
            _blocks.RemoveAt(_blocks.Count - 1);
            return _places.Remove(start);
        }
    }
}
