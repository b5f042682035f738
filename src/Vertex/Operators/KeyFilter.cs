using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>
/// A bit for each integer key in a range, set if a join's table has the key. The loop that feeds the join asks it, so a row without a
/// partner is dropped before it is copied or hashed. The default value lets every key pass.
/// </summary>
internal readonly unsafe struct KeyFilter
{
    private readonly NativeBlock _bits;
    private readonly long _first;
    private readonly ulong _count;

    public KeyFilter(long first, long count)
    {
        (_bits, _first, _count) = (NativeBlock.Rent(((count / 64) + 1) * 8), first, (ulong)count);
        new Span<ulong>(_bits.Start, (int)(count / 64) + 1).Clear();
    }

    public long Bytes => _bits.Bytes;

    public bool HasBits => _count != 0;

    public void Add(long key) => ((ulong*)_bits.Start)[(key - _first) >> 6] |= 1UL << (int)(key - _first);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public bool MayHave(long key) => !HasBits || Has(key);

    /// <summary>A key out of range reads the bit after the last, which is never set. That takes no branch.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public bool Has(long key)
    {
        ulong bit = (ulong)(key - _first);
        bit = bit < _count ? bit : _count;
        return ((((ulong*)_bits.Start)[bit >> 6] >> (int)bit) & 1) != 0;
    }

    public void Free()
    {
        if (_count != 0)
        {
            _bits.Free();
        }
    }
}
