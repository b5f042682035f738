namespace DryadNet.Tests.Formats;

/// <summary>Compressed files that are long enough to be decompressed ahead of their reader.</summary>
public sealed class CompressedQueryTests : IDisposable
{
    private const int Lines = 200_000;

    private readonly TempFolder _folder = new();
    private readonly DryadContext _context = Contexts.Create(new DryadOptions { Parallelism = 2 });

    public void Dispose()
    {
        _context.Dispose();
        _folder.Dispose();
    }

    [Theory]
    [InlineData("a.txt.gz")]
    [InlineData("a.txt.zst")]
    public void LinesComeInOrder_AndAFileThatIsCutShortFailsOnlyAtItsEnd(string name)
    {
        _context.Range(0, Lines).Select(i => "line " + i).WriteLines(_folder[name]);
        Assert.Equal(Enumerable.Range(0, Lines).Select(i => "line " + i), _context.ReadLines(_folder[name]).ToList());

        File.WriteAllBytes(_folder[name], File.ReadAllBytes(_folder[name])[..^20]);
        Assert.Equal("line 150000", _context.ReadLines(_folder[name]).First(line => line == "line 150000"));
        Assert.Contains("is cut short", Assert.ThrowsAny<DryadException>(() => _context.ReadLines(_folder[name]).Count()).Message);
    }
}
