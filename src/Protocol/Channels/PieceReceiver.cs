using Grpc.Core;

namespace DryadNet.Protocol;

/// <summary>Receives pieces, and verifies the checksums of their blocks.</summary>
/// <param name="frames">The call's replies.</param>
/// <param name="patience">How long the sender may stay silent.</param>
internal sealed class PieceReceiver(IAsyncStreamReader<ChannelFrame> frames, TimeSpan patience)
{
    private readonly BlockChecker _checker = new();
    private ReadOnlyMemory<byte> _unread;

    /// <summary>The index of the next piece, or null at the end of the stream.</summary>
    /// <exception cref="PieceLostException">The sender does not have it.</exception>
    public async ValueTask<ChannelIndex?> StartAsync() =>
        await NextAsync().ConfigureAwait(false) switch
        {
            null => null,
            PieceStart start when _unread.IsEmpty => start.Index,
            _ => throw new PieceLostException("more bytes came than its index lists"),
        };

    /// <summary>Passes on the bytes of the piece's next partition. They are sound only if this then returns.</summary>
    /// <exception cref="PieceLostException">The partition is cut short or damaged.</exception>
    public async ValueTask CopyPartitionAsync(ChannelIndex index, int partition, Action<ReadOnlyMemory<byte>> write)
    {
        for (long left = index.BytesOf(partition); left > 0;)
        {
            if (_unread.IsEmpty)
            {
                _unread = await NextAsync().ConfigureAwait(false) is PieceBytes next
                    ? next.Bytes
                    : throw new PieceLostException("it was cut short");
            }

            ReadOnlyMemory<byte> bytes = _unread[..(int)Math.Min(left, _unread.Length)];
            _unread = _unread[bytes.Length..];
            left -= bytes.Length;
            _checker.Check(bytes.Span);
            write(bytes);
        }

        _checker.EndPartition();
    }

    private async ValueTask<ChannelFrame?> NextAsync()
    {
        ChannelFrame? frame = await frames.NextAsync(patience).ConfigureAwait(false);
        return frame is PieceMissing missing ? throw new PieceLostException(missing.Reason) : frame;
    }
}

/// <summary>The sender's copy of a piece is of no use. The message is a clause that says why.</summary>
internal sealed class PieceLostException(string reason) : Exception(reason)
{
    public static PieceLostException Gone() => new("its worker no longer has it");
}
