using System.Buffers;
using System.Globalization;
using System.Runtime.CompilerServices;
using System.Text;
using DryadNet.Storage.Mapping;

namespace DryadNet.Storage.Untyped;

/// <summary>The types that a text can suggest, as a set or singly. Of several the lowest wins. Tables store these numbers.</summary>
[Flags]
internal enum TextType : byte
{
    String = 0,
    Boolean = 1,
    Integer = 2,
    Double = 4,
    Decimal = 8,
    Date = 16,
    Time = 32,
    Offset = 64,
    Any = 127,
}

/// <summary>
/// Which types a text suggests. That is stricter than which members it can fill, since nothing may be lost: 007, +4930 and a number with
/// more digits than the type keeps are text, and 1 is no boolean. Thread-safe.
/// </summary>
internal sealed class TextTypes
{
    private const int ExactDigits = 15;
    private const int DoubleDigits = 17;
    private const int DecimalDigits = 28;

    private static readonly ConditionalWeakTable<CultureInfo, ConditionalWeakTable<object, TextTypes>> Known = [];
    private static readonly SearchValues<byte> NumberBytes = SearchValues.Create("0123456789.,-+eE"u8);

    private readonly NullTexts _nulls;
    private readonly ValueParser<long> _integers;
    private readonly ValueParser<double> _doubles;
    private readonly ValueParser<decimal> _decimals;
    private readonly ValueParser<DateOnly> _dates;
    private readonly ValueParser<DateTime> _times;
    private readonly ValueParser<DateTimeOffset> _offsets;
    private readonly byte _point;

    private TextTypes(CultureInfo? culture, IReadOnlyList<string>? nulls)
    {
        Culture = culture;
        _nulls = nulls is null ? NullTexts.Usual : new NullTexts(nulls);
        _point = (byte)(culture?.NumberFormat.NumberDecimalSeparator[0] ?? '.');
        (_integers, _doubles, _decimals) = (Parser<long>(), Parser<double>(), Parser<decimal>());
        (_dates, _times, _offsets) = (Parser<DateOnly>(), Parser<DateTime>(), Parser<DateTimeOffset>());
    }

    public static TextTypes Invariant { get; } = new(null, null);

    public CultureInfo? Culture { get; }

    private static CultureInfo NoCulture { get; } = new("");

    public static TextTypes For(CultureInfo? culture, IReadOnlyList<string>? nulls) =>
        culture is null && nulls is null
            ? Invariant
            : Known.GetOrCreateValue(culture ?? NoCulture).GetValue(nulls ?? (object)NoCulture, _ => new TextTypes(culture, nulls));

    public static TextType Best(TextType candidates) => (TextType)((int)candidates & -(int)candidates);

    public static Type TypeOf(TextType type) =>
        type switch
        {
            TextType.Boolean => typeof(bool),
            TextType.Integer => typeof(long),
            TextType.Double => typeof(double),
            TextType.Decimal => typeof(decimal),
            TextType.Date => typeof(DateOnly),
            TextType.Time => typeof(DateTime),
            TextType.Offset => typeof(DateTimeOffset),
            _ => typeof(string),
        };

    /// <summary>Whether it is a long as .NET writes one, of at most 18 digits.</summary>
    public static bool IsPlainInteger(ReadOnlySpan<byte> text)
    {
        ReadOnlySpan<byte> digits = text is [(byte)'-', ..] ? text[1..] : text;
        foreach (byte digit in digits)
        {
            if ((uint)(digit - '0') > 9)
            {
                return false;
            }
        }

        return digits.Length is > 0 and <= 18 && (digits[0] != '0' || text.Length == 1);
    }

    /// <summary>Whether a glance shows that a text which the type's parser accepts suggests the type, as nearly all do.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static bool PlainlySuggests(TextType type, ReadOnlySpan<byte> text)
    {
        if (type is not (TextType.Integer or TextType.Double or TextType.Decimal))
        {
            return type == TextType.Date && text is [_, _, _, _, (byte)'-', _, _, (byte)'-', _, _];
        }

        ReadOnlySpan<byte> digits = text is [(byte)'-', ..] ? text[1..] : text;
        foreach (byte next in digits)
        {
            if ((uint)(next - '0') > 9 && (next != '.' || type == TextType.Integer))
            {
                return false;
            }
        }

        return digits is [>= (byte)'1', ..] or [(byte)'0'] or [(byte)'0', (byte)'.', ..]
            && digits.Length <= ExactDigits
            && digits[^1] != '.';
    }

    public static bool IsFloatName(ReadOnlySpan<byte> text) =>
        (text is [(byte)'-', .. var name] ? name : text) is var rest
        && (rest.SequenceEqual("NaN"u8) || rest.SequenceEqual("nan"u8) || rest.SequenceEqual("inf"u8) || rest.SequenceEqual("Infinity"u8));

