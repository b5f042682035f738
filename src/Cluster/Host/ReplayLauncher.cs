using System.Diagnostics;
using DryadNet.Replaying;

namespace DryadNet.Cluster;

/// <summary>
/// Starts the process in which a vertex is replayed, and is the tool's part of it. It is a process of its own because the vertex may
/// crash it, and because culture data can be turned off only before a process starts.
/// </summary>
internal static class ReplayLauncher
{
    /// <summary>The tool's first argument in that process.</summary>
    public const string Verb = "replay-host";

    private const string Wait = "wait";

    /// <param name="kit">The <see cref="ReplayKit"/>.</param>
    /// <param name="program">What it says of the program.</param>
    /// <param name="folder">Where the program's files lie.</param>
    /// <param name="scratch">Where the vertex may spill.</param>
    /// <param name="waitsForDebugger">Whether to wait before any of the program is loaded.</param>
    public static Process Start(string kit, KeptProgram program, string folder, string scratch, bool waitsForDebugger)
    {
        IEnumerable<string> plugIns = (program.Installed?.Assemblies ?? [])
            .Select(assembly => assembly.Path)
            .Where(path =>
                !File.Exists(Path.Combine(folder, Path.GetFileName(path))) && !path.StartsWith(folder, StringComparison.Ordinal)
            );
        ProcessStartInfo start = Tool.ForUserCode(
            program.Runtime ?? Environment.Version.Major,
            scratch,
            program.IsGlobalizationInvariant,
            [Verb, kit, folder, scratch, waitsForDebugger ? Wait : "go", .. plugIns]
        );
        start.WorkingDirectory = program.Installed?.WorkingDirectory is { } before && Directory.Exists(before) ? before : folder;
        if (waitsForDebugger)
        {
            // Keeps every frame and variable that the compiler left.
            start.Environment["DOTNET_JITMinOpts"] = "1";
        }

        return Process.Start(start)!;
    }

    /// <param name="arguments">Those after the <see cref="Verb"/>.</param>
    public static int Run(string[] arguments)
    {
        (string kit, string folder, string scratch) = (arguments[0], arguments[1], arguments[2]);
        if (arguments[3] == Wait)
        {
            Console.Error.WriteLine($"Waiting for a debugger: attach one to process {Environment.ProcessId}.");
            while (!Debugger.IsAttached)
            {
                Thread.Sleep(100);
            }
        }

        var context = JobLoadContext.Adopt(folder);
        Array.ForEach(arguments[4..], plugIn => context.LoadFromAssemblyPath(plugIn));
        using (context.EnterContextualReflection())
        {
            var run = context.EntryPoint<Func<string, string, bool>>("DryadNet.Replaying.ReplayHost");

            // Returning would wait for the foreground threads that the user's code left behind.
            Environment.Exit(run(kit, scratch) ? 0 : 1);
            throw new UnreachableException();
        }
    }
}
