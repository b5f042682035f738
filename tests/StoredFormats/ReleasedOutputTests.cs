namespace DryadNet.StoredFormats.Tests;

public sealed class ReleasedOutputTests : IDisposable
{
    private readonly DryadContext _context = DryadContext.Local();

    private enum Reordered : short
    {
        Blue,
        Other,
        Red,
    }

    public static TheoryData<string, string> Names =>
        [
            .. ReleasedOutput.All.Select(output => ("outputs-v1", output.Name)),
            .. ReleasedOutput.Changed.Select(name => ("outputs-v2", name)),
        ];

    public void Dispose() => _context.Dispose();

    [Theory]
    [MemberData(nameof(Names))]
    public void Output_ReadsAsTheReleaseReadIt_AlsoAfterAnAppend(string fixture, string name)
    {
        ReleasedOutput output = ReleasedOutput.All.Single(output => output.Name == name);
        string[] released = File.ReadAllLines(Fixture.PathOf($"{fixture}/{name.TrimEnd('/')}.read"));
        using TempFolder copy = Fixture.Copy(fixture);
        string stored = $"{copy[fixture]}/{name}";
        Assert.Equal(released, output.Read(_context, stored));

        string fresh = $"{copy.Path}/{name}";
        output.Write(_context, fresh, WriteMode.Replace);
        string[] added = output.Read(_context, fresh);
        output.Write(_context, stored, WriteMode.Append);

        Assert.Equal(released.Length, added.Length);
        Assert.Equal(released.Concat(added).Order(StringComparer.Ordinal), output.Read(_context, stored).Order(StringComparer.Ordinal));
    }

    [Fact]
    public void TableOfVersion2_KeepsTheNamesOfAnEnum() =>
        Assert.Equal(
            [new(Reordered.Blue), new(null), new((Reordered)7)],
            _context.GetTable<Shaded>(Fixture.PathOf("outputs-v2/scalars-table")).ToArray()
        );

    [Fact]
    public void FolderOfVersion2_KeepsTheChecksumsOfItsParts()
    {
        using TempFolder copy = Fixture.Copy("outputs-v2");
        string part = Directory.GetFiles(copy["outputs-v2/pairs-csv"], "*.csv").Order(StringComparer.Ordinal).First();
        File.WriteAllText(part, File.ReadAllText(part).Replace('x', 'y'));

        Assert.Contains(
            Path.GetFileName(part),
            Assert.ThrowsAny<DryadException>(() => _context.ReadCsv<string[]>(copy["outputs-v2/pairs-csv"]).ToArray()).Message
        );
    }

    private sealed record Shaded(Reordered? Shade);
}
