using Microsoft.Win32.SafeHandles;

namespace DryadNet.Protocol;

/// <summary>
/// The files that one reader reads. The first few stay open; past those a read opens its file, so any number can be read.
/// </summary>
internal sealed class InputFiles : IDisposable
{
    private const int MostOpen = 32;

    private readonly Dictionary<string, SafeFileHandle> _open = [];

    public int Read(string path, Span<byte> buffer, long offset)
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

    public void Dispose()
    {
        lock (_open)
        {
            Array.ForEach([.. _open.Values], file => file.Dispose());
        }
    }

    private static SafeFileHandle Open(string path) => File.OpenHandle(path, share: FileShare.ReadWrite | FileShare.Delete);
}
