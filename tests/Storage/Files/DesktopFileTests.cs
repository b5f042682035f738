using static DryadNet.Storage.Tests.Files.StorageJob;

namespace DryadNet.Storage.Tests.Files;

/// <summary>What holds on every system. tests/Windows has the cases of a file system that ignores case.</summary>
public sealed class DesktopFileTests : IDisposable
{
    private static readonly string[] Litter = ["desktop.ini", "THUMBS.DB", "~$data.csv", ".DS_Store", "$RECYCLE.BIN/deleted.csv"];

    private readonly TempFolder _folder = new();

    public void Dispose() => _folder.Dispose();

    [Theory]
    [InlineData("", "data.csv ~data.csv")]
    [InlineData("**/*.csv", "data.csv ~data.csv")]
    [InlineData("d*", "data.csv")]
    [InlineData("~*", "~data.csv")]
    [InlineData("~$*", "~$data.csv")]
    [InlineData("desktop.ini", "desktop.ini")]
    public void FilesOfTheDesktop_AreReadOnlyWhenNamed(string uri, string expected)
    {
        Array.ForEach([.. Litter, "data.csv", "~data.csv"], name => _folder.Write(name, name));

        Assert.Equal(expected.Split(' '), Lines(_folder[uri]));
    }

    [Fact]
    public void FilesOfTheDesktop_DoNotMakeAFolderSomebodyElses()
    {
        Array.ForEach(Litter[..^1], name => _folder.Write($"out/{name}", name));

        WriteLines(_folder["out/"], WriteMode.Replace, ["old"]);
        WriteLines(_folder["out/"], WriteMode.Replace, ["new"]);

        Assert.Equal(["new"], Lines(_folder["out/"]));
        Assert.True(File.Exists(_folder["out/desktop.ini"]));
    }

    [Fact]
    public void Globs_FollowTheCaseRuleOfTheirFolder()
    {
        _folder.Write("JAN.CSV", "jan");
        _folder.Write("feb.csv", "feb");
        bool ignoresCase = File.Exists(_folder["jan.csv"]);

        Assert.Equal(ignoresCase ? ["jan", "feb"] : ["feb"], Lines(_folder["*.csv"]));
        Assert.Equal(ignoresCase, LetterCase.IsIgnoredIn(Uris.Resolve(_folder["not/there/yet/"])));
    }

    [Fact]
    public void TwoFilesThatDifferInCase_AreNotTakenForOne()
    {
        _folder.Write("a", "");
        _folder.Write("A", "");

        Assert.Equal(_folder.Files().Length == 1, LetterCase.IsIgnoredIn(Uris.AsFolder(Uris.Resolve(_folder.Path))));
    }
}
