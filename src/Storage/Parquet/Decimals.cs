using System.Globalization;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using DryadNet.Storage.Mapping;

namespace DryadNet.Storage.Parquet;

/// <summary>Reads Parquet's decimals, which are whole numbers with a scale and may have more digits than a .NET decimal.</summary>
internal static class Decimals
{
    public const int MostDigits = 38;

    /// <summary>Such a scale is a writer's choice for numbers of unknown scale, and says nothing about the values.</summary>
    public const int PaddedScale = 18;

    private const int LargestDecimalScale = 28;

    // Up to these, the digits and the power of ten are exact as doubles, so their quotient is the nearest double.
    private const long LargestExactDouble = 1L << 53;
    private const int LargestExactPower = 22;

    public static UInt128[] PowersOfTen { get; } = [.. Enumerable.Range(0, MostDigits + 1).Select(n => (UInt128)BigInteger.Pow(10, n))];

    /// <summary>Whether a member's type has values that a decimal lacks, so that it must not be filled by way of one.</summary>
    public static bool IsBeyondDecimal(Type type) =>
        Types.IsFloat(type) || type == typeof(Int128) || type == typeof(UInt128) || type == typeof(BigInteger);

    /// <summary>For digits of up to 64 bits, with the column's scale kept.</summary>
    public static Conversion<TStored, decimal> Scaled<TStored>(int scale)
        where TStored : IBinaryInteger<TStored> =>
        [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    (from, to) =>
        {
            // A decimal is a word with its scale, its sign and the top of its digits, then a word with the rest of them.
            Span<long> words = MemoryMarshal.Cast<decimal, long>(to[..from.Length]);
            long places = (long)scale << 16;
            for (int i = 0; i < from.Length; i++)
            {
                long digits = long.CreateTruncating(from[i]),
                    sign = digits >> 63;
                words[(2 * i) + 1] = (digits ^ sign) - sign;
                words[2 * i] = places | (sign & (1L << 31));
            }
        };

    public static T Nearest<T>(ReadOnlySpan<byte> bigEndian, int scale)
        where T : INumberBase<T> =>
        TryRead(bigEndian, out Int128 digits) ? Nearest<T>(digits, scale) : Parse<T>(new BigInteger(bigEndian, isBigEndian: true), scale);

    public static T Nearest<T>(Int128 digits, int scale)
        where T : INumberBase<T>
    {
        var size = (UInt128)(digits < 0 ? -digits : digits);
        int places = scale;
        if (scale >= PaddedScale || size >> 96 != 0)
        {
            foreach (int zeros in (ReadOnlySpan<int>)[16, 16, 8, 4, 2, 1])
            {
                if (zeros <= places && UInt128.DivRem(size, PowersOfTen[zeros]) is (var shorter, var rest) && rest == 0)
                {
                    (size, places) = (shorter, places - zeros);
                }
            }
        }

        return typeof(T) == typeof(decimal) && size >> 96 == 0 && places <= LargestDecimalScale
                ? (T)(object)new decimal((int)size, (int)(size >> 32), (int)(size >> 64), digits < 0, (byte)places)
            : typeof(T) == typeof(double) && size <= LargestExactDouble && places <= LargestExactPower
                ? (T)(object)((digits < 0 ? -(long)size : (long)size) / (double)PowersOfTen[places])
            : Parse<T>(digits, scale);
    }

    private static bool TryRead<T>(ReadOnlySpan<byte> bigEndian, out T digits)
        where T : IBinaryInteger<T> => T.TryReadBigEndian(bigEndian, isUnsigned: false, out digits);

    private static T Parse<T>(BigInteger digits, int scale)
        where T : INumberBase<T>
    {
        string text = string.Create(CultureInfo.InvariantCulture, $"{digits}e-{scale}");
        return T.TryParse(text, NumberStyles.Float, CultureInfo.InvariantCulture, out T? value)
            ? value
            : throw new OverflowException($"It holds {text}, which {typeof(T).Name} cannot; make the member a double.");
    }
}
