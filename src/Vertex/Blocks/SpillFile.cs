using System.Runtime.InteropServices;
using Microsoft.Win32.SafeHandles;

namespace DryadNet.Vertex;

/// <summary>
/// A scratch file that one thread at a time appends to and any number read. Only its owner can open it, and its name is removed as
/// soon as it is made, so its space comes back when the last user lets go, however the process ends.
/// </summary>
internal sealed partial class SpillFile
{
    /// <summary>File systems free only whole blocks, which are this large or smaller.</summary>
    private const long DiskBlockBytes = 4096;

    /// <summary>FALLOC_FL_PUNCH_HOLE with FALLOC_FL_KEEP_SIZE.</summary>
    private const int PunchHole = 3;

    // On Unix, an IOException's HResult is the errno.
    private const int TooManyOpenFilesInSystem = 23;
    private const int TooManyOpenFiles = 24;

    private static int s_open;

    // It owns the handle, which it would close when it is collected.
    private readonly FileStream _stream;
    private readonly SafeFileHandle _handle;
    private long _length;
    private int _users = 1;

    public SpillFile(string directory)
    {
        Folder = directory;
        try
        {
            UserFiles.CreatePrivateFolder(directory);
            string path = Path.Combine(directory, $"dryadnet-{Guid.NewGuid():N}.spill");
            _stream = UserFiles.CreatePrivateFile(path, FileShare.Delete, access: FileAccess.ReadWrite);
            _handle = _stream.SafeFileHandle;
            File.Delete(path);
            Interlocked.Increment(ref s_open);
        }
        catch (Exception error) when (error is IOException or UnauthorizedAccessException)
        {
            throw Failed(error);
        }
    }

    /// <summary>How many are open in this process.</summary>
    public static int OpenFiles => Volatile.Read(ref s_open);

    public string Folder { get; }

    public bool IsClosed => _handle.IsClosed;

    public long Length => Volatile.Read(ref _length);

    /// <summary>Adds a user, unless the file is already closed.</summary>
    public bool TryAcquire()
    {
        lock (_handle)
        {
            return _users > 0 && ++_users > 0;
        }
    }

    public void Release()
    {
        lock (_handle)
        {
            if (--_users == 0)
            {
                _stream.Dispose();
                Interlocked.Decrement(ref s_open);
            }
        }
    }

    /// <summary>Ends a user, and frees the disk blocks that only it used. Where a file cannot have holes, they go with the last user.</summary>
    public void Release(long start, long end)
    {
        if (OperatingSystem.IsLinux() && Environment.Is64BitProcess && end > start && Volatile.Read(ref _users) > 1)
        {
            _ = Allocate(_handle, PunchHole, start, end - start);
        }

        Release();
    }

    /// <summary>Has the next block start a disk block, and returns where that is.</summary>
    public long Align() => _length = (_length + DiskBlockBytes - 1) / DiskBlockBytes * DiskBlockBytes;

    public Extent Append(ReadOnlySpan<byte> block)
    {
        long offset = Interlocked.Add(ref _length, block.Length) - block.Length;
        try
        {
            RandomAccess.Write(_handle, block, offset);
        }
        catch (Exception error) when (error is IOException or ArgumentOutOfRangeException)
        {
            throw Failed(error);
        }

        return new Extent(this, offset, block.Length);
    }

    public int Read(Span<byte> buffer, long offset) => RandomAccess.Read(_handle, buffer, offset);

    // Its cause is an IOException so that the attempt is retried.
    public Exception Damaged(string reason) =>
        new DryadException($"A file in the scratch folder '{Folder}' is damaged: {reason}.", new IOException(reason));

    [LibraryImport("libc", EntryPoint = "fallocate")]
    private static partial int Allocate(SafeFileHandle file, int mode, long offset, long length);

    private DryadException Failed(Exception error)
    {
        string remedy = error.HResult is TooManyOpenFiles or TooManyOpenFilesInSystem
            ? "Raise the limit on open files (ulimit -n), or close some."
            : "Free some space there, or set DryadOptions.ScratchDirectory to another folder.";

        // Writing past the largest file that the system allows is reported as a bad argument.
        return new(
            $"Cannot write to the scratch folder '{Folder}': {error.Message.TrimEnd('.')}. {remedy}",
            error is ArgumentException ? new IOException(error.Message, error) : error
        );
    }
}

/// <summary>Where one block lies: in a <see cref="SpillFile"/>, or in an array of its own.</summary>
internal readonly record struct Extent(object Home, long Offset, int Length);
