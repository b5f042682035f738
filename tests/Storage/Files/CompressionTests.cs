using System.IO.Compression;
using System.Text;
using static DryadNet.Storage.Tests.Files.StorageJob;

namespace DryadNet.Storage.Tests.Files;

public sealed class CompressionTests : IDisposable
{
    private static readonly string[] Numbers = [.. Enumerable.Range(0, 60).Select(i => (i * 7919).ToString())];
    private readonly TempFolder _folder = new();

    public void Dispose() => _folder.Dispose();

    [Theory]
    [InlineData("a.txt.gz")]
    [InlineData("a.txt.zst")]
    [InlineData("parts.gz/")]
    [InlineData("parts.zst/")]
    public void SeveralMembers_SomeOfThemEmpty_AreAllRead(string name)
    {
        WriteLines(_folder[name], WriteMode.Replace, [], Numbers, [], ["last"], []);
        WriteLines(_folder[name], WriteMode.Append, ["more"]);
        Assert.Equal([.. Numbers, "last", "more"], Lines(_folder[name], 10));
        Assert.All(_folder.Files().Where(file => !file.Contains('_')), file => Assert.EndsWith(Path.GetExtension(name.TrimEnd('/')), file));
    }

    [Theory]
    [InlineData("a.gz")]
    [InlineData("a.zst")]
    public void NoLines_MakeAValidFile(string name)
    {
        WriteLines(
            _folder[name],
            WriteMode.Replace,
            [
                [],
            ]
        );
        Assert.Empty(Lines(_folder[name]));
    }

    [Theory]
    [InlineData("a.gz")]
    [InlineData("a.zst")]
    public void CutShortAtAnyLength_IsAnError(string name)
    {
        WriteLines(_folder[name], WriteMode.Replace, Numbers);
        byte[] one = File.ReadAllBytes(_folder[name]),
            two = [.. one, .. one];
        foreach (int length in Enumerable.Range(0, two.Length).Where(length => length != one.Length))
        {
            File.WriteAllBytes(_folder[name], two[..length]);
            Assert.Contains($"'{_folder[name]}' is cut short", Assert.Throws<DryadException>(() => Lines(_folder[name])).Message);
        }
    }

    [Theory]
    [InlineData("a.gz")]
    [InlineData("a.zst")]
    public void FlippedBitOrPlainText_IsAnError(string name)
    {
        WriteLines(_folder[name], WriteMode.Replace, Numbers);
        byte[] bytes = File.ReadAllBytes(_folder[name]);
        bytes[bytes.Length / 2] ^= 1;
        File.WriteAllBytes(_folder[name], bytes);
        Assert.Throws<DryadException>(() => Lines(_folder[name]));
        Assert.Contains("rename it", Assert.Throws<DryadException>(() => Lines(_folder.Write(name, "plain text\n"))).Message);
    }

    [Fact]
    public void GzipMembersThatEndAnywhereInTheInflatersBuffer_AreAllRead()
    {
        for (int length = 8160; length < 8180; length++)
        {
            using (FileStream file = File.Create(_folder["a.gz"]))
            {
                foreach (string line in new[] { new string('x', length), "y" })
                {
                    using var member = new GZipStream(file, CompressionLevel.NoCompression, leaveOpen: true);
                    member.Write(Encoding.UTF8.GetBytes(line + "\n"));
                }
            }

            Assert.Equal([new string('x', length), "y"], Lines(_folder["a.gz"]));
        }
    }

    [Fact]
    public void GzipFollowedByOtherBytes_IsAnError()
    {
        WriteLines(_folder["a.gz"], WriteMode.Replace, Numbers);
        File.AppendAllBytes(_folder["a.gz"], new byte[512]);
        Assert.Contains("damaged", Assert.Throws<DryadException>(() => Lines(_folder["a.gz"])).Message);
    }
}
