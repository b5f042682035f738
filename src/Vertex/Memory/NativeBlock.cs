using System.Numerics;
using System.Runtime.InteropServices;

namespace DryadNet.Vertex;

/// <summary>
/// Uninitialized memory outside the garbage collector's heap. Freed blocks are kept for reuse, since touching fresh memory costs a
/// page fault for every 4 KB; a new allocation first gives back as much of what is kept, so keeping never raises the peak.
/// </summary>
internal readonly unsafe partial struct NativeBlock
{
    private const int SmallestPooledBytes = 16 << 10;
    private const uint HugePageBytes = 2 << 20;
    private const int AdviseHugePages = 14;
    private static readonly Stack<nint>[] Pools = [.. Enumerable.Range(0, 64).Select(_ => new Stack<nint>())];
    private static readonly Lock Gate = new();
    private static long s_pooledBytes;

    private NativeBlock(byte* start, long bytes)
    {
        Start = start;
        Bytes = bytes;
    }

    public byte* Start { get; }

    public long Bytes { get; }

    /// <summary>The size of the block that a request gets.</summary>
    public static long SizeFor(long bytes) => (long)BitOperations.RoundUpToPowerOf2((ulong)Math.Max(bytes, 64));

    public static NativeBlock Rent(long bytes)
    {
        long size = SizeFor(bytes);
        if (size >= SmallestPooledBytes)
        {
            lock (Gate)
            {
                if (Pools[BitOperations.Log2((ulong)size)].TryPop(out nint kept))
                {
                    s_pooledBytes -= size;
                    return new NativeBlock((byte*)kept, size);
                }

                ShrinkTo(s_pooledBytes - size);
            }
        }

        bool huge = size >= HugePageBytes && OperatingSystem.IsLinux();
        byte* start = (byte*)NativeMemory.AlignedAlloc((nuint)size, huge ? HugePageBytes : 16u);
        if (huge)
        {
            // Only a hint: large tables are probed at random, and small pages would make most probes miss the TLB too.
            _ = Advise(start, (nuint)size, AdviseHugePages);
        }

        return new NativeBlock(start, size);
    }

    /// <summary>Gives the kept blocks back to the system.</summary>
    public static void Trim()
    {
        lock (Gate)
        {
            ShrinkTo(0);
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
            Pools[BitOperations.Log2((ulong)Bytes)].Push((nint)Start);
            s_pooledBytes += Bytes;
        }
    }

    [LibraryImport("libc", EntryPoint = "madvise")]
    private static partial int Advise(byte* start, nuint bytes, int advice);

    private static void ShrinkTo(long bytes)
    {
        for (int log = 0; log < Pools.Length && s_pooledBytes > Math.Max(bytes, 0); log++)
        {
            while (s_pooledBytes > bytes && Pools[log].TryPop(out nint kept))
            {
                NativeMemory.AlignedFree((void*)kept);
                s_pooledBytes -= 1L << log;
            }
        }
    }
}
