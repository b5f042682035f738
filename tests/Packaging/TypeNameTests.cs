using System.Text.RegularExpressions;

namespace DryadNet.Packaging.Tests;

public partial class TypeNameTests
{
    // The parts of a partial class share a folder, as do a type and its generic namesake.
    [Fact]
    public void NoName_IsDeclaredInTwoFolders()
    {
        string source = Path.Combine(TestEnvironment.RepositoryRoot, "src");
        ILookup<string, string> folders = Directory
            .EnumerateFiles(source, "*.cs", SearchOption.AllDirectories)
            .Select(file => (Folder: Path.GetRelativePath(source, Path.GetDirectoryName(file)), File: file))
            .Where(file => !file.Folder.Split(Path.DirectorySeparatorChar).Intersect(["bin", "obj"]).Any())
            .SelectMany(file =>
                Declaration().Matches(File.ReadAllText(file.File)).Select(match => (Name: match.Groups[1].Value, file.Folder))
            )
            .Distinct()
            .ToLookup(type => type.Name, type => type.Folder);

        Assert.Equal(["Client"], folders["DryadContext"]);
        Assert.Empty(folders.Where(name => name.Count() > 1).Select(name => $"{name.Key}: {string.Join(", ", name)}"));
    }

    // A nested type is indented, and its owner's name tells it apart.
    [GeneratedRegex(
        @"^(?:internal|public) [a-z ]*?(?:record struct|record class|record|class|struct|interface|enum|delegate \S+) (\w+)",
        RegexOptions.Multiline
    )]
    private static partial Regex Declaration();
}
