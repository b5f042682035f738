namespace DryadNet.Deploy.Tests;

/// <summary>Where the files under test are.</summary>
internal static class Repository
{
    /// <summary>The tool's own executable, as users have it on their PATH.</summary>
    public static string Tool => Path.ChangeExtension(ChildProcess.Dryad()[1], null);

    public static string File(string path) => Path.Combine(TestEnvironment.RepositoryRoot, path);

    public static string Sample(string name) => ChildProcess.Built($"samples/{name}", name)[1];

    public static void RequireProgram(string program) =>
        TestEnvironment.Require(
            ChildProcess.Run(["sh", "-c", $"command -v {program}"]).Code == 0,
            $"{program} is not on the PATH. Run: eval \"$(tests/services start kubernetes DIR)\""
        );
}
