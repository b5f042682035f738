using Grpc.Core;

namespace DryadNet.Cluster;

/// <summary>How calls end.</summary>
internal static class Calls
{
    /// <summary>Whether this is how gRPC tells that the other end has gone, or that the call was cancelled or is over.</summary>
    public static bool HasEnded(Exception exception) =>
        exception is RpcException or OperationCanceledException or IOException or InvalidOperationException;

    /// <summary>The message goes to the user as it is.</summary>
    public static RpcException NotFound(string message) => new(new Status(StatusCode.NotFound, message));

    /// <summary>The message goes to the user as it is, unless the caller tries again.</summary>
    public static RpcException Aborted(string message) => new(new Status(StatusCode.Aborted, message));
}
