using DryadNet.Engine;
using DryadNet.Remote;

namespace DryadNet;

public sealed partial class DryadContext
{
    // A method of its own, so that a local context never loads gRPC.
    private static DryadContext Cluster(string url, DryadOptions options) =>
        new(new EngineProvider(options, new RemoteBackend(url, options)));
}
