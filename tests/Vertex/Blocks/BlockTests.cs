namespace DryadNet.Vertex.Tests;

public sealed class BlockTests
{
    private static readonly string[] Texts = [.. Enumerable.Range(0, 5000).Select(i => i % 50 == 0 ? null : new string('x', i % 40) + i)];

    [Theory]
    [InlineData(ChannelCompression.None)]
    [InlineData(ChannelCompression.Auto)]
    [InlineData(ChannelCompression.Lz4)]
    [InlineData(ChannelCompression.Zstd)]
    public void RowsWithTextsAndObjects_ComeBackAsTheyWere(ChannelCompression compression)
    {
        byte[] bytes = Write(compression);
        Assert.Equal(Texts.Concat(Texts).Select(text => $"{text}/{text}"), Read([.. bytes, .. bytes]));
        Assert.Equal(compression == ChannelCompression.None, bytes.Length == Write(ChannelCompression.None).Length);
    }

    [Fact]
    public void AStreamCutShortOrWithOneBitFlipped_IsReportedAsDamaged()
    {
        byte[] bytes = Write(ChannelCompression.Lz4);
        foreach (int offset in new[] { 0, 3, 17, 31, 32, 1000, bytes.Length / 2, bytes.Length - 33, bytes.Length - 32, bytes.Length - 1 })
        {
            byte[] flipped = [.. bytes];
            flipped[offset] ^= 4;
            Assert.Throws<InvalidDataException>(() => Read(flipped));
            Assert.Throws<InvalidDataException>(() => Read(bytes[..offset]));
        }
    }

    private static byte[] Write(ChannelCompression compression)
    {
        using var arena = new TextArena();
        using var rows = new RowBuffer<Pair>(new MemoryMeter());
        foreach (string text in Texts)
        {
            rows.Add(new Pair { Text = Utf8Strings.Encode(text, arena), Object = text });
        }

        var stream = new MemoryStream();
        rows.WriteBlocks(stream, compression);
        return stream.ToArray();
    }

    private static List<string> Read(byte[] bytes)
    {
        var read = new List<string>();
        using var reader = new RowReader<Pair>([new Bytes(bytes)]);
        while (reader.Next())
        {
            read.AddRange(reader.Batch.ToArray().Select(row => $"{row.Text.Decode()}/{row.Object}"));
        }

        return read;
    }

    private struct Pair : IRow<Pair>
    {
        public Utf8Text Text;
        public string Object;

        public static int TextCount => 1;

        public static ref Utf8Text TextAt(ref Pair row, int index) => ref row.Text;
    }

    private sealed class Bytes(byte[] bytes) : BlockSegment
    {
        public override Stream Open() => new MemoryStream(bytes);

        public override Exception Damaged(string reason) => new InvalidDataException(reason);
    }
}
