namespace DryadNet.StoredFormats.Tests;

/// <summary>The fixture is compressed CSV from two jobs, with what a killed job leaves: a staging folder and an unlisted part.</summary>
public sealed class FolderTests : IDisposable
{
    private const string Name = "folder-v1.gz";
    private static readonly Sale[] Sales = [new(1, "Oslo"), new(2, "a/b"), new(3, null), new(4, "Oslo")];

    private readonly DryadContext _context = DryadContext.Local();

    public void Dispose() => _context.Dispose();

    [Fact]
    public void CommittedParts_AreRead() => Assert.Equal(Sales, Read(Fixture.PathOf(Name)));

    [Theory]
    [InlineData(WriteMode.Append, new[] { 1, 2, 3, 4, 5 })]
    [InlineData(WriteMode.ReplacePartitions, new[] { 2, 3, 5 })]
    [InlineData(WriteMode.Replace, new[] { 5 })]
    public void Writing_KeepsWhatItShould_AndRemovesWhatAKilledJobLeft(WriteMode mode, int[] ids)
    {
        using TempFolder copy = Fixture.Copy(Name);
        Assert.Contains(copy.Files(), file => file.StartsWith($"{Name}/_dryad-staging-"));

        _context.From<Sale>([new(5, "Oslo")]).WriteCsv(copy[Name] + "/", write: new() { Mode = mode, PartitionBy = ["City"] });

        Assert.Equal(ids, Read(copy[Name]).Select(sale => sale.Id));
        Assert.Equal(ids.Length + 2, copy.Files().Length);
    }

    private IEnumerable<Sale> Read(string folder) => _context.ReadCsv<Sale>(folder).ToArray().OrderBy(sale => sale.Id);

    private sealed record Sale(int Id, string City);
}
