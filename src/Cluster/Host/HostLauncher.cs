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
    public static int Run(string address)
    {
        var context = JobLoadContext.Adopt(Environment.CurrentDirectory);
        using (context.EnterContextualReflection())
        {
            context.EntryPoint<Action<string>>("DryadNet.Remote.VertexHost")(address);
        }

        return 0;
    }
}
