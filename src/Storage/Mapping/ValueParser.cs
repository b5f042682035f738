using System.Globalization;
using System.Runtime.CompilerServices;
using System.Text;
using DryadNet.Vertex;

namespace DryadNet.Storage.Mapping;

/// <summary>Reads one type from UTF-8 text. It refuses text that has two readings. Thread-safe.</summary>
internal abstract class ValueParser<T>
{
    [ThreadStatic]
    private static char[]? t_chars;

    /// <summary>How values are spelled, for the message about a text that was refused.</summary>
    public virtual string? Advice => null;

    /// <summary>For a parser of numbers, texts that it accepts without having to be asked.</summary>
    public virtual PlainNumbers? Plain => null;

    public abstract bool TryParse(ReadOnlySpan<byte> text, out T value);

    /// <summary>The text without the white space around it, good until this thread's next call.</summary>
    protected static Span<char> Decode(ReadOnlySpan<byte> text)
    {
        char[] chars = t_chars?.Length >= text.Length ? t_chars : t_chars = new char[text.Length + 64];
        return chars.AsSpan(0, Encoding.UTF8.GetChars(text, chars)).Trim();
    }
}

internal static class ValueParser
{
    /// <summary>The parser of a scalar type other than string and Nullable. The culture is null unless the user chose one.</summary>
    public static ValueParser<T> For<T>(CultureInfo? culture, bool prefersBase64 = false)
    {
        Type type = typeof(T);
        object parser =
            Types.IsInteger(type) ? Generic(typeof(IntegerParser<>))
            : type == typeof(double) ? new DoubleParser(culture)
            : type == typeof(decimal) ? new DecimalParser(culture)
            : Types.IsFloat(type) ? Generic(typeof(NumberParser<>))
            : type == typeof(bool) ? new BooleanParser()
            : type == typeof(DateTime) ? new DateTimeParser(culture)
            : type == typeof(DateTimeOffset) ? new DateTimeOffsetParser(culture)
            : type == typeof(DateOnly) ? new DateOnlyParser(culture)
            : type == typeof(TimeSpan) ? new DurationParser()
            : type == typeof(char) ? new CharParser()
            : type == typeof(byte[]) ? new ByteTexts.Parser(prefersBase64)
            : type == typeof(Uri) ? new UriParser()
            : type == typeof(Version) ? new VersionParser()
            : type.IsEnum ? Generics.New<object>(typeof(EnumParser<>), [type])
            : Types.Implements(type, typeof(ISpanParsable<>)) ? Generic(typeof(SpanParser<>))
            : Generic(typeof(StringParser<>));
        return (ValueParser<T>)parser;

        object Generic(Type definition) => Generics.New<object>(definition, [type], culture);
    }

    private sealed class BooleanParser : ValueParser<bool>
    {
        public override string Advice => "Booleans are true and false, t and f, yes and no, y and n, on and off, or 1 and 0.";

        [MethodImpl(MethodImplOptions.AggressiveOptimization)]
        public override bool TryParse(ReadOnlySpan<byte> text, out bool value)
        {
            value = text.SequenceEqual("true"u8);
            return value || text.SequenceEqual("false"u8) || TryParseAny(text, out value);
        }

        private static bool TryParseAny(ReadOnlySpan<byte> text, out bool value)
        {
            text = text[Ascii.Trim(text)];
            value = IsOneOf(text, "true"u8, "yes"u8, "on"u8, '1');
            return value || IsOneOf(text, "false"u8, "no"u8, "off"u8, '0');
        }

        private static bool IsOneOf(
            ReadOnlySpan<byte> text,
            ReadOnlySpan<byte> word,
            ReadOnlySpan<byte> answer,
            ReadOnlySpan<byte> state,
            char digit
        ) =>
            text is [byte only]
                ? only == digit || (only | 0x20) == word[0] || (only | 0x20) == answer[0]
                : Ascii.EqualsIgnoreCase(text, word) || Ascii.EqualsIgnoreCase(text, answer) || Ascii.EqualsIgnoreCase(text, state);
    }

    private sealed class CharParser : ValueParser<char>
    {
        public override bool TryParse(ReadOnlySpan<byte> text, out char value)
        {
            Rune.DecodeFromUtf8(text, out Rune rune, out int length);
            value = (char)rune.Value;
            return length > 0 && length == text.Length && rune.IsBmp;
        }
    }

    private sealed class UriParser : ValueParser<Uri>
    {
        public override bool TryParse(ReadOnlySpan<byte> text, out Uri value) =>
            Uri.TryCreate(Encoding.UTF8.GetString(text), UriKind.RelativeOrAbsolute, out value!);
    }

    private sealed class VersionParser : ValueParser<Version>
    {
        public override bool TryParse(ReadOnlySpan<byte> text, out Version value) => Version.TryParse(Decode(text), out value!);
    }

    private sealed class EnumParser<T> : ValueParser<T>
        where T : struct, Enum
    {
        private readonly bool _flags = typeof(T).IsDefined(typeof(FlagsAttribute), inherit: false);

        /// <summary>Some texts that were read before, since a column has few and parsing one is slow.</summary>
        private readonly Tuple<byte[], T>?[] _recent = new Tuple<byte[], T>?[256];

        public override string Advice => $"Its values are {ColumnNames.List(Enum.GetNames<T>())}.";

        public override bool TryParse(ReadOnlySpan<byte> text, out T value)
        {
            ref Tuple<byte[], T>? recent = ref _recent[
                text.IsEmpty ? 0 : (byte)((text[0] * 7) + (text[text.Length / 2] * 29) + text[^1] + (text.Length * 67))
            ];
            if (recent is { } known && text.SequenceEqual(known.Item1))
            {
                value = known.Item2;
                return true;
            }

            Span<char> name = Decode(text);
            bool parsed =
                (Enum.TryParse(name, out value) || Enum.TryParse(name, ignoreCase: true, out value)) && (_flags || !name.Contains(','));
            recent = parsed && recent is null ? new(text.ToArray(), value) : recent;
            return parsed;
        }
    }

    private sealed class SpanParser<T>(CultureInfo? culture) : ValueParser<T>
        where T : ISpanParsable<T>
    {
        public override bool TryParse(ReadOnlySpan<byte> text, out T value) =>
            T.TryParse(Decode(text), culture ?? CultureInfo.InvariantCulture, out value!);
    }

    private sealed class StringParser<T>(CultureInfo? culture) : ValueParser<T>
        where T : IParsable<T>
    {
        public override bool TryParse(ReadOnlySpan<byte> text, out T value) =>
            T.TryParse(Decode(text).ToString(), culture ?? CultureInfo.InvariantCulture, out value!);
    }
}
