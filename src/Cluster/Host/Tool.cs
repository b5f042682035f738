using System.Diagnostics;
using System.Reflection;
using DryadNet.Protocol;

namespace DryadNet.Cluster;

/// <summary>Starts the running tool again, as a worker or a vertex host.</summary>
internal static class Tool
{
    public static ProcessStartInfo StartInfo(params IEnumerable<string> arguments)
    {
        string program = Environment.ProcessPath!;
        bool isMuxer = Path.GetFileNameWithoutExtension(program) == "dotnet";
        return new ProcessStartInfo(program, isMuxer ? arguments.Prepend(Assembly.GetEntryAssembly()!.Location) : arguments);
    }

    /// <summary>
    /// For a process that runs the user's code. It needs no secret, and a query that a vertex runs must not wait for a slot of the
    /// cluster that it occupies.
    /// </summary>
    public static ProcessStartInfo ForUserCode(
        int runtime,
        string folder,
        bool isGlobalizationInvariant,
        params IEnumerable<string> arguments
    )
    {
        ProcessStartInfo start =
            runtime == Environment.Version.Major ? StartInfo(arguments) : Runtimes.StartInfo(runtime, folder, arguments);
        start.Environment["DOTNET_SYSTEM_GLOBALIZATION_INVARIANT"] = isGlobalizationInvariant ? "1" : "0";
        start.Environment.Remove(ClusterVariables.Token);
        start.Environment.Remove(ClusterVariables.TokenFile);
        start.Environment.Remove(ClusterVariables.Target);
        return start;
    }
}
