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

    /// <summary>The test server's endpoint. Anything but its own settings could reach somebody's real account.</summary>
    public static string RequireS3()
    {
        string endpoint = Environment.GetEnvironmentVariable("AWS_ENDPOINT_URL");
        Require(
            endpoint?.StartsWith("http://127.0.0.1:") == true
                && Environment.GetEnvironmentVariable("AWS_ENDPOINT_URL_S3") is null
                && Environment.GetEnvironmentVariable("AWS_ACCESS_KEY_ID") == "dryadnet"
                && Environment.GetEnvironmentVariable("AWS_EC2_METADATA_DISABLED") == "true",
            "There is no S3 server. Run: eval \"$(tests/services start s3 DIR)\""
        );
        return endpoint;
    }

    /// <summary>Every test server is on loopback, which .NET would otherwise reach through a proxy, here and in child processes.</summary>
    [System.Runtime.CompilerServices.ModuleInitializer]
    internal static void BypassProxies()
    {
        string others = Environment.GetEnvironmentVariable("no_proxy") ?? Environment.GetEnvironmentVariable("NO_PROXY");
        Environment.SetEnvironmentVariable("no_proxy", $"127.0.0.1,localhost,{others}");
    }

    /// <summary>Keeps the logs of jobs, here and in child processes, out of the user's home.</summary>
    [System.Runtime.CompilerServices.ModuleInitializer]
    internal static void RedirectJobLogs() =>
        Environment.SetEnvironmentVariable(
            "DRYADNET_JOBS",
            Path.Combine(Path.GetTempPath(), $"dryadnet-test-jobs-{Environment.UserName}", AppDomain.CurrentDomain.FriendlyName)
        );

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
