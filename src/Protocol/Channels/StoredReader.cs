using Microsoft.Win32.SafeHandles;

namespace DryadNet.Protocol;

/// <summary>
/// Reads outputs on this machine, from shared memory or from their files. The first few files stay open; past those a read opens its
/// file, so any number can be read.
/// </summary>
internal sealed class StoredReader : IDisposable
{
    private const int MostOpen = 32;

    private readonly Dictionary<string, SafeFileHandle> _open = [];

    /// <summary>Reads at least one byte, and at most as many as the buffer holds.</summary>
    /// <exception cref="PieceLostException">The bytes are gone.</exception>
    public int Read(SharedMemory? memory, StoredChannel channel, long offset, Span<byte> buffer)
    {
        try
        {
            if (offset >= channel.FileStart)
            {
                int read = ReadFile(channel.Space.Path, buffer, offset - channel.FileStart);
                return read > 0 ? read : throw new PieceLostException("its file is cut short");
            }

            (long page, long start) = Math.DivRem(offset, SharedMemory.PageBytes);
            int count = Math.Min(buffer.Length, SharedMemory.PageBytes - (int)start);
            return memory!.TryRead(channel.Space.Owner, channel.Pages[page - channel.FirstPage], (int)start, buffer[..count])
                ? count
                : throw PieceLostException.Gone();
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException)
        {
            throw new PieceLostException($"its file cannot be read ({exception.Message})");
        }
        catch (ObjectDisposedException)
        {
            throw new PieceLostException("its worker is lost");
        }
    }

    public void Dispose()
    {
        lock (_open)
        {
            Array.ForEach([.. _open.Values], file => file.Dispose());
        }
    }

    private static SafeFileHandle Open(string path) => File.OpenHandle(path, share: FileShare.ReadWrite | FileShare.Delete);

    private int ReadFile(string path, Span<byte> buffer, long offset)
    {
        SafeFileHandle? kept;
        lock (_open)
        {
            if (!_open.TryGetValue(path, out kept) && _open.Count < MostOpen)
            {
                _open[path] = kept = Open(path);
            }
        }

        using SafeFileHandle? passing = kept is null ? Open(path) : null;
        return RandomAccess.Read(kept ?? passing!, buffer, offset);
    }
}
