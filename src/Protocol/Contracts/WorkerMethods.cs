using Grpc.Core;

namespace DryadNet.Protocol;

/// <summary>The calls that a worker answers for the head. Other workers send it a <see cref="SegmentRequest"/>.</summary>
internal static class WorkerMethods
{
    private const string Service = "dryadnet.Worker";

    /// <summary>Pieces of a result or of a replay kit, one after another.</summary>
    public static readonly Method<ReadRequest, ChannelFrame> Read = Rpc.Method<ReadRequest, ChannelFrame>(
        MethodType.ServerStreaming,
        Service
    );

    /// <summary>Keeps partitions that a client uploaded.</summary>
    public static readonly Method<StoreFrame, Empty> Store = Rpc.Method<StoreFrame, Empty>(MethodType.ClientStreaming, Service);
}
