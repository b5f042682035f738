namespace DryadNet.StoredFormats.Tests;

public sealed class ReleasedOutputTests : IDisposable
{
    private const string Outputs = "outputs-v1";

    private readonly DryadContext _context = DryadContext.Local();

    public static TheoryData<string> Names => [.. ReleasedOutput.All.Select(output => output.Name)];

    public void Dispose() => _context.Dispose();

    [Theory]
    [MemberData(nameof(Names))]
    public void Output_ReadsAsTheReleaseReadIt_AlsoAfterAnAppend(string name)
    {
        ReleasedOutput output = ReleasedOutput.All.Single(output => output.Name == name);
        string[] released = File.ReadAllLines(Fixture.PathOf($"{Outputs}/{name.TrimEnd('/')}.read"));
        using TempFolder copy = Fixture.Copy(Outputs);
        string stored = $"{copy[Outputs]}/{name}";
        Assert.Equal(released, output.Read(_context, stored));

        string fresh = $"{copy.Path}/{name}";
        output.Write(_context, fresh, WriteMode.Replace);
        string[] added = output.Read(_context, fresh);
        output.Write(_context, stored, WriteMode.Append);

        Assert.Equal(released.Length, added.Length);
        Assert.Equal(released.Concat(added).Order(StringComparer.Ordinal), output.Read(_context, stored).Order(StringComparer.Ordinal));
    }
}
