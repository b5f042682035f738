using System.IO.Hashing;
using DryadNet.Storage.Parquet;

namespace DryadNet.Storage.Tests.Formats;

public sealed class PageChecksumTests
{
    [Fact]
    public void Checksum_IsTheLibrarys_AtEveryLengthAndAlignment()
    {
        byte[] bytes = new byte[100_000];
        new Random(1).NextBytes(bytes);

        Assert.All(
            Enumerable.Range(0, 600).Append(99_000),
            length =>
                Assert.Equal(Crc32.HashToUInt32(bytes.AsSpan(length % 17, length)), PageChecksum.Of(bytes.AsSpan(length % 17, length)))
        );
    }
}
