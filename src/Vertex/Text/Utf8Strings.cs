using System.Buffers;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Text;

namespace DryadNet.Vertex;

/// <summary>
/// Methods of <see cref="string"/> on UTF-8. Each handles the plain case itself and leaves the rest, errors included, to the real method.
/// <para>
/// Substring can cut a surrogate pair in two. Such a half is kept as the three bytes that its code would take, which only
/// <see cref="DecodeSlice"/> reads; the planner never gives a substring to anything that expects valid UTF-8.
/// </para>
/// </summary>
internal static partial class Utf8Strings
{
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ref readonly Utf8Text NotNull(in Utf8Text text)
    {
        if (text.IsNull)
        {
            _ = text.Decode()!.Length;
        }

        return ref text;
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public static string? DecodeSlice(Utf8Text text)
    {
        ReadOnlySpan<byte> bytes = text.Bytes;
        bool startsCut = IsHalf(bytes),
            endsCut = bytes.Length >= (startsCut ? 6 : 3) && IsHalf(bytes[^3..]);
        return !startsCut && !endsCut
            ? text.Decode()
            : (startsCut ? Half(bytes) : "")
                + Encoding.UTF8.GetString(bytes[(startsCut ? 3 : 0)..^(endsCut ? 3 : 0)])
                + (endsCut ? Half(bytes[^3..]) : "");

        static bool IsHalf(ReadOnlySpan<byte> bytes) => bytes is [0xED, >= 0xA0, _, ..];
        static string Half(ReadOnlySpan<byte> bytes) => ((char)(0xD000 | ((bytes[1] & 0x3F) << 6) | (bytes[2] & 0x3F))).ToString();
    }

    public static Utf8Text Encode(string? value, TextArena arena)
    {
        if (value is null)
        {
            return default;
        }

        byte[] bytes = new byte[3 * value.Length];
        int written = 0;
        for (ReadOnlySpan<char> rest = value; !rest.IsEmpty;)
        {
            OperationStatus status = System.Text.Unicode.Utf8.FromUtf16(
                rest,
                bytes.AsSpan(written),
                out int read,
                out int count,
                replaceInvalidSequences: false
            );
            written += count;
            rest = rest[read..];
            if (status != OperationStatus.Done)
            {
                (bytes[written], bytes[written + 1], bytes[written + 2]) = (
                    0xED,
                    (byte)(0x80 | ((rest[0] >> 6) & 0x3F)),
                    (byte)(0x80 | (rest[0] & 0x3F))
                );
                written += 3;
                rest = rest[1..];
            }
        }

        return arena.Add(bytes.AsSpan(0, written));
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public static int Length(Utf8Text text) => NotNull(in text).IsAscii ? text.ByteCount : DecodeSlice(text)!.Length;

    public static bool IsNullOrEmpty(Utf8Text text) => text.ByteCount == 0;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static Utf8Text Substring(Utf8Text text, int start, int length, TextArena arena) =>
        !text.IsNull && (ulong)(uint)start + (uint)length <= (ulong)text.ByteCount && Ascii.IsValid(text.Bytes[..(start + length)])
            ? text.Slice(start, length)
            : Find(text, start, DecodeSlice(text)!.Substring(start, length), arena);

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public static Utf8Text Substring(Utf8Text text, int start, TextArena arena) =>
        !text.IsNull && (uint)start <= (uint)text.ByteCount && Ascii.IsValid(text.Bytes[..start])
            ? text.Slice(start, text.ByteCount - start)
            : Find(text, start, DecodeSlice(text)!.Substring(start), arena);

    /// <summary><c>text.Split(separator)[index]</c>.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static Utf8Text Field(Utf8Text text, char separator, int index)
    {
        if (text.IsBorrowed || text.IsNull)
        {
            return FieldOfAny(text, separator, index);
        }

        // A short text has all its pieces' ends in one mask.
        (uint ends, int start) = (text.PlacesOf((byte)separator) | (1u << text.ByteCount), 0);
        for (int i = 0; i != index && ends != 0; i++)
        {
            (start, ends) = (BitOperations.TrailingZeroCount(ends) + 1, ends & (ends - 1));
        }

        return ends == 0 ? FieldOfAny(text, separator, index) : text.Slice(start, BitOperations.TrailingZeroCount(ends) - start);
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    private static Utf8Text FieldOfAny(Utf8Text text, char separator, int index)
    {
        var splitter = new Utf8Splitter(in text, separator);
        for (int i = 0; splitter.Next(out Utf8Text piece); i++)
        {
            if (i == index)
            {
                return piece;
            }
        }

        return Array.Empty<Utf8Text>()[index];
    }

    /// <summary><c>text.Split(separator).Length</c>.</summary>
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public static int FieldCount(Utf8Text text, char separator) => NotNull(in text).Bytes.Count((byte)separator) + 1;

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public static bool Equal(Utf8Text text, string? other) =>
        other is null || text.IsNull ? other is null && text.IsNull
        : other.Length == text.ByteCount ? Ascii.Equals(text.Bytes, other)
        : other.Length < text.ByteCount && !Ascii.IsValid(other) && DecodeSlice(text) == other;

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public static bool StartsWith(Utf8Text text, char value) =>
        char.IsAscii(value) ? NotNull(in text).Bytes.StartsWith((byte)value) : DecodeSlice(text)!.StartsWith(value);

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public static bool Contains(Utf8Text text, char value) =>
        char.IsAscii(value) ? NotNull(in text).Bytes.Contains((byte)value) : DecodeSlice(text)!.Contains(value);

    [SkipLocalsInit]
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public static bool Contains(Utf8Text text, string value)
    {
        Span<byte> ascii = stackalloc byte[128];
        return value is not null && Ascii.FromUtf16(value, ascii, out int length) == OperationStatus.Done
            ? NotNull(in text).Bytes.IndexOf(ascii[..length]) >= 0
            : DecodeSlice(text)!.Contains(value!, StringComparison.Ordinal);
    }

    /// <summary>Digits alone mean the same in every culture.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static int ParseInt32(Utf8Text text, IFormatProvider? provider) =>
        Digits(text, 9) is >= 0 and long value ? (int)value : int.Parse(DecodeSlice(text)!, provider);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static long ParseInt64(Utf8Text text, IFormatProvider? provider) =>
        Digits(text, 18) is >= 0 and long value ? value : long.Parse(DecodeSlice(text)!, provider);

    public static double ParseDouble(Utf8Text text, IFormatProvider? provider) =>
        Ascii.IsValid(text.Bytes) && double.TryParse(text.Bytes, provider, out double value) && double.IsFinite(value)
            ? value
            : double.Parse(DecodeSlice(text)!, provider);

    /// <summary>The value of a text of at most so many digits, or -1 for any other text.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static long Digits(Utf8Text text, int most)
    {
        if ((uint)(text.ByteCount - 1) >= sizeof(ulong))
        {
            return ManyDigits(text, most);
        }

        // With zeros in front there are eight digits.
        ulong digits = (text.Head ^ DigitWord.Zeros) << (8 * (sizeof(ulong) - text.ByteCount));
        return DigitWord.NonDigits(digits) == 0 ? DigitWord.ValueOf(digits) : -1;
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    private static long ManyDigits(Utf8Text text, int most)
    {
        ReadOnlySpan<byte> bytes = text.Bytes;
        long value = 0;
        if (bytes.IsEmpty || bytes.Length > most)
        {
            return -1;
        }

        foreach (byte digit in bytes)
        {
            if ((uint)(digit - '0') > 9)
            {
                return -1;
            }

            value = (value * 10) + (digit - '0');
        }

        return value;
    }

    /// <summary>A substring as a slice of its text, which needs no memory, unless a surrogate pair is or was cut.</summary>
    private static Utf8Text Find(Utf8Text text, int start, string substring, TextArena arena)
    {
        bool cut = substring.Length > 0 && (char.IsLowSurrogate(substring[0]) || char.IsHighSurrogate(substring[^1]));
        return cut || substring.Length == 0
            ? Encode(substring, arena)
            : text.Slice(Encoding.UTF8.GetByteCount(DecodeSlice(text).AsSpan(0, start)), Encoding.UTF8.GetByteCount(substring));
    }
}
