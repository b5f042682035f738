using System.Diagnostics;

namespace DryadNet.Packaging.Tests;

/// <summary>Runs programs as a user's shell would, in a folder and with a code cache of their own.</summary>
internal sealed class Shell : IDisposable
{
    private static readonly TimeSpan Patience = TimeSpan.FromMinutes(10);

    public TempFolder Folder { get; } = new();

    public Dictionary<string, string> Variables { get; } = [];

    /// <summary>Runs the dotnet command, which must succeed, and returns its output.</summary>
    public string Dotnet(params string[] arguments) => Succeed("dotnet", arguments);

    public string Succeed(string program, params string[] arguments)
    {
        (int exitCode, string output, string errors) = Run(program, arguments);
        Assert.True(exitCode == 0, $"{program} {string.Join(' ', arguments)} exited with {exitCode}:\n{output}\n{errors}");
        return output;
    }

    public (int ExitCode, string Output, string Errors) Run(string program, params string[] arguments)
    {
        var start = new ProcessStartInfo(program, arguments)
        {
            WorkingDirectory = Folder.Path,
            RedirectStandardOutput = true,
            RedirectStandardError = true,
        };

        // The test runner's own build settings must not reach a nested build.
        foreach (string name in start.Environment.Keys.Where(k => k.StartsWith("MSBuild", StringComparison.OrdinalIgnoreCase)).ToList())
        {
            start.Environment.Remove(name);
        }

        start.Environment["MSBUILDDISABLENODEREUSE"] = "1";
        start.Environment["DRYADNET_CACHE"] = Folder["cache"];
        start.Environment["DRYADNET_TARGET"] = "local";
        start.Environment["LC_ALL"] = "en_US.UTF-8";
        foreach ((string name, string value) in Variables)
        {
            start.Environment[name] = value;
        }

        using var process = Process.Start(start);
        Task<string> output = process.StandardOutput.ReadToEndAsync();
        Task<string> errors = process.StandardError.ReadToEndAsync();
        if (!process.WaitForExit(Patience))
        {
            process.Kill(entireProcessTree: true);
        }

        process.WaitForExit();
        return (process.ExitCode, output.Result.ReplaceLineEndings("\n"), errors.Result);
    }

    public void Dispose() => Folder.Dispose();
}
