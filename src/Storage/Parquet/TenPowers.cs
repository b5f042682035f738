using System.Runtime.CompilerServices;

namespace DryadNet.Storage.Parquet;

/// <summary>Divides numbers of 128 bits by powers of ten, each of which is a shift and a power of five.</summary>
internal static class TenPowers
{
    /// <summary>The largest exponent whose power of five has at most 63 bits.</summary>
    public const int LargestForDouble = 27;

    // Up to these, the digits and the power of ten are exact as doubles, so their quotient is the nearest double.
    private const long LargestExactDouble = 1L << 53;
    private const int LargestExactPower = 22;

    private static readonly Power[] Powers = MakePowers();

    /// <summary>The inverse of five to this power modulo 2^128. Multiplying by it divides a multiple of that power exactly.</summary>
    public static UInt128 InverseOfFives(int exponent) => Powers[exponent].Inverse;

    /// <summary>Divides only if nothing remains. Of any other number, the product with the inverse is too large to be a quotient.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static bool TryDivide(ref UInt128 number, int exponent)
    {
        if (((ulong)number & ((1UL << exponent) - 1)) != 0)
        {
            return false;
        }

        ref Power power = ref Powers[exponent];
        UInt128 quotient = (number >> exponent) * power.Inverse;
        bool isExact = quotient <= power.LargestQuotient;
        number = isExact ? quotient : number;
        return isExact;
    }

    public static double NearestQuotient(UInt128 number, int exponent)
    {
        if (number == 0 || (number <= LargestExactDouble && exponent <= LargestExactPower))
        {
            return (long)number / Powers[exponent].Tens;
        }

        // The quotient is cut to 63 bits. If anything is lost, its lowest bit is set, so that it cannot look like a tie when it is rounded.
        int gained = (int)UInt128.LeadingZeroCount(number);
        (UInt128 quotient, UInt128 rest) = UInt128.DivRem(number << gained, Powers[exponent].Fives);
        int cut = 65 - (int)UInt128.LeadingZeroCount(quotient);
        bool isInexact = rest != 0 || (int)UInt128.TrailingZeroCount(quotient) < cut;
        return Math.ScaleB((long)(quotient >> cut) | (isInexact ? 1L : 0L), cut - gained - exponent);
    }

    private static Power[] MakePowers()
    {
        var inverseOfFive = new UInt128(0xCCCC_CCCC_CCCC_CCCC, 0xCCCC_CCCC_CCCC_CCCD);
        var powers = new Power[LargestForDouble + 1];
        powers[0] = new Power(1, 1, 1, UInt128.MaxValue);
        for (int i = 1; i < powers.Length; i++)
        {
            Power last = powers[i - 1];
            powers[i] = new Power(last.Fives * 5, last.Tens * 10, last.Inverse * inverseOfFive, last.LargestQuotient / 5);
        }

        return powers;
    }

    private readonly record struct Power(ulong Fives, double Tens, UInt128 Inverse, UInt128 LargestQuotient);
}
