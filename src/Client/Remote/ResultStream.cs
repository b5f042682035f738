using DryadNet.Protocol;
using DryadNet.Vertex;
using Grpc.Core;

namespace DryadNet.Remote;

/// <summary>
/// Streams a job's result. A partition is handed out only once all of it has arrived and passed its checksum, so a piece that
/// breaks off can be asked for again from the first partition that was not yet used, also of a head that has restarted.
/// </summary>
internal sealed class ResultStream(RemoteSession session, string jobId, string scratchDirectory, params CancellationToken[] stops)
    : IDisposable
{
    private readonly CancellationTokenSource _stop = CancellationTokenSource.CreateLinkedTokenSource([session.Ended, .. stops]);
    private readonly ReceivedPartition _rows = new(scratchDirectory);
    private HeadLink? _link;
    private AsyncServerStreamingCall<ChannelFrame>? _call;
    private PieceReceiver? _reader;
    private ChannelIndex? _index;
    private ResultRequest _request = new(jobId, 0, 0, null);

    // In the piece as it was last asked for: the partitions that were received, and those up to the last that was handed out.
    private int _received;
    private int _used;

    /// <summary>Whether the head has said that the job is over.</summary>
    public bool IsAtEnd { get; private set; }

    /// <summary>The next rows, good until the next call. Null if there are no more, or if the job or the session has stopped.</summary>
    public async Task<RowSegment?> NextAsync()
    {
        while (!IsAtEnd && !_stop.IsCancellationRequested)
        {
            try
            {
                if (await StepAsync().ConfigureAwait(false))
                {
                    return _rows;
                }
            }
            catch (PieceLostException lost)
            {
                MoveTo(_request with { FirstPartition = _request.FirstPartition + _used, Damage = lost.Message });
            }
            catch (Exception exception) when (Connection.IsBreak(exception))
            {
                if (!_stop.IsCancellationRequested)
                {
                    _link?.Break();
                }

                MoveTo(_request with { FirstPartition = _request.FirstPartition + _used, Damage = null });
            }
            catch (RpcException)
            {
                session.Abandon();
                break;
            }
        }

        return null;
    }

    public void Dispose()
    {
        _call?.Dispose();
        _rows.Dispose();
        _stop.Dispose();
    }

    /// <summary>Opens a piece, receives a partition or closes the piece. True if that yields rows.</summary>
    private async Task<bool> StepAsync()
    {
        if (_index is null)
        {
            // The piece may take any time to be computed. The session's heartbeat watches over the head.
            _link = await session.LinkAsync(_stop.Token).ConfigureAwait(false);
            _call = _link.Head.Read(HeadMethods.ReadResult, _request, _stop.Token);
            _reader = new PieceReceiver(_call.ResponseStream, Timeout.InfiniteTimeSpan);
            _index = await _reader.StartAsync().ConfigureAwait(false);
            IsAtEnd = _index is null;
        }
        else if (_received == _index.Count)
        {
            await _call!.ResponseStream.MoveNext(CancellationToken.None).ConfigureAwait(false);
            MoveTo(new ResultRequest(jobId, _request.Piece + 1, 0, null));
        }
        else if (_index.BytesOf(_received++) is > 0 and long bytes)
        {
            _rows.Reset(bytes);
            await _reader!.CopyPartitionAsync(_index, _received - 1, _rows.Append).ConfigureAwait(false);
            _used = _received;
            return true;
        }

        return false;
    }

    private void MoveTo(ResultRequest request)
    {
        _call?.Dispose();
        (_request, _index, _received, _used) = (request, null, 0, 0);
    }
}
