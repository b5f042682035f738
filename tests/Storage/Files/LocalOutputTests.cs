using System.Runtime.Versioning;
using DryadNet.Vertex;
using static DryadNet.Storage.Tests.Files.StorageJob;

namespace DryadNet.Storage.Tests.Files;

public sealed class LocalOutputTests : OutputTests, IDisposable
{
    private readonly TempFolder _folder = new();

    protected override string Root => _folder.Path + "/";

    public void Dispose() => _folder.Dispose();

    [Fact]
    public void LinesOfAnyLength_AreWrittenAlikeFromStringsAndFromText()
    {
        string[] lines = ["", null, "é😀", new('x', (128 << 10) - 9), "abc", new('€', 200_000), new('y', 128 << 10), "end"];
        using var arena = new TextArena();
        WriteLines(_folder["strings"], WriteMode.Replace, lines);
        WriteAll(new LinesSink(_folder["text"], new()), [.. lines.Select(line => line is null ? default(Utf8Text) : arena.Add(line))]);
        Assert.All(["strings", "text"], name => Assert.Equal(string.Join('\n', lines) + "\n", File.ReadAllText(_folder[name])));
    }

    [Fact]
    public void LoneSurrogate_IsRefused_AndNotEvenTheFoldersMadeForTheOutputAreLeft()
    {
        Assert.All(
            ["new/deep/out.txt", "new/out/"],
            name =>
                Assert.Contains(
                    "U+D83D",
                    Assert.Throws<DryadException>(() => WriteLines(_folder[name], WriteMode.Replace, ["a"], ["\uD83D"])).Message
                )
        );
        Assert.Empty(Directory.GetFileSystemEntries(Root));
    }

    [Fact]
    public void Append_EndsALastLineThatHasNoEnd()
    {
        WriteLines(_folder.Write("a.txt", "old"), WriteMode.Append, ["new"]);
        Assert.Equal("old\nnew\n", File.ReadAllText(_folder["a.txt"]));
    }

    [Fact]
    [UnsupportedOSPlatform("windows")]
    public void Replace_KeepsTheFilesPermissions_AndLinksToIt()
    {
        Assert.SkipWhen(OperatingSystem.IsWindows(), "Windows has no file modes.");
        File.SetUnixFileMode(_folder.Write("private", "old"), UnixFileMode.UserRead | UnixFileMode.UserWrite);
        File.CreateSymbolicLink(_folder["link"], "private");
        WriteLines(_folder["link"], WriteMode.Replace, ["new"]);
        Assert.Equal("new\n", File.ReadAllText(_folder["private"]));
        Assert.Equal(UnixFileMode.UserRead | UnixFileMode.UserWrite, File.GetUnixFileMode(_folder["private"]));
    }

    [Theory]
    [InlineData("file/out.txt", "Cannot write to the folder '{0}file/'")]
    [InlineData("file/out/", "Cannot write to the folder '{0}file/out/'")]
    [InlineData("file/", "which is a file")]
    [InlineData("folder", "which is a folder")]
    public void PlaceThatCannotBeWritten_IsNamed(string name, string expected)
    {
        _folder.Write("file", "old");
        _folder.Write("folder/a", "old");
        Assert.Contains(
            string.Format(expected, Root),
            Assert.Throws<DryadException>(() => WriteLines(Root + name, WriteMode.Replace, ["a"])).Message
        );
        Assert.Equal(["file", "folder/a"], Files());
    }

    [Theory]
    [InlineData("*.txt", WriteMode.Replace, "", "cannot be a glob")]
    [InlineData("a.txt", WriteMode.Replace, "Length", "End the uri with /")]
    [InlineData("a/", WriteMode.Replace, "Size", "no such member. It has: Length")]
    [InlineData("a/", WriteMode.Replace, "Length length", "twice")]
    [InlineData("a/", WriteMode.ReplacePartitions, "", "needs PartitionBy")]
    public void OptionsThatDoNotFit_AreRefusedBeforeTheJob(string name, WriteMode mode, string members, string expected)
    {
        var write = new WriteOptions { Mode = mode, PartitionBy = members.Split(' ', StringSplitOptions.RemoveEmptyEntries) };
        Assert.Contains(expected, Assert.Throws<DryadPlanException>(() => new LinesSink(Root + name, write)).Message);
    }

    [Fact]
    public void ManyFolders_KeepTheOrderWithinEach()
    {
        string[] lines = [.. Enumerable.Range(0, 15_000).Select(i => i.ToString().PadLeft(5 + (i * 7 % 40)))];
        WriteAll(new LinesSink(_folder["out/"], new() { PartitionBy = ["Length"] }), lines[..14_000], lines[14_000..]);
        Assert.Equal(lines.OrderBy(line => $"{line.Length}/", StringComparer.Ordinal), Lines(_folder["out"]));
    }

    [Theory]
    [InlineData("\"rows\": 1", "\"rows\": 2", "is damaged")]
    [InlineData("}}", "", "is damaged")]
    [InlineData("\"version\": 2", "\"version\": 3", "Upgrade DryadNet")]
    public void ManifestThatIsDamagedOrNewer_IsRefused(string from, string to, string expected)
    {
        WriteLines(_folder["out/"], WriteMode.Replace, ["a"]);
        _folder.Write("out/_dryad.json", File.ReadAllText(_folder["out/_dryad.json"]).Replace(from, to));
        Assert.Contains(expected, Assert.Throws<DryadException>(() => Lines(_folder["out/"])).Message);
    }

    [Theory]
    [MemberData(nameof(FileAndFolder))]
    public void NextJob_RemovesWhatADeadOneStaged(string name)
    {
        using (var dead = new StorageJob())
        {
            dead.Stage(new LinesSink(Root + name, new()), ["dead"]);
        }

        WriteLines(Root + name, WriteMode.Replace, ["a"]);
        Assert.Equal(name.EndsWith('/') ? 3 : 1, Files().Length);
    }
}
