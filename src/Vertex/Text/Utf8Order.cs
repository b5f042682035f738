using System.Buffers.Binary;
using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>
/// Ordinal order of texts, which is that of their UTF-16 code units. Bytes order the same way, except among the characters from
/// U+D000 up, whose first byte is 0xED or more.
/// </summary>
internal static class Utf8Order
{
    private const byte FirstIrregular = 0xED;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ulong Prefix(Utf8Text text)
    {
        ulong head = BinaryPrimitives.ReverseEndianness(text.Head);
        return (head & 0x8080_8080_8080_8080) == 0 ? head : CutAtIrregular(head);
    }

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

    private static ulong CutAtIrregular(ulong head)
    {
        for (int shift = 56; shift >= 0; shift -= 8)
        {
            if ((byte)(head >> shift) >= FirstIrregular)
            {
                return (((head >> shift) & ~0xFFUL) | FirstIrregular) << shift;
            }
        }

        return head;
    }
}
