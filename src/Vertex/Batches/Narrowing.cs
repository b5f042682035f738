using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;

namespace DryadNet.Vertex;

/// <summary>One pass of a condition over a <see cref="Selection"/>. It notes the rows that pass without a branch, so no outcome is mispredicted.</summary>
internal ref struct Narrowing
{
    /// <summary>For each byte, the places of its set bits, a byte each.</summary>
    private static readonly ulong[] PlacesOfBits = ListPlaces();

    private readonly ref int _passing;
    private readonly ref ulong _places;
    private nint _count;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public Narrowing(Selection selection)
    {
        _passing = ref MemoryMarshal.GetArrayDataReference(selection.Passing);
        _places = ref MemoryMarshal.GetArrayDataReference(PlacesOfBits);
    }

    /// <summary>Each selected row is noted once, in order.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Note(int row, bool passes)
    {
        Unsafe.Add(ref _passing, _count) = row;
        _count += passes ? 1 : 0;
    }

    /// <summary>Notes a row for each lane, which has all its bits set if the row passes.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Note<TLane>(int firstRow, Vector<TLane> passes)
    {
        ulong bits =
            Vector<byte>.Count == Vector512<byte>.Count ? passes.AsVector512().ExtractMostSignificantBits()
            : Vector<byte>.Count == Vector256<byte>.Count ? passes.AsVector256().ExtractMostSignificantBits()
            : passes.AsVector128().ExtractMostSignificantBits();
        for (int lane = 0; lane < Vector<TLane>.Count; lane += 8)
        {
            // It writes no more numbers than there are lanes, so it stays within the rows that have been looked at.
            uint eight = (byte)(bits >> lane);
            Vector128<ushort> places = Vector128.WidenLower(Vector128.CreateScalar(Unsafe.Add(ref _places, eight)).AsByte());
            Vector128<int> first = Vector128.Create(firstRow + lane);
            Vector128<int> lower = Vector128.WidenLower(places).AsInt32() + first;
            if (Vector<TLane>.Count < 4)
            {
                lower.GetLower().StoreUnsafe(ref _passing, (nuint)_count);
            }
            else
            {
                lower.StoreUnsafe(ref _passing, (nuint)_count);
            }

            if (Vector<TLane>.Count > 4)
            {
                (Vector128.WidenUpper(places).AsInt32() + first).StoreUnsafe(ref _passing, (nuint)_count + 4);
            }

            _count += BitOperations.PopCount(eight);
        }
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public readonly void Finish(Selection selection) => selection.KeepPassing((int)_count);

    private static ulong[] ListPlaces()
    {
        ulong[] places = new ulong[256];
        for (int bits = 1; bits < places.Length; bits++)
        {
            places[bits] = (places[bits & (bits - 1)] << 8) | (uint)BitOperations.TrailingZeroCount(bits);
        }

        return places;
    }
}
