using System.Buffers.Binary;
using System.Globalization;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.Intrinsics;
using DryadNet.Vertex;

namespace DryadNet.Storage.Mapping;

/// <summary>Reads a number by the culture's rules. Its subclasses first try plain digits, which is what nearly every cell holds.</summary>
internal class NumberParser<T>(CultureInfo? culture) : ValueParser<T>
    where T : INumberBase<T>
{
    private const int MostPlainDigits = 18;
    private readonly NumberFormatInfo _format = (culture ?? CultureInfo.InvariantCulture).NumberFormat;
    private readonly int _point = culture?.NumberFormat.NumberDecimalSeparator switch
    {
        null or "." => '.',
        "," => ',',
        _ => -1,
    };

    public override PlainNumbers? Plain =>
        new(Vector128<byte>.Count, IsSigned: _format.NegativeSign == "-", _point < 0 ? (byte)'0' : (byte)_point);

    protected virtual NumberStyles Styles => NumberStyles.Float;

    public override bool TryParse(ReadOnlySpan<byte> text, out T value)
    {
        if (culture is null && T.TryParse(text, Styles, _format, out value!))
        {
            return true;
        }

        Span<char> number = TrimFraction(NumberSpelling.Plain(Decode(text), culture), _format.NumberDecimalSeparator);
        return T.TryParse(number, Styles, _format, out value!) || TryParseName(number, out value);
    }

    protected virtual Span<char> TrimFraction(Span<char> number, string point) => number;

    /// <summary>Reads an optional minus and up to 18 digits with at most one decimal point between them.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    protected bool TryReadPlain(ReadOnlySpan<byte> text, out bool negative, out long digits, out int scale)
    {
        negative = text.Length > 0 && text[0] == '-';
        text = negative ? text[1..] : text;
        if (text.Length is >= sizeof(uint) and <= sizeof(ulong))
        {
            return TryReadWord(text, out digits, out scale);
        }

        long sum = 0;
        int fraction = 0;
        (digits, scale) = (0, 0);
        for (int i = 0; i < text.Length; i++)
        {
            uint digit = (uint)(text[i] - '0');
            if (digit <= 9)
            {
                sum = (sum * 10) + digit;
            }
            else if (text[i] == _point && fraction == 0 && i > 0 && i < text.Length - 1)
            {
                fraction = text.Length - 1 - i;
            }
            else
            {
                return false;
            }
        }

        (digits, scale) = (sum, fraction);
        return text.Length is > 0 and <= MostPlainDigits;
    }

    /// <summary>The same for four to eight bytes, all at once. A loop would end at a length that the processor cannot predict.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private bool TryReadWord(ReadOnlySpan<byte> text, out long digits, out int scale)
    {
        int padding = 8 * (sizeof(ulong) - text.Length);
        ulong bytes =
            ((ulong)BinaryPrimitives.ReadUInt32LittleEndian(text) << padding)
            | ((ulong)BinaryPrimitives.ReadUInt32LittleEndian(text[^4..]) << 32);

        // The text ends in the highest byte, after zeros.
        ulong values = bytes ^ (DigitWord.Zeros << padding),
            others = DigitWord.NonDigits(values);
        scale = 0;
        if (others != 0)
        {
            int at = BitOperations.TrailingZeroCount(others) - 7;
            scale = (56 - at) / 8;
            if (!BitOperations.IsPow2(others) || (byte)(bytes >> at) != _point || at == padding || scale == 0)
            {
                digits = 0;
                return false;
            }

            values = (values & (ulong.MaxValue << (at + 8))) | ((values & ~(ulong.MaxValue << at)) << 8);
        }

        digits = DigitWord.ValueOf(values);
        return true;
    }

    /// <summary>Reads an optional minus and 8 to 19 digits, as ids, hashes and Unix times have, eight digits at a time.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    protected static bool TryReadLong(ReadOnlySpan<byte> text, out bool negative, out long digits)
    {
        negative = text[0] == '-';
        text = negative ? text[1..] : text;

        // The first word has the one to eight digits that are left over, shifted to its end.
        int first = ((text.Length - 1) % 8) + 1;
        ulong values = (BinaryPrimitives.ReadUInt64LittleEndian(text) ^ DigitWord.Zeros) << (8 * (8 - first)),
            others = DigitWord.NonDigits(values),
            sum = DigitWord.ValueOf(values);
        for (int at = first; at < text.Length; at += 8)
        {
            values = BinaryPrimitives.ReadUInt64LittleEndian(text[at..]) ^ DigitWord.Zeros;
            others |= DigitWord.NonDigits(values);
            sum = (sum * 100_000_000) + DigitWord.ValueOf(values);
        }

        digits = (long)sum;
        return others == 0 && text.Length <= MostPlainDigits + 1 && digits >= 0;
    }

    private static bool TryParseName(ReadOnlySpan<char> text, out T value)
    {
        ReadOnlySpan<char> name = text is ['-' or '+', ..] ? text[1..] : text;
        bool infinite =
            name.Equals("inf", StringComparison.OrdinalIgnoreCase) || name.Equals("infinity", StringComparison.OrdinalIgnoreCase);
        bool named = Types.IsFloat(typeof(T)) && (infinite || name.Equals("nan", StringComparison.OrdinalIgnoreCase));
        value = named
            ? T.CreateTruncating(
                !infinite ? double.NaN
                : text[0] == '-' ? double.NegativeInfinity
                : double.PositiveInfinity
            )
            : T.Zero;
        return named;
    }
}

