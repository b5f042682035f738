using System.Text;
using K4os.Compression.LZ4;

namespace DryadNet.Storage.Tests.Formats;

public sealed class DecompressorTests
{
    private static readonly byte[] Block = Encoding.UTF8.GetBytes(
        string.Concat(Enumerable.Range(0, 3000).Select(i => $"row {i * i % 977};"))
    );

    [Fact]
    public void NativeDecompressors_AreFoundOnLinux()
    {
        Assert.SkipUnless(OperatingSystem.IsLinux(), "Only the library for Linux is known to export them.");

        Assert.IsType<NativeDecompressors>(Decompressors.Fastest);
    }

    [Theory]
    [InlineData(false, false)]
    [InlineData(false, true)]
    [InlineData(true, false)]
    [InlineData(true, true)]
    public void Block_MustFillItsOutputExactly_AndDamageStaysInsideIt(bool isPort, bool isZstd)
    {
        Decompressors codecs = isPort ? new Decompressors() : Decompressors.Fastest;
        byte[] stored = isZstd ? Zstd() : Lz4(),
            output = new byte[Block.Length + 64];
        bool Fills(ReadOnlySpan<byte> from, int length) =>
            isZstd ? codecs.FromZstd(from, output.AsSpan(0, length)) : codecs.FromLz4(from, output.AsSpan(0, length));

        Assert.True(Fills(stored, Block.Length));
        Assert.Equal(Block, output[..Block.Length]);
        Assert.False(Fills(stored, Block.Length - 1));
        Assert.False(Fills(stored.AsSpan(..^1), Block.Length));
        Assert.False(Fills([], Block.Length));
        var random = new Random(1);
        for (int round = 0; round < 300; round++)
        {
            byte[] damaged = [.. stored];
            damaged[random.Next(damaged.Length)] = (byte)random.Next(256);
            _ = Fills(damaged, Block.Length);
        }

        Assert.Equal(new byte[64], output[Block.Length..]);
        Assert.False(Fills(stored, Block.Length + 1));
    }

    [Theory]
    [InlineData(false, 1)]
    [InlineData(false, 100_000)]
    [InlineData(true, 100_000)]
    public void ZstdStream_GivesAllFrames_AndRefusesAnyCut(bool isPort, int step)
    {
        byte[] frame = Zstd();
        byte[] Content(byte[] stored)
        {
            using Stream content = (isPort ? new Decompressors() : Decompressors.Fastest).OpenZstd(new MemoryStream(stored), 27);
            using var copy = new MemoryStream();
            byte[] buffer = new byte[step];
            for (int read; (read = content.Read(buffer)) > 0; )
            {
                copy.Write(buffer, 0, read);
            }

            return copy.ToArray();
        }

        Assert.Equal([.. Block, .. Block], Content([.. frame, .. Compression.Empty(CompressionKind.Zstd), .. frame]));
        Assert.All(
            [1, 5, frame.Length / 2, frame.Length - 1],
            cut => Assert.Throws<EndOfStreamException>(() => Content([.. frame, .. frame[..cut]]))
        );
        Assert.Throws<ZstdSharp.ZstdException>(() => Content([.. frame, .. "not a frame"u8]));
    }

    private static byte[] Zstd()
    {
        using var compressor = new ZstdSharp.Compressor();
        return compressor.Wrap(Block).ToArray();
    }

    private static byte[] Lz4()
    {
        byte[] stored = new byte[Block.Length];
        return stored[..LZ4Codec.Encode(Block, stored)];
    }
}
