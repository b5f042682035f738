using System.Diagnostics;

namespace DryadNet.Tests.RandomQueries;

/// <summary>The kernels on a processor without vector instructions. The runtime reads that switch when a process starts.</summary>
public sealed class PortableCodeTests
{
    [Fact]
    public async Task RandomQueries_WithoutHardwareIntrinsics_GiveWhatTheDebugContextGives()
    {
        string program = Path.ChangeExtension(typeof(PortableCodeTests).Assembly.Location, OperatingSystem.IsWindows() ? ".exe" : null);
        var start = new ProcessStartInfo(
            program,
            ["-noColor", "-method", $"*.{nameof(RandomQueryTests.RandomQueries_GiveWhatTheDebugContextGives)}"]
        )
        {
            RedirectStandardOutput = true,
            Environment =
            {
                ["DOTNET_EnableHWIntrinsic"] = "0",
                ["DRYADNET_RANDOM_SEED"] = "5000",
                ["DRYADNET_RANDOM_QUERIES"] = "10",
            },
        };
        using Process process = Process.Start(start)!;
        string output = await process.StandardOutput.ReadToEndAsync(TestContext.Current.CancellationToken);
        Assert.Contains("Total: 1, Errors: 0, Failed: 0, Skipped: 0", output, StringComparison.Ordinal);
    }
}
