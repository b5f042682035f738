using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace DryadNet.Vertex.Tests;

public sealed class PaddingTests
{
    [Fact]
    public void EqualRows_WithOtherLeftoversBetweenTheirFields_HaveOneFingerprint()
    {
        static ulong Fingerprint(byte leftover, long value)
        {
            var rows = new Cell<long?>[37];
            Span<byte> bytes = MemoryMarshal.AsBytes(rows.AsSpan());
            Array.Fill(rows, new Cell<long?>(value));
            for (int row = 0; row < rows.Length; row++)
            {
                bytes.Slice((16 * row) + 1, 7).Fill(leftover);
            }

            using var writer = new BlockWriter(new CodecContext(), ChannelCompression.None, _ => { });
            writer.Write<Cell<long?>>(rows);
            writer.WriteEndMark();
            return writer.Fingerprint;
        }

        Assert.Equal(Fingerprint(0, 5), Fingerprint(0xAB, 5));
        Assert.NotEqual(Fingerprint(0, 5), Fingerprint(0, 6));
    }

    [Fact]
    public void OnlyPadding_IsCleared()
    {
        Assert.Equal(9, KeptBytes<Cell<long?>>());
        Assert.Equal(17, KeptBytes<Cell<decimal?>>());
        Assert.Equal(1 + 8 + 4 + 2, KeptBytes<(bool, double, DayOfWeek, char)>());
        Assert.Equal(1 + 1 + 8 + 1, KeptBytes<((byte, DateTime)?, byte)>());
        Assert.Equal(1 + 16 + 16 + 16, KeptBytes<(byte, Guid, Int128, Utf8Text)>());
        Assert.Equal(1 + 12 + 24 + 8, KeptBytes<(byte, Fixed, Inline, Union)>());
        Assert.Equal(1 + Vector<byte>.Count, KeptBytes<(byte, Vector<int>)>());
        Assert.Equal(0, KeptBytes<ValueTuple>());
    }

    /// <summary>Of each row, over enough rows to end within a vector.</summary>
    private static double KeptBytes<T>()
        where T : struct
    {
        const int rows = 131;
        byte[] bytes = [.. Enumerable.Repeat(byte.MaxValue, rows * Unsafe.SizeOf<T>())];
        Padding<T>.Clear(bytes);
        Assert.All(bytes.Chunk(Unsafe.SizeOf<T>()), row => Assert.Equal(bytes[..row.Length], row));
        return (double)bytes.Count(kept => kept != 0) / rows;
    }

    private unsafe struct Fixed
    {
        public fixed int Numbers[3];
    }

    [InlineArray(3)]
    private struct Inline
    {
        private long _element;
    }

    [StructLayout(LayoutKind.Explicit)]
    private struct Union
    {
        [FieldOffset(0)]
        public long Whole;

        [FieldOffset(0)]
        public byte Low;
    }
}
