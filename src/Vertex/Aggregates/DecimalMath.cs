using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>
/// The operators of <see cref="decimal"/>, bit for bit, as scaled integers while those are exact. Rounding, overflow and results of zero,
/// whose sign and scale follow rules of their own, are left to the operators themselves.
/// </summary>
internal static class DecimalMath
{
    private const int LargestScale = 28;

    /// <summary>Each of these times a 32-bit number fits in 62 bits.</summary>
    public static ReadOnlySpan<ulong> PowersOfTen => [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000, 1_000_000_000];

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static decimal Add(decimal left, decimal right)
    {
        (DecimalBits x, DecimalBits y) = (DecimalBits.Of(left), DecimalBits.Of(right));
        DecimalBits sum = Sum(x, y.Head, y.Low);
        return (sum.Low != 0 ? sum : AddAny(x, y)).Value;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static decimal Subtract(decimal left, decimal right)
    {
        (DecimalBits x, DecimalBits y) = (DecimalBits.Of(left), DecimalBits.Of(right));
        DecimalBits difference = Sum(x, y.Head ^ DecimalBits.SignBit, y.Low);
        return (difference.Low != 0 ? difference : SubtractAny(x, y)).Value;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static decimal Multiply(decimal left, decimal right)
    {
        (DecimalBits x, DecimalBits y) = (DecimalBits.Of(left), DecimalBits.Of(right));
        ulong scale = (x.Head + y.Head) & DecimalBits.ScaleBits,
            digits = x.Low * y.Low;

        // Factors below 2^40 and 2^24, either way round, or both below 2^32.
        bool fits = ((x.Low | y.Low) >> 32) == 0 || ((x.Low >> 40) | (y.Low >> 24)) == 0 || ((x.Low >> 24) | (y.Low >> 40)) == 0;
        return (
            fits && (x.Head | y.Head) >> 32 == 0 && scale <= LargestScale << 16 && digits != 0
                ? new DecimalBits(scale | ((x.Head ^ y.Head) & DecimalBits.SignBit), digits)
                : MultiplyAny(x, y)
        ).Value;
    }

    /// <summary>The sum, or zero digits if it is not for here.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static DecimalBits Sum(DecimalBits x, ulong yHead, ulong yLow)
    {
        ulong xLow = x.Low,
            scale = x.Head & DecimalBits.ScaleBits,
            excess = (x.Head | yHead) >> 32;
        int places = (int)(scale - (yHead & DecimalBits.ScaleBits)) >> 16;
        if (places is > 0 and < 10)
        {
            excess |= yLow >> 32;
            yLow *= PowersOfTen[places];
        }
        else if (places is < 0 and > -10)
        {
            excess |= xLow >> 32;
            xLow *= PowersOfTen[-places];
            scale = yHead & DecimalBits.ScaleBits;
        }
        else
        {
            excess |= (uint)places;
        }

        long xSign = (int)x.Head >> 31,
            ySign = (int)yHead >> 31,
            sum = (((long)xLow ^ xSign) - xSign) + (((long)yLow ^ ySign) - ySign),
            sign = sum >> 63;
        excess |= (xLow | yLow) >> 62;
        return new DecimalBits(scale | ((ulong)sign & DecimalBits.SignBit), excess == 0 ? (ulong)((sum ^ sign) - sign) : 0);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static DecimalBits AddAny(DecimalBits x, DecimalBits y) => DecimalBits.Of(x.Value + y.Value);

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static DecimalBits SubtractAny(DecimalBits x, DecimalBits y) => DecimalBits.Of(x.Value - y.Value);

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static DecimalBits MultiplyAny(DecimalBits x, DecimalBits y) => DecimalBits.Of(x.Value * y.Value);
}

/// <summary>A decimal as it lies in little-endian memory, which two registers can hold.</summary>
/// <param name="Head">The scale, the sign, and in the upper half the top 32 bits of the digits.</param>
/// <param name="Low">The other 64 bits of the digits.</param>
internal readonly record struct DecimalBits(ulong Head, ulong Low)
{
    public const ulong ScaleBits = 0xFF << 16;
    public const ulong SignBit = 1UL << 31;

    public decimal Value
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get => Unsafe.BitCast<DecimalBits, decimal>(this);
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static DecimalBits Of(decimal value) => Unsafe.BitCast<decimal, DecimalBits>(value);
}
