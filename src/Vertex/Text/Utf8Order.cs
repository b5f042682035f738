using System.Buffers.Binary;
using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>
/// Ordinal order of texts, which is that of their UTF-16 code units. Bytes order the same way, except among the characters from
/// U+D000 up, whose first byte is 0xED or more.
/// </summary>
internal static class Utf8Order
{
    /// <summary>The bytes of a text that a prefix holds. Its last byte says how many of them the text has, or that it goes on.</summary>
    public const int PrefixBytes = 7;

    private const byte FirstIrregular = 0xED;
    private const byte GoesOn = PrefixBytes + 2;
    private const byte Cut = 0xFF;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ulong Prefix(Utf8Text text) => Prefix(BinaryPrimitives.ReverseEndianness(text.Head), text.IsNull ? -1 : text.ByteCount);

    /// <summary>The prefix of what follows an offset within the text.</summary>
    public static ulong Prefix(Utf8Text text, int offset)
    {
        if (offset == 0)
        {
            return Prefix(text);
        }

        // The last eight bytes of a short rest can be loaded, since seven come before the offset.
        ReadOnlySpan<byte> bytes = text.Bytes;
        int from = Math.Min(offset, bytes.Length - sizeof(ulong));
        return Prefix(BinaryPrimitives.ReadUInt64BigEndian(bytes[from..]) << (8 * (offset - from)), bytes.Length - offset);
    }

    /// <summary>What is known of two texts with this prefix, given what follows from their being equal.</summary>
    public static Tie TieOf(ulong prefix, Tie ifEqual) =>
        (byte)prefix switch
        {
            Cut => Tie.Compare,
            GoesOn => Tie.RestOfText,
            _ => ifEqual,
        };

    public static int Compare(Utf8Text left, Utf8Text right)
    {
        if (left.IsNull || right.IsNull)
        {
            return right.IsNull.CompareTo(left.IsNull);
        }

        ReadOnlySpan<byte> a = left.Bytes,
            b = right.Bytes;
        int same = a.CommonPrefixLength(b);
        if (same == a.Length || same == b.Length)
        {
            return a.Length - b.Length;
        }

        return a[same] < FirstIrregular || b[same] < FirstIrregular
            ? a[same] - b[same]
            : string.CompareOrdinal(Utf8Strings.DecodeSlice(left), Utf8Strings.DecodeSlice(right));
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static ulong Prefix(ulong head, int length)
    {
        ulong prefix = (head & ~0xFFUL) | (uint)Math.Min(length + 1, GoesOn);
        return (prefix & 0x8080_8080_8080_8080) == 0 ? prefix : CutAtIrregular(prefix);
    }

    private static ulong CutAtIrregular(ulong head)
    {
        for (int shift = 56; shift > 0; shift -= 8)
        {
            if ((byte)(head >> shift) >= FirstIrregular)
            {
                return ((((head >> shift) & ~0xFFUL) | FirstIrregular) << shift) | Cut;
            }
        }

        return head;
    }
}
