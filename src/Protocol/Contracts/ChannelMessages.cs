using DryadNet.Jobs;

namespace DryadNet.Protocol;

/// <summary>The sizes of a piece's partitions: partition i lies from <c>Offsets[i]</c> to <c>Offsets[i + 1]</c>.</summary>
internal sealed record ChannelIndex(long[] Offsets)
{
    public int Count => Offsets.Length - 1;

    public long Bytes => Offsets[^1] - Offsets[0];

    public long BytesOf(int partition) => Offsets[partition + 1] - Offsets[partition];
}

/// <summary>Consecutive partitions of an output. Channels are named by id, never by path.</summary>
internal readonly record struct PieceName(OutputId Output, int FirstPartition, int PartitionCount);

internal sealed record ReadRequest(Guid Membership, PieceName[] Pieces);

/// <summary>
/// A piece is one <see cref="PieceStart"/> and then its bytes. <see cref="PieceMissing"/> may come at any point, and ends the stream.
/// </summary>
internal abstract record ChannelFrame;

internal sealed record PieceStart(ChannelIndex Index) : ChannelFrame;

internal sealed record PieceBytes(ReadOnlyMemory<byte> Bytes) : ChannelFrame;

internal sealed record PieceMissing(string Reason) : ChannelFrame;

internal sealed record StoreFrame(Guid Membership, OutputId Output, UploadBytes Data);
