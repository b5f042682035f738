using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>The fields of a decimal: its sign and scale, then 96 bits of digits.</summary>
internal struct DecimalBits
{
    public const int ScaleBits = 0xFF << 16;
    public const int SignBit = int.MinValue;

    public int Flags;
    public uint High;
    public ulong Low;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static DecimalBits Of(decimal value) => Unsafe.BitCast<decimal, DecimalBits>(value);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static decimal Value(int flags, uint high, ulong low) =>
        Unsafe.BitCast<DecimalBits, decimal>(
            new DecimalBits
            {
                Flags = flags,
                High = high,
                Low = low,
            }
        );
}
