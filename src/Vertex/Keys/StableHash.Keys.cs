using System.Buffers;
using System.Globalization;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;

namespace DryadNet.Vertex;

// The hashes of single values. Values that Equals takes as equal hash alike, whatever their bits; null hashes to 0.
internal static partial class StableHash
{
    private const int MaxStackBytes = 512;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ulong OfKey(bool key) => Of(key ? 1UL : 0UL);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ulong OfKey(char key) => Of(key);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ulong OfKey(byte key) => Of(key);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ulong OfKey(ushort key) => Of(key);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ulong OfKey(uint key) => Of(key);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ulong OfKey(ulong key) => Of(key);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ulong OfKey(nuint key) => Of(key);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ulong OfKey(sbyte key) => Of((ulong)key);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ulong OfKey(short key) => Of((ulong)key);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ulong OfKey(int key) => Of((ulong)key);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ulong OfKey(long key) => Of((ulong)key);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ulong OfKey(nint key) => Of((ulong)key);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ulong OfKey(Int128 key) => OfKey((UInt128)key);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ulong OfKey(UInt128 key) => Combine(Of((ulong)key), (ulong)(key >> 64));

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ulong OfKey(Half key) => OfKey((double)key);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ulong OfKey(float key) => OfKey((double)key);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ulong OfKey(double key) =>
        Of(
            double.IsNaN(key) ? ulong.MaxValue
            : key == 0 ? 0
            : BitConverter.DoubleToUInt64Bits(key)
        );

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ulong OfKey(DateTime key) => OfKey(key.Ticks);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ulong OfKey(DateTimeOffset key) => OfKey(key.UtcTicks);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ulong OfKey(DateOnly key) => OfKey(key.DayNumber);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ulong OfKey(TimeOnly key) => OfKey(key.Ticks);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ulong OfKey(TimeSpan key) => OfKey(key.Ticks);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ulong OfKey(Guid key) => OfKey(Unsafe.BitCast<Guid, UInt128>(key));

    public static ulong OfKey(decimal key)
    {
        Span<int> bits = stackalloc int[4];
        decimal.GetBits(key, bits);
        ulong low = (uint)bits[0] | ((ulong)(uint)bits[1] << 32);
        uint high = (uint)bits[2];
        int scale = key.Scale;
        if (high != 0)
        {
            var digits = new UInt128(high, low);
            for (; scale > 0 && digits % 10 == 0; scale--)
            {
                digits /= 10;
            }

            (low, high) = ((ulong)digits, (uint)(digits >> 64));
        }

        for (; high == 0 && scale > 0 && low % 10 == 0; scale--)
        {
            low /= 10;
        }

        return (low | high) == 0 ? 0 : Combine(Of(low), ((ulong)high << 32) | (uint)(scale << 1) | ((uint)bits[3] >> 31));
    }

    /// <summary>The same as <see cref="Utf8Text.Hash"/> of the same text.</summary>
    [SkipLocalsInit]
    public static ulong OfKey(string? key)
    {
        if (key is null)
        {
            return 0;
        }

        byte[]? rented = key.Length > MaxStackBytes / 3 ? ArrayPool<byte>.Shared.Rent(Encoding.UTF8.GetByteCount(key)) : null;
        Span<byte> utf8 = rented ?? stackalloc byte[MaxStackBytes];
        utf8 = utf8[..Encoding.UTF8.GetBytes(key, utf8)];
        ulong hash = utf8.Length > Utf8Text.MaxInlineBytes ? OfBytes(utf8) : Utf8Text.CopyInline(utf8).Hash();
        Return(rented);
        return hash;
    }

    public static ulong OfBigInteger(BigInteger key) => key.GetBitLength() < 64 ? OfKey((long)key) : OfBytes(key.ToByteArray());

    /// <summary>For <see cref="StringComparer.OrdinalIgnoreCase"/>.</summary>
    [SkipLocalsInit]
    public static ulong OfIgnoringCase(string key)
    {
        char[]? rented = key.Length > MaxStackBytes / 2 ? ArrayPool<char>.Shared.Rent(key.Length) : null;
        Span<char> upper = (rented ?? stackalloc char[MaxStackBytes / 2])[..key.Length];
        key.AsSpan().ToUpperInvariant(upper);

        // Beyond the basic plane, the comparer has case pairs of its own, which differ only in the second surrogate.
        for (int i = upper.IndexOfAnyInRange('\uDC00', '\uDFFF'); i >= 0 && i < upper.Length; i++)
        {
            upper[i] = char.IsLowSurrogate(upper[i]) ? '\uDC00' : upper[i];
        }

        ulong hash = OfBytes(MemoryMarshal.AsBytes(upper));
        Return(rented);
        return hash;
    }

    /// <summary>For the comparers of a culture: the hash of the sort key.</summary>
    public static ulong OfCollated(string key, CompareInfo collation, CompareOptions options)
    {
        byte[] rented = ArrayPool<byte>.Shared.Rent(collation.GetSortKeyLength(key, options));
        ulong hash = OfBytes(rented.AsSpan(0, collation.GetSortKey(key, rented, options)));
        Return(rented);
        return hash;
    }

    private static void Return<T>(T[]? rented)
    {
        if (rented != null)
        {
            ArrayPool<T>.Shared.Return(rented);
        }
    }
}
