using System.Diagnostics;

namespace DryadNet.Packaging.Tests;

/// <summary>Runs programs as a user's shell would, in a folder and with a code cache of their own.</summary>
internal sealed class Shell : IDisposable
{
    public TempFolder Folder { get; } = new();

    public Dictionary<string, string> Variables { get; } = [];

    /// <summary>Runs the dotnet command, which must succeed, and returns its output.</summary>
    public string Dotnet(params string[] arguments) => Succeed("dotnet", arguments);

    public string Succeed(string program, params string[] arguments) => Processes.Succeed(Start(program, arguments));

    public (int ExitCode, string Output, string Errors) Run(string program, params string[] arguments) =>
        Processes.Run(Start(program, arguments));

    public void Dispose() => Folder.Dispose();

    private ProcessStartInfo Start(string program, string[] arguments)
    {
        var start = new ProcessStartInfo(program, arguments) { WorkingDirectory = Folder.Path };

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

        return start;
    }
}
