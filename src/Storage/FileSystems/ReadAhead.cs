using System.Buffers;
using System.Runtime.ExceptionServices;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>
/// Decompresses the next chunk of a file on another core while the last one is parsed. One vertex reads all of a compressed file, so a job
/// with fewer such files than slots would leave cores idle. A failure is thrown where the reader reaches it.
/// </summary>
internal sealed class ReadAhead : ReadOnlyStream
{
    private const int ChunkBytes = 256 << 10;

    private readonly Stream _content;
    private readonly OpenFiles _open;
    private Chunk? _current;
    private Lazy<Chunk>? _next;
    private long _readDirectly;
    private bool _disposed;

    private ReadAhead(Stream content, OpenFiles open)
    {
        (_content, _open) = (content, open);
        Interlocked.Increment(ref open.Count);
    }

    /// <summary>A worker does not know how many of its own slots the job has, so only a local job reads ahead.</summary>
    public static Stream Of(Stream content, JobEnvironment? job) =>
        job is { IsDistributed: false, Slots: > 1 }
            ? new ReadAhead(content, job.Share("compressed files", () => new OpenFiles(job.Slots)))
            : content;

    public override int Read(Span<byte> buffer)
    {
        if (_current is { Left: 0 })
        {
            _current.Failure?.Throw();
            _current.Return();
            _current = null;
        }

        if (_current is null && _next is not null)
        {
            (_current, _next) = (_next.Value, null);
            StartNext(when: _current is { Left: ChunkBytes, Failure: null });
            return Read(buffer);
        }

        if (_current is not null)
        {
            return _current.Take(buffer);
        }

        // Whoever looks only at a file's start never gets as far as reading ahead.
        int read = _content.Read(buffer);
        _readDirectly += read;
        StartNext(when: read > 0 && _readDirectly > ChunkBytes);
        return read;
    }

    protected override void Dispose(bool disposing)
    {
        if (!_disposed)
        {
            _disposed = true;
            _current?.Return();
            _next?.Value.Return();
            (_current, _next) = (null, null);
            _content.Dispose();
            Interlocked.Decrement(ref _open.Count);
        }

        base.Dispose(disposing);
    }

    // The reader fills the chunk itself if the thread pool has not got to it.
    private void StartNext(bool when)
    {
        if (when && _open.LeaveSlotsIdle)
        {
            _next = new Lazy<Chunk>(() => new Chunk(_content));
            ThreadPool.QueueUserWorkItem(next => _ = next.Value, _next, preferLocal: false);
        }
    }

    private sealed class OpenFiles(int slots)
    {
        public int Count;

        public bool LeaveSlotsIdle => 2 * Volatile.Read(ref Count) <= slots;
    }

    private sealed class Chunk
    {
        private readonly byte[] _bytes = ArrayPool<byte>.Shared.Rent(ChunkBytes);
        private readonly int _end;
        private int _taken;

        public Chunk(Stream content)
        {
            try
            {
                while (_end < ChunkBytes && content.Read(_bytes, _end, ChunkBytes - _end) is > 0 and int read)
                {
                    _end += read;
                }
            }
            catch (Exception e)
            {
                Failure = ExceptionDispatchInfo.Capture(e);
            }
        }

        public ExceptionDispatchInfo? Failure { get; }

        public int Left => _end - _taken;

        public int Take(Span<byte> buffer)
        {
            int count = Math.Min(Left, buffer.Length);
            _bytes.AsSpan(_taken, count).CopyTo(buffer);
            _taken += count;
            return count;
        }

        public void Return() => ArrayPool<byte>.Shared.Return(_bytes);
    }
}
