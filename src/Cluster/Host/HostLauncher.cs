using System.Reflection;

namespace DryadNet.Cluster;

/// <summary>
/// The part of a vertex host that belongs to the tool. The rest is in the client's shipped copy of DryadNet, so that generated code
/// runs against the very engine that it was compiled for.
/// </summary>
internal static class HostLauncher
{
    /// <summary>The tool's first argument in a vertex host.</summary>
    public const string Verb = "vertex-host";

    /// <summary>Runs until the daemon hangs up. The working directory holds the shipped files.</summary>
    public static int Run(string socketPath)
    {
        string folder = Environment.CurrentDirectory;
        AppContext.SetData("APP_CONTEXT_BASE_DIRECTORY", folder + Path.DirectorySeparatorChar);
        var context = new JobLoadContext(folder);
        using (context.EnterContextualReflection())
        {
            Type host = context
                .LoadFromAssemblyName(new AssemblyName("DryadNet"))
                .GetType("DryadNet.Remote.VertexHost", throwOnError: true)!;
            host.GetMethod("Run")!.CreateDelegate<Action<string>>()(socketPath);
        }

        return 0;
    }
}