    public ValueParser<T> Parser<T>() => ValueParser.For<T>(Culture);

    /// <summary>Whether it stands for null in a column that is not text.</summary>
    public bool IsNull(ReadOnlySpan<byte> text) => text.IsEmpty || _nulls.ContainsTrimmed(text);

    /// <summary>Those of the candidates that the text suggests.</summary>
    public TextType Fitting(TextType candidates, ReadOnlySpan<byte> text)
    {
        TextType fitting = 0;
        for (TextType rest = candidates; rest != 0; rest &= rest - 1)
        {
            fitting |= ReadExactly(Best(rest), text) is null ? 0 : Best(rest);
        }

        return fitting;
    }

    /// <summary>The value of the type, or of another type of number if it is one. Null if the text is neither.</summary>
    public object? Read(TextType type, ReadOnlySpan<byte> text) =>
        ReadExactly(type, text) ?? (type is TextType.Integer or TextType.Double or TextType.Decimal ? ReadNumber(text) : null);

    public object? ReadNumber(ReadOnlySpan<byte> text) =>
        ReadExactly(TextType.Integer, text) ?? ReadExactly(TextType.Double, text) ?? ReadExactly(TextType.Decimal, text);

    /// <summary>Whether a text that the type's parser accepts also suggests the type.</summary>
    public bool Suggests(TextType type, ReadOnlySpan<byte> text)
    {
        if (PlainlySuggests(type, text))
        {
            return true;
        }

        text = text.Trim((byte)' ');
        return type switch
        {
            TextType.Boolean => Ascii.EqualsIgnoreCase(text, "true"u8) || Ascii.EqualsIgnoreCase(text, "false"u8),
            TextType.Integer => IsNumber(text) && !text.Contains(_point),
            TextType.Double => IsNumber(text)
                ? text.Length <= ExactDigits
                    || Digits(text) <= (text.ContainsAny(_point, (byte)'e', (byte)'E') ? DoubleDigits : ExactDigits)
                : IsFloatName(text),
            TextType.Decimal => IsNumber(text) && !text.ContainsAny((byte)'e', (byte)'E') && text.Length <= DecimalDigits + 1,
            TextType.Date => text.ContainsAnyExceptInRange((byte)'0', (byte)'9') && !text.ContainsAny((byte)':', (byte)'T'),
            TextType.Time => text.ContainsAnyExceptInRange((byte)'0', (byte)'9') && !HasOffset(text),
            _ => text.ContainsAnyExceptInRange((byte)'0', (byte)'9'),
        };
    }

    private static bool HasOffset(ReadOnlySpan<byte> text) =>
        text.IndexOf((byte)':') is >= 0 and int clock && text[clock..].ContainsAny((byte)'+', (byte)'-');

    /// <summary>The digits from the first that is not zero to the last, without an exponent's.</summary>
    private static int Digits(ReadOnlySpan<byte> text)
    {
        text = text.IndexOfAny((byte)'e', (byte)'E') is >= 0 and int exponent ? text[..exponent] : text;
        text = text.Trim("0-.,"u8);
        return text.Length - text.Count((byte)'.') - text.Count((byte)',');
    }

    private static object? Boxed<T>(ValueParser<T> parser, ReadOnlySpan<byte> text) => parser.TryParse(text, out T value) ? value : null;

    /// <summary>Whether it looks like a number and not like a code. A chosen culture may spell its numbers with other characters.</summary>
    private bool IsNumber(ReadOnlySpan<byte> text) =>
        (text is [(byte)'-', .. var unsigned] ? unsigned : text)
            is [.., >= (byte)'0' and <= (byte)'9']
                and not ([(byte)'0', >= (byte)'0' and <= (byte)'9', ..] or [(byte)'+', ..])
        && (Culture is not null || !text.ContainsAnyExcept(NumberBytes));

    private object? ReadExactly(TextType type, ReadOnlySpan<byte> text) =>
        type == TextType.String || !Suggests(type, text)
            ? null
            : type switch
            {
                TextType.Boolean => (text.TrimStart((byte)' ')[0] | 0x20) == 't',
                TextType.Integer => Boxed(_integers, text),
                TextType.Double => Boxed(_doubles, text) is double number && (double.IsFinite(number) || IsFloatName(text.Trim((byte)' ')))
                    ? number
                    : null,
                TextType.Decimal => Boxed(_decimals, text),
                TextType.Date => Boxed(_dates, text),
                TextType.Time => Boxed(_times, text),
                _ => Boxed(_offsets, text),
            };
}
