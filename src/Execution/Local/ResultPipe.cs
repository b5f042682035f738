using System.Diagnostics;
using DryadNet.Vertex;

namespace DryadNet.Execution;

/// <summary>
/// Writes one attempt's rows into a <see cref="LiveResult"/>. If an earlier attempt failed after the program had seen some of its rows,
/// this one must first write the same ones, which are compared and dropped.
/// </summary>
internal sealed class ResultPipe : RowPipe
{
    /// <summary>A loop that has read everything gets what there is this often. Waking it for each batch would cost more than the rows do.</summary>
    private static readonly long LatencyTicks = Stopwatch.Frequency / 1000;

    private readonly LiveResult _result;
    private readonly LiveResult.Piece _piece;
    private readonly Action<bool> _setWaiting;
    private readonly CancellationToken _cancellation;
    private readonly int _seen;
    private int _repeated;
    private long _keptBytes;
    private long _lastTaken;

    /// <param name="result">Where the rows go.</param>
    /// <param name="index">The vertex's place in the result.</param>
    /// <param name="partitions">How many the vertex computes.</param>
    /// <param name="setWaiting">Told when the attempt starts and stops waiting for the loop.</param>
    /// <param name="cancellation">The attempt's.</param>
    public ResultPipe(LiveResult result, int index, int partitions, Action<bool> setWaiting, CancellationToken cancellation)
        : base(partitions)
    {
        (_result, _setWaiting, _cancellation) = (result, setWaiting, cancellation);
        _piece = result.Restart(index, cancellation);
        _seen = _piece.Seen.Count;
    }

    public override long ChunkRows => IsRepeating ? _piece.Seen[_repeated].Count : LargestChunkRows;

    private bool IsRepeating => _repeated < _seen;

    public override bool IsDue(long bytes) =>
        !IsRepeating
        && (bytes >= _result.UsualBytes / 8 || (_piece.UnreadBytes == 0 && Stopwatch.GetTimestamp() - _lastTaken >= LatencyTicks));

    public override VertexOutput Finish() => IsRepeating ? throw Changed() : base.Finish();

    public void OnFailed(Exception? failure) => _piece.Failure = failure;

    protected override void Take(int partition, VertexOutput chunk)
    {
        if (IsRepeating)
        {
            Compare(chunk, _piece.Seen[_repeated++]);
            return;
        }

        // Encoding rows for a fingerprint takes time, so the first ones are kept in its place. Most vertices have no others.
        var added = new LiveResult.Chunk(chunk, _keptBytes < _result.UsualBytes * 4 ? null : FingerprintOf(chunk) ?? 0);
        _keptBytes += added.Bytes;
        if (!_result.Add(_piece, added, _cancellation))
        {
            _setWaiting(true);
            _result.WaitForRoom(_piece, _cancellation);
            _setWaiting(false);
        }

        _lastTaken = Stopwatch.GetTimestamp();
        _cancellation.ThrowIfCancellationRequested();
    }

    /// <summary>Null for rows that cannot be encoded, which a local job may have. They equal no others.</summary>
    private static ulong? FingerprintOf(VertexOutput rows)
    {
        try
        {
            return rows.Partitions[0]!.WriteBlocks(Stream.Null, ChannelCompression.None);
        }
        catch (Exception)
        {
            return null;
        }
    }

    private void Compare(VertexOutput chunk, LiveResult.Chunk seen)
    {
        using (chunk)
        {
            _keptBytes += seen.Bytes;
            if (_piece.HasForgotten || FingerprintOf(chunk) is not { } again || again != (seen.Fingerprint ?? FingerprintOf(seen.Rows!)))
            {
                throw Changed();
            }
        }
    }

    // The earlier failure is only quoted: as a cause it could make this error look as if it might pass.
    private DryadException Changed() =>
        new(
            "Rows had to be computed again, and differ from those that were already delivered, or cannot be compared with them. Use functions that always give the same "
                + $"result, or materialize the query first. The earlier attempt ended with: {_piece.Failure?.Message ?? "a lost input."}"
        );
}
