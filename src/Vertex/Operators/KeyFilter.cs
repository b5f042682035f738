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
        (_bits, _first, _count) = (NativeBlock.Rent((count + 7) / 8), first, (ulong)count);
        new Span<byte>(_bits.Start, (int)((count + 7) / 8)).Clear();
    }

    public long Bytes => _bits.Bytes;

    public void Add(long key) => _bits.Start[(key - _first) >> 3] |= (byte)(1 << (int)((key - _first) & 7));

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public bool MayHave(long key)
    {
        ulong bit = (ulong)(key - _first);
        return bit < _count ? ((_bits.Start[bit >> 3] >> (int)(bit & 7)) & 1) != 0 : _count == 0;
    }

    public void Free()
    {
        if (_count != 0)
        {
            _bits.Free();
        }
    }
}
