using System.Buffers;
using System.Buffers.Text;
using System.Globalization;
using System.Text.Unicode;
using DryadNet.Vertex;

namespace DryadNet.Storage.Mapping;

/// <summary>
/// Writes a value that is not null as UTF-8 text that its <see cref="ValueParser{T}"/> reads. False means that it needs more room.
/// </summary>
internal delegate bool ValueFormatter<in T>(T value, Span<byte> text, out int length);

internal static class ValueFormatter
{
    /// <summary>The formatter of a scalar type other than Nullable. The culture applies to numbers; dates are always ISO.</summary>
    public static ValueFormatter<T> For<T>(CultureInfo culture)
    {
        Type type = typeof(T);
        object formatter =
            type == typeof(string) ? new ValueFormatter<string>(Text)
            : type == typeof(Utf8Text) ? new ValueFormatter<Utf8Text>((value, text, out length) => Bytes(value.Bytes, text, out length))
            : type == typeof(DateTime) ? OfTime<DateTime>()
            : type == typeof(DateTimeOffset) ? OfTime<DateTimeOffset>()
            : type == typeof(bool)
                ? new ValueFormatter<bool>((value, text, out length) => Bytes(value ? "true"u8 : "false"u8, text, out length))
            : type == typeof(char) ? new ValueFormatter<char>((value, text, out length) => Chars([value], text, out length))
            : type == typeof(byte[])
                ? new ValueFormatter<byte[]>(
                    (value, text, out length) =>
                        ByteTexts.Spaced(value) is { } spaced
                            ? Text(spaced, text, out length)
                            : Base64.EncodeToUtf8(value, text, out _, out length) == OperationStatus.Done
                )
            : type == typeof(Uri) ? new ValueFormatter<Uri>(OfUri)
            : type.IsEnum ? Generics.Call<object>(typeof(ValueFormatter), nameof(OfEnum), [type])
            : Types.IsNumber(type) ? Formattable(null, culture)
            : type.Assembly == typeof(int).Assembly && type.IsAssignableTo(typeof(IUtf8SpanFormattable))
                ? Formattable(FormatOf(type), CultureInfo.InvariantCulture)
            : Generics.Call<object>(typeof(ValueFormatter), nameof(OfParsable), [type], culture);
        return (ValueFormatter<T>)formatter;

        object Formattable(string? format, CultureInfo under) =>
            Generics.Call<object>(typeof(ValueFormatter), nameof(OfFormattable), [type], format, under);
    }

    /// <summary>The same text as a string, for boxed values of a scalar type.</summary>
    public static Func<object, string> Strings(Type type) =>
        Generics.Call<Func<object, string>>(typeof(ValueFormatter), nameof(StringsOf), [type]);

    public static bool Text(string value, Span<byte> text, out int length) => Chars(value, text, out length);

    /// <summary>How dates and times are written, in cells and in the names of folders. Null for other types.</summary>
    public static string? FormatOf(Type type) =>
        type == typeof(DateOnly) ? "O"
        : type == typeof(DateTime) ? "yyyy-MM-dd HH:mm:ss.FFFFFFFK"
        : type == typeof(DateTimeOffset) ? "yyyy-MM-dd HH:mm:ss.FFFFFFFzzz"
        : type == typeof(TimeOnly) ? "HH:mm:ss.FFFFFFF"
        : null;

    /// <summary>The text of a value of any parsable type. It is parsed again, since nothing makes ToString the inverse of Parse.</summary>
    public static Func<T, string> Spelling<T>(CultureInfo culture)
        where T : IParsable<T>
    {
        Type? owner = typeof(T).GetMethod(nameof(Equals), [typeof(object)])?.DeclaringType;
        bool hasEquality = owner != typeof(object) && owner != typeof(ValueType);
        return value =>
        {
            string spelled = Convert.ToString(value, culture) ?? "";
            return
                T.TryParse(spelled.Trim(), culture, out T? back)
                && (hasEquality ? value.Equals(back) : value.GetType() == back.GetType() && Convert.ToString(back, culture) == spelled)
                ? spelled
                : throw new DryadException(
                    $"Cannot write a {Types.Name(typeof(T))} as {ColumnNames.Quote(spelled)}: its TryParse does not give the same value "
                        + "back. Override ToString to write what TryParse reads, or select the value's parts as members."
                );
        };
    }

    public static DryadException LoneSurrogate(char half) =>
        new(
            $"Cannot write text that holds the lone surrogate U+{(int)half:X4}, which UTF-8 cannot encode. "
                + "Avoid cutting a string between the halves of a surrogate pair."
        );

    private static Func<object, string> StringsOf<T>()
    {
        ValueFormatter<T> format = For<T>(CultureInfo.InvariantCulture);
        return value =>
        {
            if (value is string plain && !plain.AsSpan().ContainsAnyInRange('\uD800', '\uDFFF'))
            {
                return plain;
            }

            Span<byte> text = stackalloc byte[256];
            int length;
            while (!format((T)value, text, out length))
            {
                text = new byte[2 * text.Length];
            }

            return System.Text.Encoding.UTF8.GetString(text[..length]);
        };
    }

    private static bool Bytes(ReadOnlySpan<byte> value, Span<byte> text, out int length)
    {
        length = value.Length;
        return value.TryCopyTo(text);
    }

    private static bool Chars(ReadOnlySpan<char> value, Span<byte> text, out int length)
    {
        OperationStatus status = Utf8.FromUtf16(value, text, out int read, out length, replaceInvalidSequences: false);
        return status != OperationStatus.InvalidData ? status == OperationStatus.Done : throw LoneSurrogate(value[read]);
    }

    private static ValueFormatter<T> OfFormattable<T>(string? format, CultureInfo culture)
        where T : IUtf8SpanFormattable => (value, text, out length) => value.TryFormat(text, out length, format, culture);

    private static ValueFormatter<T> OfTime<T>()
        where T : IUtf8SpanFormattable => (value, text, out length) => QuickFormatters.AnyTime(value, (byte)' ', text, out length);

    private static ValueFormatter<T> OfParsable<T>(CultureInfo culture)
        where T : IParsable<T>
    {
        Func<T, string> spell = Spelling<T>(culture);
        return (value, text, out length) => Text(spell(value), text, out length);
    }

    // An absolute Uri that was made from a path such as "/data" would read back as a relative one.
    private static bool OfUri(Uri uri, Span<byte> text, out int length) =>
        Text(uri.IsAbsoluteUri && uri.OriginalString.StartsWith('/') ? uri.AbsoluteUri : uri.OriginalString, text, out length);

    private static ValueFormatter<T> OfEnum<T>()
        where T : struct, Enum => (value, text, out length) => Utf8.TryWrite(text, CultureInfo.InvariantCulture, $"{value}", out length);
}
