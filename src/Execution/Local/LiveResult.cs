using DryadNet.Vertex;

namespace DryadNet.Execution;

/// <summary>
/// The rows of a job's result on their way from running vertices to the program's loop. A vertex waits when it is too far ahead of the
/// loop, so that nothing is spilled. Thread-safe, and it calls nothing under its lock.
/// </summary>
/// <param name="mostBytes">The most that one vertex may have written and the loop not read.</param>
internal sealed class LiveResult(long mostBytes) : IDisposable
{
    private readonly object _gate = new();
    private readonly Dictionary<int, Piece> _pieces = [];
    private Chunk? _reading;
    private Piece? _awaited;
    private bool _isDisposed;

    /// <summary>How far a vertex may be ahead while the loop has rows to work on.</summary>
    public long UsualBytes { get; } = Math.Min(4 << 20, mostBytes);

    /// <summary>For a new attempt at a piece. What earlier ones wrote and the loop has not seen is dropped.</summary>
    /// <exception cref="OperationCanceledException">The attempt was stopped, so the piece may be another's by now.</exception>
    public Piece Restart(int index, CancellationToken attempt)
    {
        lock (_gate)
        {
            attempt.ThrowIfCancellationRequested();
            Piece piece = PieceAt(index);
            DropUnread(piece);
            return piece;
        }
    }

    /// <summary>Takes a chunk. False if the vertex must now <see cref="WaitForRoom"/>.</summary>
    /// <exception cref="OperationCanceledException">The attempt was stopped, so the piece may be another's by now.</exception>
    public bool Add(Piece piece, Chunk chunk, CancellationToken attempt)
    {
        lock (_gate)
        {
            if (attempt.IsCancellationRequested)
            {
                chunk.Free();
                throw new OperationCanceledException(attempt);
            }

            piece.Unread.Enqueue(chunk);
            piece.UnreadBytes += chunk.Bytes;
            if (_awaited == piece)
            {
                _awaited = null;
                Monitor.PulseAll(_gate);
            }

            return piece.UnreadBytes <= LimitOf(piece);
        }
    }

    /// <summary>Whoever cancels must also call <see cref="Wake"/>.</summary>
    public void WaitForRoom(Piece piece, CancellationToken cancellation)
    {
        lock (_gate)
        {
            while (piece.UnreadBytes > LimitOf(piece) / 2 && !cancellation.IsCancellationRequested)
            {
                Monitor.Wait(_gate);
            }
        }
    }

    /// <summary>The piece's next rows, which are good until the next call. Null once there are none and the piece's vertex has ended.</summary>
    /// <param name="index">The piece.</param>
    /// <param name="ended">Completes, followed by <see cref="Wake"/>, when the vertex has succeeded or the job has ended.</param>
    public RowSegment? Read(int index, Task ended)
    {
        lock (_gate)
        {
            EndRead();
            Piece piece = PieceAt(index);
            while (piece.Unread.Count == 0 && !ended.IsCompleted)
            {
                if (_awaited != piece)
                {
                    _awaited = piece;
                    Monitor.PulseAll(_gate);
                }

                Monitor.Wait(_gate);
            }

            _awaited = null;
            if (!piece.Unread.TryDequeue(out _reading))
            {
                Free(piece);
                _pieces.Remove(index);
                return null;
            }

            if (!piece.HasForgotten)
            {
                piece.Seen.Add(_reading);
            }

            piece.UnreadBytes -= _reading.Bytes;
            if (piece.UnreadBytes <= UsualBytes / 2)
            {
                Monitor.PulseAll(_gate);
            }

            return _reading.Rows!.Partitions[0];
        }
    }

    /// <summary>Says that the loop has finished with the rows that it read last.</summary>
    public void EndRead()
    {
        lock (_gate)
        {
            if (_reading is { } chunk && (_isDisposed || chunk.Fingerprint is not null))
            {
                chunk.Free();
            }

            _reading = null;
        }
    }

    public void Wake()
    {
        lock (_gate)
        {
            Monitor.PulseAll(_gate);
        }
    }

    /// <summary>For when the job has ended. The rows that the loop is in the middle of stay until <see cref="EndRead"/>.</summary>
    public void Dispose()
    {
        lock (_gate)
        {
            _isDisposed = true;
            foreach (Piece piece in _pieces.Values)
            {
                Free(piece);
            }
        }
    }

    private static void DropUnread(Piece piece)
    {
        while (piece.Unread.TryDequeue(out Chunk? chunk))
        {
            chunk.Free();
        }

        piece.UnreadBytes = 0;
    }

    // A loop that waits for an earlier vertex is faster than the job, and later vertices should keep the other cores busy meanwhile.
    private long LimitOf(Piece piece) => _awaited is { } awaited && awaited != piece ? mostBytes : UsualBytes;

    private Piece PieceAt(int index) => _pieces.TryGetValue(index, out Piece? piece) ? piece : _pieces[index] = new Piece();

    private void Free(Piece piece)
    {
        DropUnread(piece);
        foreach (Chunk chunk in piece.Seen)
        {
            if (chunk != _reading)
            {
                chunk.Free();
            }
        }
    }

    /// <summary>The rows of one vertex, over all its attempts.</summary>
    public sealed class Piece
    {
        public Queue<Chunk> Unread { get; } = [];

        /// <summary>The attempt reads this without the lock.</summary>
        public long UnreadBytes
        {
            get => Volatile.Read(ref field);
            set => Volatile.Write(ref field, value);
        }

        /// <summary>What the loop was given. It does not change while an attempt has written nothing new.</summary>
        public List<Chunk> Seen { get; } = [];

        /// <summary>Whether the loop has had more chunks than it is worth remembering, so that no attempt can follow this one.</summary>
        public bool HasForgotten => Seen.Count == 1 << 20;

        /// <summary>What the latest attempt failed of.</summary>
        public Exception? Failure { get; set; }
    }

    /// <summary>Rows of a piece. Those without a fingerprint are kept after they are read, in case a later attempt needs one.</summary>
    public sealed class Chunk(VertexOutput rows, ulong? fingerprint)
    {
        /// <summary>What a chunk's bookkeeping and its first pages take, however few its rows.</summary>
        private const int OverheadBytes = 1 << 10;

        public VertexOutput? Rows { get; private set; } = rows;

        public long Count { get; } = rows.Sizes[0].Rows;

        public long Bytes { get; } = rows.Sizes[0].Bytes + OverheadBytes;

        public ulong? Fingerprint => fingerprint;

        public void Free()
        {
            Rows?.Dispose();
            Rows = null;
        }
    }
}
