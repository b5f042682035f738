using System.Diagnostics;

namespace DryadNet.Tests.RandomQueries;

/// <summary>The kernels on a processor without vector instructions. The runtime reads that switch when a process starts.</summary>
public sealed class PortableCodeTests
{
    [Fact]
    public void RandomQueries_WithoutHardwareIntrinsics_GiveWhatTheDebugContextGives() =>
        RunWithoutIntrinsics(nameof(RandomQueryTests.RandomQueries_GiveWhatTheDebugContextGives));

    internal static void RunWithoutIntrinsics(string test)
    {
        string program = Path.ChangeExtension(typeof(PortableCodeTests).Assembly.Location, OperatingSystem.IsWindows() ? ".exe" : null);
        var start = new ProcessStartInfo(program, ["-noColor", "-method", $"*.{test}"])
        {
            Environment =
            {
                ["DOTNET_EnableHWIntrinsic"] = "0",
                ["DRYADNET_RANDOM_SEED"] = "5000",
                ["DRYADNET_RANDOM_QUERIES"] = "10",
            },
        };
        Assert.Contains("Total: 1, Errors: 0, Failed: 0, Skipped: 0", Processes.Succeed(start), StringComparison.Ordinal);
    }
}
