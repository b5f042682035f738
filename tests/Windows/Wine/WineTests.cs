using System.Diagnostics;

namespace DryadNet.Wine.Tests;

/// <summary>Runs tests/Windows/Suite: under Wine, in a prefix of its own, or directly on Windows.</summary>
public sealed class WineTests : IDisposable
{
    private readonly TempFolder _folder = new();

    public void Dispose() => _folder.Dispose();

    [Fact]
    public void WindowsSuite_Passes()
    {
        string tests = Path.Combine(TestEnvironment.RepositoryRoot, "tests", "Windows");
        string configuration = Path.GetRelativePath(Path.Combine(tests, "Wine"), AppContext.BaseDirectory);
        string suite = Path.Combine(tests, "Suite", configuration, "win-x64", "DryadNet.Windows.Suite.exe");
        TestEnvironment.Require(
            File.Exists(suite),
            "The suite has not been built for Windows. Run: dotnet test tests/Windows/Wine -p:Wine=true"
        );

        string output = OperatingSystem.IsWindows() ? Processes.Succeed(Start(suite, "-noColor")) : UnderWine(suite);

        Assert.Matches("Total: [1-9][0-9]*, Errors: 0, Failed: 0, Skipped: 0", output);
    }

    private string UnderWine(string suite)
    {
        TestEnvironment.Require(
            Environment.GetEnvironmentVariable("PATH").Split(Path.PathSeparator).Any(folder => File.Exists(Path.Combine(folder, "wine"))),
            "Wine is not installed. On Debian: apt-get install --no-install-recommends wine wine64"
        );
        try
        {
            // Otherwise a new prefix offers to download Mono and Gecko. Later .NET needs mscoree to load its assemblies.
            ProcessStartInfo boot = Start("wineboot", "--init");
            boot.Environment["WINEDLLOVERRIDES"] = "mscoree=;mshtml=";
            Processes.Succeed(boot);
            return Processes.Succeed(Start("wine", suite, "-noColor"));
        }
        finally
        {
            // The prefix's own server, which would go on writing to it.
            Processes.Run(Start("wineserver", "--kill"));
        }
    }

    private ProcessStartInfo Start(string program, params string[] arguments)
    {
        var start = new ProcessStartInfo(program, arguments) { WorkingDirectory = _folder.Path };
        start.Environment["WINEPREFIX"] = _folder["prefix"];
        start.Environment["WINEDEBUG"] = "-all";

        // Otherwise .NET 10 crashes under Wine 8 once the collector frees a dynamic method.
        start.Environment["DOTNET_EnableWriteXorExecute"] = OperatingSystem.IsWindows() ? null : "0";
        Array.ForEach(["DISPLAY", "WAYLAND_DISPLAY", "DRYADNET_TARGET"], name => start.Environment.Remove(name));

        // In Wine the drive Z: is the root of this machine.
        string drive = OperatingSystem.IsWindows() ? "" : "Z:";
        start.Environment["DRYADNET_CACHE"] = drive + _folder["cache"];
        start.Environment["DRYADNET_JOBS"] = drive + _folder["jobs"];
        return start;
    }
}
