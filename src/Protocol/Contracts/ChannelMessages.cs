using DryadNet.Jobs;

namespace DryadNet.Protocol;

/// <summary>Partition i lies from <c>Offsets[i]</c> to <c>Offsets[i + 1]</c>, and its bytes have the XXH3 <c>Checksums[i]</c>.</summary>
internal sealed record ChannelIndex(long[] Offsets, ulong[] Checksums)
{
    public int Count => Checksums.Length;

    public long Bytes => Offsets[^1] - Offsets[0];

    public long BytesOf(int partition) => Offsets[partition + 1] - Offsets[partition];

    public ChannelIndex Slice(int first, int count) => new(Offsets[first..(first + count + 1)], Checksums[first..(first + count)]);

    /// <summary>The same partitions, laid down from this offset.</summary>
    public ChannelIndex MovedTo(long start) => this with { Offsets = Array.ConvertAll(Offsets, offset => offset - Offsets[0] + start) };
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
