namespace DryadNet.Testing;

/// <summary>What tests need from outside the checkout. What is missing skips the test, and fails it in CI.</summary>
internal static class TestEnvironment
{
    public static string RepositoryRoot { get; } = FindRoot();

    /// <summary>A path under the public data folder: DRYADNET_TEST_DATA, or ../shared/data beside the checkout.</summary>
    public static string Data(string relativePath)
    {
        string root = Environment.GetEnvironmentVariable("DRYADNET_TEST_DATA") ?? Path.Combine(RepositoryRoot, "..", "shared", "data");
        Require(Directory.Exists(root), "The public test data is not at ../shared/data; set DRYADNET_TEST_DATA to its folder.");
        return Path.GetFullPath(Path.Combine(root, relativePath));
    }

    public static void Require(bool available, string reason)
    {
        Assert.True(available || Environment.GetEnvironmentVariable("CI") != "true", reason);
        Assert.SkipUnless(available, reason);
    }

    private static string FindRoot()
    {
        var folder = new DirectoryInfo(AppContext.BaseDirectory);
        while (!File.Exists(Path.Combine(folder.FullName, "DryadNet.sln")))
        {
            folder = folder.Parent ?? throw new InvalidOperationException("The tests run from inside the checkout.");
        }

        return folder.FullName;
    }
}
