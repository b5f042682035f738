using Grpc.Core;

namespace DryadNet.Protocol;

/// <summary>The calls that a worker answers, for its peers and the head.</summary>
internal static class WorkerMethods
{
    private const string Service = "dryadnet.Worker";

    /// <summary>The pieces that were asked for, one after another.</summary>
    public static readonly Method<ReadRequest, ChannelFrame> Read = Rpc.Method<ReadRequest, ChannelFrame>(
        MethodType.ServerStreaming,
        Service
    );

    /// <summary>An attempt's input in the order of its reading, or the rows of a pipe as they are written.</summary>
    public static readonly Method<SegmentRequest, SegmentFrame> ReadSegments = new(
        MethodType.ServerStreaming,
        Service,
        nameof(ReadSegments),
        Rpc.Marshaller<SegmentRequest>(),
        SegmentFrame.Marshaller
    );

    /// <summary>Keeps partitions that a client uploaded.</summary>
    public static readonly Method<StoreFrame, Empty> Store = Rpc.Method<StoreFrame, Empty>(MethodType.ClientStreaming, Service);
}
