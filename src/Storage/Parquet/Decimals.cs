using System.Buffers.Binary;
using System.Globalization;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Parquet;

/// <summary>Reads Parquet's decimals, which are whole numbers with a scale and may have more digits than a .NET decimal.</summary>
internal static unsafe class Decimals
{
    public const int MostDigits = 38;

    /// <summary>Such a scale is a writer's choice for numbers of unknown scale, and says nothing about the values.</summary>
    public const int PaddedScale = 18;

    private const int LargestDecimalScale = 28;
    private const int LargestPowerInLong = 18;

    // Printing a number takes time that grows faster than its length. The widest in use has 32 bytes.
    private const int MostBytes = 512;

    public static UInt128[] PowersOfTen { get; } = [.. Enumerable.Range(0, MostDigits + 1).Select(n => (UInt128)BigInteger.Pow(10, n))];

    /// <summary>Whether a member's type has values that a decimal lacks, so that it must not be filled by way of one.</summary>
    public static bool IsBeyondDecimal(Type type) =>
        Types.IsFloat(type) || type == typeof(Int128) || type == typeof(UInt128) || type == typeof(BigInteger);

    /// <summary>A conversion with the results of <see cref="Nearest{T}(Int128, int)"/>, or null if the column is of no usual kind.</summary>
    public static StoredConversion<decimal>? QuickConversion(ColumnType type) =>
        type switch
        {
            { Stored: StoredType.Int32, Scale: < PaddedScale } => Scaled<int>(type.Scale),
            { Stored: StoredType.Int64, Scale: < PaddedScale } => Scaled<long>(type.Scale),
            { Stored: StoredType.FixedLenByteArray, Length: <= 16, Scale: <= LargestDecimalScale } => new BigEndian(
                type.Length,
                type.Scale
            ).Convert,
            _ => null,
        };

    public static T Nearest<T>(ReadOnlySpan<byte> bigEndian, int scale)
        where T : INumberBase<T> =>
        TryRead(bigEndian, out Int128 digits) ? Nearest<T>(digits, scale)
        : bigEndian.Length <= MostBytes ? Parse<T>(new BigInteger(bigEndian, isBigEndian: true), scale)
        : throw new OverflowException($"It holds a decimal of more than {MostBytes} bytes, which is the limit.");

    public static T Nearest<T>(Int128 digits, int scale)
        where T : INumberBase<T>
    {
        (bool isNegative, int places) = (Int128.IsNegative(digits), scale);
        var size = (UInt128)(isNegative ? -digits : digits);
        if (scale >= PaddedScale || size >> 96 != 0)
        {
            foreach (int zeros in (ReadOnlySpan<int>)[16, 16, 8, 4, 2, 1])
            {
                if (zeros <= places && TenPowers.TryDivide(ref size, zeros))
                {
                    places -= zeros;
                }
            }
        }

        return typeof(T) == typeof(decimal) && size >> 96 == 0 && places <= LargestDecimalScale
                ? (T)(object)new decimal((int)size, (int)(size >> 32), (int)(size >> 64), isNegative, (byte)places)
            : typeof(T) == typeof(double) && places <= TenPowers.LargestForDouble
                ? (T)(object)(TenPowers.NearestQuotient(size, places) * (isNegative ? -1 : 1))
            : Parse<T>(digits, scale);
    }

    /// <summary>For digits of up to 64 bits, with the column's scale kept.</summary>
    private static StoredConversion<decimal> Scaled<TStored>(int scale)
        where TStored : unmanaged, IBinaryInteger<TStored> =>
        [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    (stored, values) =>
        {
            // A decimal is a word with its scale, its sign and the top of its digits, then a word with the rest of them.
            ref long words = ref Unsafe.As<decimal, long>(ref MemoryMarshal.GetReference(values));
            long places = (long)scale << 16;
            for (nint i = 0; i < values.Length; i++)
            {
                long digits = long.CreateTruncating(((TStored*)stored)[i]),
                    sign = digits >> 63;
                Unsafe.Add(ref words, (2 * i) + 1) = (digits ^ sign) - sign;
                Unsafe.Add(ref words, 2 * i) = places | (sign & (1L << 31));
            }
        };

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

    /// <summary>
    /// Reads digits of up to 16 bytes. Finding the zeros of a padded scale anew for each value would cost more than all else in a scan. A
    /// column's values tend to end in equally many, so this tries the zeros of the last value that it had to search, in 64 bits, and checks
    /// by multiplying back.
    /// </summary>
    private sealed class BigEndian(int width, int scale)
    {
        private int _zeros;
        private ulong _power = 1;
        private ulong _inverse = 1;

        [MethodImpl(MethodImplOptions.AggressiveOptimization)]
        public void Convert(byte* stored, Span<decimal> values)
        {
            (int leastPlaces, int unusedBits) = (scale < PaddedScale ? scale : 0, 8 * (16 - width));
            (int zeros, ulong power, ulong inverse) = (_zeros, _power, _inverse);
            for (int i = 0; i < values.Length; i++, stored += width)
            {
                // The bytes after a short value are its neighbour's, or padding.
                var digits = new Int128(Word(stored), Word(stored + 8));
                digits = unusedBits == 0 ? digits : digits >> unusedBits;

                // The absolute value is kept as two words, since the compiler leaves branches in the shifts of Int128.
                ulong sign = (ulong)((long)(digits >> 64) >> 63),
                    low = ((ulong)digits ^ sign) - sign,
                    high = ((ulong)(digits >> 64) ^ sign) + (sign & (low == 0 ? 1UL : 0)),
                    shorter = ((low >> zeros) | (high << 1 << (63 - zeros))) * inverse;
                if (shorter * power != low || Math.BigMul(shorter, power, out _) != high)
                {
                    values[i] = Divide(digits);
                    (zeros, power, inverse) = (_zeros, _power, _inverse);
                    continue;
                }

                int places = scale - zeros;
                for (; places > leastPlaces && shorter % 10 == 0; places--)
                {
                    shorter /= 10;
                }

                values[i] = DecimalBits.Value((places << 16) | ((int)sign & DecimalBits.SignBit), 0, shorter);
            }
        }

        private static ulong Word(byte* stored) => BinaryPrimitives.ReverseEndianness(Unsafe.ReadUnaligned<ulong>(stored));

        private decimal Divide(Int128 digits)
        {
            decimal value = Nearest<decimal>(digits, scale);
            _zeros = scale < PaddedScale ? 0 : Math.Clamp(scale - value.Scale, 0, LargestPowerInLong);
            (_power, _inverse) = ((ulong)PowersOfTen[_zeros], (ulong)TenPowers.InverseOfFives(_zeros));
            return value;
        }
    }
}
