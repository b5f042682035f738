using DryadNet.Vertex;
using Microsoft.Win32.SafeHandles;

namespace DryadNet.Storage;

/// <summary>Writes to a file, by default at its end, and creates it if there is none.</summary>
internal sealed unsafe class LocalStagedStream : StagedStream
{
    private const int BufferBytes = 256 << 10;
    private const int WriteBackBytes = 4 << 20;

    private readonly string _path;
    private readonly SafeFileHandle _handle;
    private readonly NativeBlock _buffer;
    private readonly long _start;
    private long _stored;
    private long _writtenBack;
    private int _buffered;

    public LocalStagedStream(string path, string outputFolder, long? offset = null)
        : base(outputFolder)
    {
        _path = path;
        _handle = File.OpenHandle(path, FileMode.OpenOrCreate, FileAccess.Write, FileShare.ReadWrite | FileShare.Delete);
        _writtenBack = _stored = _start = offset ?? RandomAccess.GetLength(_handle);
        _buffer = NativeBlock.Rent(BufferBytes);
    }

    /// <summary>Whether the bytes will stay in this file, so that they should go to the disk while the work goes on.</summary>
    public bool IsFinal { get; init; }

    /// <summary>Whether it is one of many pieces of a file that is written on one machine only, and flushed once by the commit.</summary>
    public bool IsShared { get; init; }

    /// <summary>Whether a later flush through another handle would report a write of this one that failed.</summary>
    public required bool CanFlushLater { get; init; }

    protected override void Append(ReadOnlySpan<byte> bytes)
    {
        ObjectDisposedException.ThrowIf(_handle.IsClosed, this);
        if (bytes.Length >= BufferBytes / 4 || bytes.Length > BufferBytes - _buffered)
        {
            Drain();
        }

        if (bytes.Length >= BufferBytes / 4)
        {
            Store(bytes);
            return;
        }

        bytes.CopyTo(new Span<byte>(_buffer.Start + _buffered, bytes.Length));
        _buffered += bytes.Length;
    }

    protected override StagedFile Complete()
    {
        Drain();
        WriteBack(0);
        if (!CanFlushLater || (IsPublishedElsewhere && IsFinal && !IsShared))
        {
            Durability.Flush(_handle, _path);
        }

        Dispose();
        return new StagedFile(_path, _start, Length);
    }

    protected override void Dispose(bool disposing)
    {
        if (!_handle.IsClosed)
        {
            _handle.Dispose();
            _buffer.Free();
        }

        base.Dispose(disposing);
    }

    private void Drain()
    {
        Store(new ReadOnlySpan<byte>(_buffer.Start, _buffered));
        _buffered = 0;
    }

    private void Store(ReadOnlySpan<byte> bytes)
    {
        RandomAccess.Write(_handle, bytes, _stored);
        _stored += bytes.Length;
        WriteBack(WriteBackBytes);
    }

    private void WriteBack(int leastBytes)
    {
        if (IsFinal && _stored - _writtenBack >= leastBytes)
        {
            Durability.StartWriteBack(_handle, _writtenBack, _stored - _writtenBack);
            _writtenBack = _stored;
        }
    }
}
