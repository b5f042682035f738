using System.Buffers;
using DryadNet.Protocol;
using Microsoft.Win32.SafeHandles;

namespace DryadNet.Cluster;

/// <summary>
/// One file into which several streams fetch at once, each piece into a region of its own. It is made on the first write.
/// </summary>
internal sealed class Spool(string path) : IDisposable
{
    private const int BufferBytes = 256 << 10;

    private readonly Lock _gate = new();
    private SafeFileHandle? _file;
    private long _reservedBytes;
    private bool _disposed;

    public string Path => path;

    /// <summary>Whether the file stays when the spool is disposed.</summary>
    public bool IsKept { get; set; }

    public Region Reserve(long bytes) => new(this, Interlocked.Add(ref _reservedBytes, bytes) - bytes);

    public void Dispose()
    {
        lock (_gate)
        {
            _disposed = true;
            _file?.Dispose();
            if (_file is not null && !IsKept)
            {
                PrivateFiles.Remove(path);
            }
        }
    }

    private void Write(ReadOnlySpan<byte> bytes, long offset)
    {
        try
        {
            lock (_gate)
            {
                ObjectDisposedException.ThrowIf(_disposed, this);
                _file ??= File.OpenHandle(path, FileMode.CreateNew, FileAccess.Write, FileShare.ReadWrite | FileShare.Delete);
            }

            RandomAccess.Write(_file, bytes, offset);
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException)
        {
            throw ScratchErrors.CannotWrite(System.IO.Path.GetDirectoryName(path)!, exception);
        }
    }

    /// <summary>Writes one piece from its start, gathering its small partitions into large writes.</summary>
    internal sealed class Region(Spool spool, long start) : IDisposable
    {
        private readonly byte[] _buffer = ArrayPool<byte>.Shared.Rent(BufferBytes);
        private long _writtenBytes;
        private int _buffered;

        public long Start => start;

        /// <summary>Takes at most <see cref="Chunk.MaxBytes"/> at a time.</summary>
        public void Write(ReadOnlyMemory<byte> bytes)
        {
            if (bytes.Length > _buffer.Length - _buffered)
            {
                Flush();
            }

            bytes.CopyTo(_buffer.AsMemory(_buffered));
            _buffered += bytes.Length;
        }

        public void Flush()
        {
            if (_buffered > 0)
            {
                spool.Write(_buffer.AsSpan(0, _buffered), start + _writtenBytes);
                _writtenBytes += _buffered;
                _buffered = 0;
            }
        }

        public void Dispose() => ArrayPool<byte>.Shared.Return(_buffer);
    }
}
