using System.Globalization;
using System.Runtime.CompilerServices;

namespace DryadNet.Storage.Mapping;

/// <summary>The invariant text of the numbers and times that .NET is slow to format.</summary>
internal static class QuickFormatters
{
    private const int DoublePlaces = 6;
    private const double DoubleScale = 1e6;

    // A sign, a zero, a point and the 28 places of a decimal.
    private const int LongestNumber = 31;
    private const int DateLength = 10;
    private const int TimeLength = 8;
    private const int FractionLength = 8;

    /// <summary>Null for other types, and for numbers under a culture that writes them otherwise.</summary>
    public static Delegate? For(Type type, CultureInfo culture) =>
        type == typeof(DateTime) ? new ValueFormatter<DateTime>((time, text, out length) => Time(time, (byte)' ', text, out length))
        : type == typeof(DateTimeOffset)
            ? new ValueFormatter<DateTimeOffset>((time, text, out length) => Time(time, (byte)' ', text, out length))
        : !ReferenceEquals(culture, CultureInfo.InvariantCulture) ? null
        : type == typeof(double) ? new ValueFormatter<double>(Double)
        : type == typeof(decimal) ? new ValueFormatter<decimal>(Decimal)
        : null;

    /// <summary>
    /// No two numbers of up to 15 digits are the same double. So if such a number gives the value, it is the shortest that does, and no
    /// search is needed. Below 0.0001, .NET writes an exponent.
    /// </summary>
    public static bool Double(double value, Span<byte> text, out int length)
    {
        double size = Math.Abs(value),
            digits = Math.Round(size * DoubleScale);
        if (size is not (>= 1e-4 and < 1e9) || digits / DoubleScale != size || text.Length < LongestNumber)
        {
            return value.TryFormat(text, out length, default, CultureInfo.InvariantCulture);
        }

        length = WithoutZeros(text[..Scaled((ulong)(long)digits, DoublePlaces, value < 0, text)]);
        return true;
    }

    private static bool Decimal(decimal value, Span<byte> text, out int length)
    {
        Span<int> bits = [0, 0, 0, 0];
        decimal.GetBits(value, bits);
        if (bits[2] != 0 || text.Length < LongestNumber)
        {
            return value.TryFormat(text, out length, default, CultureInfo.InvariantCulture);
        }

        ulong digits = ((ulong)(uint)bits[1] << 32) | (uint)bits[0];
        length = Scaled(digits, value.Scale, bits[3] < 0 && digits != 0, text);
        return true;
    }

    /// <summary>A DateTime or a DateTimeOffset in ISO 8601, without zeros at the end of its fraction of a second.</summary>
    public static bool Time<T>(T value, byte separator, Span<byte> text, out int length)
        where T : IUtf8SpanFormattable
    {
        // This is the one format that .NET does not interpret character by character.
        if (!value.TryFormat(text, out length, "O", CultureInfo.InvariantCulture))
        {
            return false;
        }

        const int zone = DateLength + 1 + TimeLength + FractionLength;
        int end = WithoutZeros(text[..zone]);
        text[DateLength] = separator;
        text[zone..length].CopyTo(text[end..]);
        length -= zone - end;
        return true;
    }

    /// <summary>The length of a text that ends in a fraction, without the fraction's last zeros, and without its point if all are.</summary>
    private static int WithoutZeros(ReadOnlySpan<byte> text)
    {
        int length = text.Length;
        while (text[length - 1] == '0')
        {
            length--;
        }

        return text[length - 1] == '.' ? length - 1 : length;
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    private static int Scaled(ulong digits, int places, bool isNegative, Span<byte> text)
    {
        int count = 1;
        for (ulong rest = digits; rest >= 10; rest /= 10)
        {
            count++;
        }

        int start = isNegative ? 1 : 0,
            point = start + Math.Max(count - places, 1),
            length = places == 0 ? point : point + 1 + places;
        (text[0], text[point]) = ((byte)'-', (byte)'.');
        for (int at = length - 1; at >= start; at--)
        {
            if (at != point)
            {
                (digits, ulong digit) = Math.DivRem(digits, 10);
                text[at] = (byte)('0' + digit);
            }
        }

        return length;
    }
}
