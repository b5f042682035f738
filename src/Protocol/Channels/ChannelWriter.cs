using System.Buffers;
using Microsoft.Win32.SafeHandles;

namespace DryadNet.Protocol;

/// <summary>
/// Writes an output, one partition after another: into the worker's shared memory until that is full, and the rest into a file.
/// It frees nothing. If the output is not kept, the daemon frees its <paramref name="space"/>.
/// </summary>
internal sealed class ChannelWriter(SharedMemory? memory, ChannelSpace space) : WriteOnlyStream
{
    /// <summary>Large writes at aligned offsets take the page cache half the time of small ones.</summary>
    private const int FileBufferBytes = 1 << 20;

    private readonly List<long> _offsets = [0];
    private readonly List<int> _pages = [];
    private SafeFileHandle? _file;
    private byte[] _buffer = [];
    private int _buffered;
    private long _fileStart = long.MaxValue;
    private long _length;
    private long _published;

    public override void Write(ReadOnlySpan<byte> buffer)
    {
        while (!buffer.IsEmpty)
        {
            int offset = (int)(_length % SharedMemory.PageBytes);
            if (offset == 0 && _file is null)
            {
                Extend();
            }

            int count = Math.Min(buffer.Length, _file is null ? SharedMemory.PageBytes - offset : FileBufferBytes - _buffered);
            if (_file is null)
            {
                memory!.Write(_pages[^1], offset, buffer[..count]);
            }
            else
            {
                buffer[..count].CopyTo(_buffer.AsSpan(_buffered));
                _buffered += count;
            }

            _length += count;
            buffer = buffer[count..];
            if (_buffered == FileBufferBytes)
            {
                Flush();
            }
        }
    }

    public override void Flush()
    {
        if (_buffered > 0)
        {
            Guard(() => RandomAccess.Write(_file!, _buffer.AsSpan(0, _buffered), _length - _buffered - _fileStart));
            _buffered = 0;
        }
    }

    public void EndPartition() => _offsets.Add(_length);

    /// <summary>For a pipe: makes readable what was written since the last call, and describes it as one partition.</summary>
    public StoredChannel Publish()
    {
        Flush();
        int firstPage = (int)Math.Min(_published / SharedMemory.PageBytes, _pages.Count);
        return new StoredChannel(space, firstPage, [.. _pages[firstPage..]], _fileStart, 0, [_published, _published = _length]);
    }

    public StoredChannel Finish()
    {
        Flush();
        return new StoredChannel(space, 0, [.. _pages], _fileStart, 0, [.. _offsets]);
    }

    protected override void Dispose(bool disposing)
    {
        if (_file is { IsClosed: false })
        {
            _file.Dispose();
            ArrayPool<byte>.Shared.Return(_buffer);
        }

        base.Dispose(disposing);
    }

    private void Extend()
    {
        // The search goes on from the last page, and starts over once, since earlier pages may have been freed meanwhile.
        int page = _pages.Count > 0 ? memory!.Take(space.Owner, _pages[^1] + 1) : -1;
        if ((page < 0 ? memory?.Take(space.Owner, 0) : page) is >= 0 and int taken)
        {
            _pages.Add(taken);
            return;
        }

        Guard(() =>
        {
            // A cleaner of temporary files may have removed the folder.
            UserFiles.CreatePrivateFolder(Path.GetDirectoryName(space.Path)!);

            // Not FileMode.Create: that truncates, and ext4 sends a truncated file to the disk as it is closed.
            _file = File.OpenHandle(space.Path, FileMode.CreateNew, FileAccess.Write, FileShare.ReadWrite | FileShare.Delete);
        });
        (_fileStart, _buffer) = (_length, ArrayPool<byte>.Shared.Rent(FileBufferBytes));
    }

    private void Guard(Action write)
    {
        try
        {
            write();
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException)
        {
            throw ScratchErrors.CannotWrite(Path.GetDirectoryName(space.Path)!, exception);
        }
    }
}
