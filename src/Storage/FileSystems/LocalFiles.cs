using System.Runtime.InteropServices;
using DryadNet.Vertex;
using Microsoft.Win32.SafeHandles;

namespace DryadNet.Storage;

/// <summary>Operations on local files that the base library lacks.</summary>
internal static unsafe partial class LocalFiles
{
    private const int CopyStepBytes = 64 << 20;
    private const int CopyBufferBytes = 256 << 10;
    private static readonly TimeSpan LockPatience = TimeSpan.FromSeconds(30);

    /// <summary>Keeps other writers of a path out until disposed. The system frees the lock of a process that dies.</summary>
    public static FileStream Lock(string path)
    {
        string name = $"{Uris.Parent(path)}.{Uris.Name(path)}.lock";
        return WhenFree(() =>
            new FileStream(name, FileMode.OpenOrCreate, FileAccess.ReadWrite, FileShare.None, 0, FileOptions.DeleteOnClose)
        );
    }

    /// <summary>Opens a file, waiting while another handle locks it.</summary>
    public static FileStream WhenFree(Func<FileStream> open)
    {
        long deadline = Environment.TickCount64 + (long)LockPatience.TotalMilliseconds;
        while (true)
        {
            try
            {
                return open();
            }
            catch (IOException e) when (IsLocked(e) && Environment.TickCount64 < deadline)
            {
                Thread.Sleep(5);
            }
        }
    }

    /// <summary>Removes a folder and then its parents for as long as they are empty, but not <paramref name="above"/>.</summary>
    public static void RemoveEmptyFolders(string folder, string above)
    {
        try
        {
            for (; folder.Length > above.Length && !Directory.EnumerateFileSystemEntries(folder).Any(); folder = Uris.Parent(folder))
            {
                Directory.Delete(folder);
            }
        }
        catch (IOException)
        {
            // Somebody else has just filled or removed it.
        }
    }

    /// <summary>On Linux the kernel copies the range, and a file system that can share blocks between files copies nothing.</summary>
    public static void Copy(SafeFileHandle from, long start, long length, SafeFileHandle to, long at, CancellationToken cancellation)
    {
        long end = start + length;
        while (
            OperatingSystem.IsLinux()
            && start < end
            && CopyFileRange(from, ref start, to, ref at, (nuint)Math.Min(end - start, CopyStepBytes), 0) > 0
        )
        {
            cancellation.ThrowIfCancellationRequested();
        }

        // Whatever stopped the kernel either does not apply here, or is raised here as the right exception.
        var block = NativeBlock.Rent(CopyBufferBytes);
        try
        {
            while (start < end)
            {
                cancellation.ThrowIfCancellationRequested();
                int read = RandomAccess.Read(from, new Span<byte>(block.Start, (int)Math.Min(end - start, CopyBufferBytes)), start);
                RandomAccess.Write(to, new ReadOnlySpan<byte>(block.Start, read), at);
                start += read > 0 ? read : throw new EndOfStreamException("A staged file has been cut short.");
                at += read;
            }
        }
        finally
        {
            block.Free();
        }
    }

    // EWOULDBLOCK on Linux and on macOS, and ERROR_SHARING_VIOLATION on Windows.
    private static bool IsLocked(IOException e) => e.HResult is 11 or 35 or unchecked((int)0x80070020);

    [LibraryImport("libc", EntryPoint = "copy_file_range")]
    private static partial nint CopyFileRange(
        SafeFileHandle from,
        ref long start,
        SafeFileHandle to,
        ref long at,
        nuint length,
        uint flags
    );
}
