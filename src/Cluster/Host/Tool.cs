using System.Diagnostics;
using System.Reflection;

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
}
