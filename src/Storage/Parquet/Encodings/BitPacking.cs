using System.Runtime.CompilerServices;
using System.Runtime.Intrinsics;

namespace DryadNet.Storage.Parquet;

/// <summary>Unpacks numbers of one width, lowest bit first. It loads up to 32 bytes past them, which <see cref="PageBuffer"/> allows.</summary>
internal readonly unsafe struct BitPacking
{
    // A value and the bits before it in its first byte must fit a lane of 32 bits.
    private const int WidestInLane = 25;

    private readonly int _width;

    // Eight values take a whole number of bytes, and fill two vectors. A shuffle brings the four bytes around each value into its lane.
    // Not every processor can shift lanes by different counts, so a multiplication moves each value to bit 7.
    private readonly Vector128<byte> _firstBytes;
    private readonly Vector128<byte> _secondBytes;
    private readonly Vector128<uint> _firstFactors;
    private readonly Vector128<uint> _secondFactors;

    /// <param name="width">From 0 to 32.</param>
    public BitPacking(int width)
    {
        _width = width;
        uint* starts = stackalloc uint[8];
        uint* factors = stackalloc uint[8];
        for (int lane = 0; lane < 8; lane++)
        {
            int bit = (lane * width) - (lane < 4 ? 0 : width / 2 * 8);
            starts[lane] = 0x03020100 + ((uint)(bit / 8) * 0x01010101);
            factors[lane] = 0x80u >> (bit % 8);
        }

        (_firstBytes, _secondBytes) = (Vector128.Load((byte*)starts), Vector128.Load((byte*)(starts + 4)));
        (_firstFactors, _secondFactors) = (Vector128.Load(factors), Vector128.Load(factors + 4));
    }

    /// <summary>One value, of up to 64 bits.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ulong At(byte* packed, long index, int width)
    {
        long bit = index * width;
        int shift = (int)bit & 7;
        ulong bits = Unsafe.ReadUnaligned<ulong>(packed + (bit >> 3)) >> shift;
        if (width > 56)
        {
            bits |= (ulong)packed[(bit >> 3) + 8] << (63 - shift) << 1;
            return bits & (ulong.MaxValue >> (64 - width));
        }

        return bits & ((1UL << width) - 1);
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public void Unpack(byte* packed, long first, int* values, int count)
    {
        (int width, int done) = (_width, 0);
        if (Vector128.IsHardwareAccelerated && width <= WidestInLane)
        {
            for (; ((first + done) & 7) != 0 && done < count; done++)
            {
                values[done] = (int)At(packed, first + done, width);
            }

            (Vector128<byte> firstBytes, Vector128<byte> secondBytes) = (_firstBytes, _secondBytes);
            (Vector128<uint> firstFactors, Vector128<uint> secondFactors) = (_firstFactors, _secondFactors);
            var mask = Vector128.Create((1u << width) - 1);
            nint half = width / 2;
            for (byte* group = packed + (((first + done) >> 3) * width); done + 8 <= count; done += 8, group += width)
            {
                Vector128<uint> low = Vector128.ShuffleNative(Vector128.Load(group), firstBytes).AsUInt32();
                Vector128<uint> high = Vector128.ShuffleNative(Vector128.Load(group + half), secondBytes).AsUInt32();
                (((low * firstFactors) >> 7) & mask).Store((uint*)values + done);
                (((high * secondFactors) >> 7) & mask).Store((uint*)values + done + 4);
            }
        }

        for (; done < count; done++)
        {
            values[done] = (int)At(packed, first + done, width);
        }
    }
}
