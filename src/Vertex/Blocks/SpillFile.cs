using Microsoft.Win32.SafeHandles;

namespace DryadNet.Vertex;

/// <summary>
/// A scratch file that any number of threads append to and read. Its name is removed as soon as it is made, so its space comes back
/// when the last user lets go, however the process ends.
/// </summary>
internal sealed class SpillFile
{
    private readonly string _directory;
    private readonly SafeFileHandle _handle;
    private long _length;
    private int _users = 1;

    public SpillFile(string directory)
    {
        _directory = directory;
        try
        {
            Directory.CreateDirectory(directory);
            string path = Path.Combine(directory, $"dryadnet-{Guid.NewGuid():N}.spill");
            _handle = File.OpenHandle(path, FileMode.CreateNew, FileAccess.ReadWrite, FileShare.Delete);
            File.Delete(path);
        }
        catch (Exception error) when (error is IOException or UnauthorizedAccessException)
        {
            throw Failed(error);
        }
    }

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
                _handle.Dispose();
            }
        }
    }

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

    public Exception Damaged(string reason) => new DryadException($"A file in the scratch folder '{_directory}' is damaged: {reason}.");

    private DryadException Failed(Exception error) =>
        new(
            $"Cannot write to the scratch folder '{_directory}': {error.Message.TrimEnd('.')}. Free some space there, or set DryadOptions.ScratchDirectory to another folder.",
            error
        );
}

/// <summary>Where one block lies: in a <see cref="SpillFile"/>, or in an array of its own.</summary>
internal readonly record struct Extent(object Home, long Offset, int Length);
