using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>
/// The operators of <see cref="decimal"/>, bit for bit, as scaled integers while those are exact. Rounding, overflow and results of zero,
/// whose sign and scale follow rules of their own, are left to the operators themselves.
/// <para>
/// Values go from step to step field by field. A decimal that is stored in pieces and loaded whole stalls the processor for longer than
/// the arithmetic takes.
/// </para>
/// </summary>
internal static class DecimalMath
{
    private const int LargestScale = 28;

    /// <summary>Each of these times a 32-bit number fits in 62 bits.</summary>
    public static ReadOnlySpan<ulong> PowersOfTen =>
        [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000, 1_000_000_000];

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static decimal Add(decimal left, decimal right) => Sum(DecimalBits.Of(left), DecimalBits.Of(right), 0);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static decimal Subtract(decimal left, decimal right) => Sum(DecimalBits.Of(left), DecimalBits.Of(right), DecimalBits.SignBit);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static decimal Multiply(decimal left, decimal right)
    {
        DecimalBits x = DecimalBits.Of(left),
            y = DecimalBits.Of(right);
        int scale = (x.Flags + y.Flags) & DecimalBits.ScaleBits,
            flags = scale | ((x.Flags ^ y.Flags) & DecimalBits.SignBit);
        ulong low = x.Low * y.Low;
        uint high = x.High | y.High;

        // Factors below 2^32 each, or below 2^40 and 2^24 either way round.
        bool fits = (x.Low | y.Low) >> 32 == 0 || ((x.Low >> 40) | (y.Low >> 24)) == 0 || ((x.Low >> 24) | (y.Low >> 40)) == 0;
        if (!fits || high != 0 || scale > LargestScale << 16 || low == 0)
        {
            DecimalBits any = DecimalBits.Of(MultiplyAny(x.Flags, x.High, x.Low, y.Flags, y.High, y.Low));
            (flags, high, low) = (any.Flags, any.High, any.Low);
        }

        return DecimalBits.Value(flags, high, low);
    }

    /// <param name="x">The left operand.</param>
    /// <param name="y">The right operand.</param>
    /// <param name="negation">The sign bit to subtract, or zero to add.</param>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static decimal Sum(DecimalBits x, DecimalBits y, int negation)
    {
        ulong xLow = x.Low,
            yLow = y.Low,
            excess = x.High | y.High;
        int flags = x.Flags & DecimalBits.ScaleBits,
            places = (flags - (y.Flags & DecimalBits.ScaleBits)) >> 16;
        if (places is > 0 and < 10)
        {
            excess |= yLow >> 32;
            yLow *= PowersOfTen[places];
        }
        else if (places is < 0 and > -10)
        {
            excess |= xLow >> 32;
            xLow *= PowersOfTen[-places];
            flags = y.Flags & DecimalBits.ScaleBits;
        }
        else
        {
            excess |= (uint)places;
        }

        long xSign = x.Flags >> 31,
            ySign = (y.Flags ^ negation) >> 31,
            sum = (((long)xLow ^ xSign) - xSign) + (((long)yLow ^ ySign) - ySign),
            sign = sum >> 63;
        ulong low = (ulong)((sum ^ sign) - sign);
        uint high = 0;
        flags |= (int)sign & DecimalBits.SignBit;
        if ((excess | ((xLow | yLow) >> 62)) != 0 || low == 0)
        {
            DecimalBits any = DecimalBits.Of(
                negation == 0
                    ? AddAny(x.Flags, x.High, x.Low, y.Flags, y.High, y.Low)
                    : SubtractAny(x.Flags, x.High, x.Low, y.Flags, y.High, y.Low)
            );
            (flags, high, low) = (any.Flags, any.High, any.Low);
        }

        return DecimalBits.Value(flags, high, low);
    }

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    private static decimal AddAny(int xFlags, uint xHigh, ulong xLow, int yFlags, uint yHigh, ulong yLow) =>
        DecimalBits.Value(xFlags, xHigh, xLow) + DecimalBits.Value(yFlags, yHigh, yLow);

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    private static decimal SubtractAny(int xFlags, uint xHigh, ulong xLow, int yFlags, uint yHigh, ulong yLow) =>
        DecimalBits.Value(xFlags, xHigh, xLow) - DecimalBits.Value(yFlags, yHigh, yLow);

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    private static decimal MultiplyAny(int xFlags, uint xHigh, ulong xLow, int yFlags, uint yHigh, ulong yLow) =>
        DecimalBits.Value(xFlags, xHigh, xLow) * DecimalBits.Value(yFlags, yHigh, yLow);
}
