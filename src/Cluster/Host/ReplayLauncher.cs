using System.Diagnostics;
using System.Reflection;
using DryadNet.Protocol;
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
        ProcessStartInfo start = Tool.StartInfo([Verb, kit, folder, scratch, waitsForDebugger ? Wait : "go", .. plugIns]);
        start.WorkingDirectory = program.Installed?.WorkingDirectory is { } before && Directory.Exists(before) ? before : folder;
        start.Environment["DOTNET_SYSTEM_GLOBALIZATION_INVARIANT"] = program.IsGlobalizationInvariant ? "1" : "0";
        if (waitsForDebugger)
        {
            // Keeps every frame and variable that the compiler left.
            start.Environment["DOTNET_JITMinOpts"] = "1";
        }

        Array.ForEach(
            [ClusterVariables.Token, ClusterVariables.TokenFile, ClusterVariables.Target],
            name => start.Environment.Remove(name)
        );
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

        AppContext.SetData("APP_CONTEXT_BASE_DIRECTORY", Path.TrimEndingDirectorySeparator(folder) + Path.DirectorySeparatorChar);
        var context = new JobLoadContext(folder);
        Array.ForEach(arguments[4..], plugIn => context.LoadFromAssemblyPath(plugIn));
        using (context.EnterContextualReflection())
        {
            Type host = context
                .LoadFromAssemblyName(new AssemblyName("DryadNet"))
                .GetType("DryadNet.Replaying.ReplayHost", throwOnError: true)!;

            // Returning would wait for the foreground threads that the user's code left behind.
            Environment.Exit(host.GetMethod("Run")!.CreateDelegate<Func<string, string, bool>>()(kit, scratch) ? 0 : 1);
            throw new UnreachableException();
        }
    }
}
