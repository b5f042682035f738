namespace DryadNet.StoredFormats.Tests;

internal static class Fixture
{
    /// <summary>The dryad tool, built in the configuration of these tests.</summary>
    public static string Tool { get; } =
        Path.Combine(
            TestEnvironment.RepositoryRoot,
            "src",
            "Cli",
            Path.GetRelativePath(Path.Combine(AppContext.BaseDirectory, "..", "..", ".."), AppContext.BaseDirectory),
            "DryadNet.Cli.dll"
        );

    public static string PathOf(string name) => Path.Combine(TestEnvironment.RepositoryRoot, "tests", "StoredFormats", "Fixtures", name);

    /// <summary>A folder that holds a copy of the fixture, under its name, for a test to change.</summary>
    public static TempFolder Copy(string name)
    {
        var copy = new TempFolder();
        foreach (string file in Directory.GetFiles(PathOf(name), "*", SearchOption.AllDirectories))
        {
            string path = copy[Path.GetRelativePath(PathOf(""), file)];
            Directory.CreateDirectory(Path.GetDirectoryName(path));
            File.Copy(file, path);
        }

        return copy;
    }
}