internal sealed class IntegerParser<T>(CultureInfo? culture) : NumberParser<T>(culture)
    where T : IBinaryInteger<T>
{
    // Every number with fewer digits than the largest value is in range.
    public override PlainNumbers? Plain { get; } =
        new(
            Math.Min((int)Math.Log10(long.CreateSaturating(T.CreateSaturating(long.MaxValue))), Vector128<byte>.Count),
            T.IsNegative(T.CreateSaturating(-1)),
            (byte)'0'
        );

    protected override NumberStyles Styles => NumberStyles.Integer;

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public override bool TryParse(ReadOnlySpan<byte> text, out T value)
    {
        bool negative;
        long digits;
        if (
            text.Length > sizeof(ulong)
                ? TryReadLong(text, out negative, out digits)
                : TryReadPlain(text, out negative, out digits, out int scale) && scale == 0
        )
        {
            long number = negative ? -digits : digits;
            value = T.CreateSaturating(number);
            return long.CreateSaturating(value) == number;
        }

        return base.TryParse(text, out value);
    }

    // Data frames write whole numbers as 3.0. Three zeros could be a thousand, and are refused.
    protected override Span<char> TrimFraction(Span<char> number, string point) =>
        number.IndexOf(point) is > 0 and int at && number[(at + point.Length)..] is "0" or "00" ? number[..at] : number;
}

internal sealed class DoubleParser(CultureInfo? culture) : NumberParser<double>(culture)
{
    private static ReadOnlySpan<double> PowersOfTen =>
        [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16];

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public override bool TryParse(ReadOnlySpan<byte> text, out double value)
    {
        // Both operands are exact, so the division rounds once, as a parser must.
        if (TryReadPlain(text, out bool negative, out long digits, out int scale) && digits <= 1L << 53)
        {
            double size = digits / PowersOfTen[scale];
            value = negative ? -size : size;
            return true;
        }

        return base.TryParse(text, out value);
    }
}

internal sealed class DecimalParser(CultureInfo? culture) : NumberParser<decimal>(culture)
{
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public override bool TryParse(ReadOnlySpan<byte> text, out decimal value)
    {
        if (TryReadPlain(text, out bool negative, out long digits, out int scale))
        {
            value = new decimal((int)digits, (int)(digits >> 32), 0, negative, (byte)scale);
            return true;
        }

        return base.TryParse(text, out value);
    }
}
