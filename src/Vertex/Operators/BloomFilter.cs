using System.Numerics;
using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>
/// A blocked Bloom filter: a key sets three bits of one word, so that a test touches memory once. With 16 bits or more for each key, at
/// most about one absent key in a hundred passes. The default value lets every key pass.
/// </summary>
internal readonly unsafe struct BloomFilter
{
    public const int BytesForEachKey = 2;

    private readonly NativeBlock _words;
    private readonly ulong _mask;

    public BloomFilter(long keys)
    {
        long bytes = BytesFor(keys);
        (_words, _mask) = (NativeBlock.Rent(bytes), (ulong)(bytes / sizeof(ulong)) - 1);
        new Span<ulong>(_words.Start, (int)_mask + 1).Clear();
    }

    public static long BytesFor(long keys) => (long)BitOperations.RoundUpToPowerOf2((ulong)Math.Max(BytesForEachKey * keys, 64));

    public void Add(long key) => Word(key, out ulong bits) |= bits;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public bool MayHave(long key) => _mask == 0 || (Word(key, out ulong bits) & bits) == bits;

    public void Free()
    {
        if (_mask != 0)
        {
            _words.Free();
        }
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private ref ulong Word(long key, out ulong bits)
    {
        ulong hash = StableHash.Of((ulong)key);
        bits = (1UL << (int)(hash >> 58)) | (1UL << (int)(hash >> 52)) | (1UL << (int)(hash >> 46));
        return ref ((ulong*)_words.Start)[hash & _mask];
    }
}
