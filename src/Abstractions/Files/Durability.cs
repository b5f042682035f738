using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;
using Microsoft.Win32.SafeHandles;

namespace DryadNet;

/// <summary>Gets local files and the entries of folders onto the disk.</summary>
internal static partial class Durability
{
    // A journal commits the flushes that wait together as one.
    private const int FlushesAtOnce = 16;
    private const uint StartWriting = 2;
    private const int Interrupted = 4;
    private const int Denied = 13;

    /// <summary>Whether a folder is on a disk of this machine. Other file systems may report a failed write only to the handle that made it.</summary>
    public static bool IsOnLocalDisk(string folder) =>
        !OperatingSystem.IsWindows() && new DriveInfo(folder).DriveType is DriveType.Fixed or DriveType.Ram;

    /// <summary>Has the system start writing a range without waiting for it, so that a later flush finds little to do.</summary>
    public static void StartWriteBack(SafeFileHandle file, long start, long length)
    {
        if (OperatingSystem.IsLinux() && length > 0)
        {
            _ = SyncFileRange(file, start, length, StartWriting);
        }
    }

    public static void Flush(SafeFileHandle file, string path)
    {
        // On Linux, the base library does not report a flush that failed.
        if (OperatingSystem.IsLinux())
        {
            Sync(file, path);
        }
        else
        {
            RandomAccess.FlushToDisk(file);
        }
    }

    /// <summary>Makes the creations, renames and deletions in a folder last. Windows has no call for that.</summary>
    public static void FlushFolder(string folder)
    {
        if (OperatingSystem.IsWindows())
        {
            return;
        }

        int descriptor = Open(folder, OperatingSystem.IsLinux() ? 0x80000 : 0); // O_RDONLY | O_CLOEXEC
        if (descriptor >= 0)
        {
            using var handle = new SafeFileHandle(descriptor, ownsHandle: true);
            Sync(handle, folder);
        }
        else if (Marshal.GetLastPInvokeError() is var error and not Denied && Directory.Exists(folder))
        {
            // A folder that may be written and not read cannot be flushed by anyone who uses it so.
            throw Failed(folder, error);
        }
    }

    public static void ForEach<T>(IReadOnlyCollection<T> items, Action<T> flush)
    {
        if (items.Count == 1)
        {
            flush(items.First());
            return;
        }

        try
        {
            Parallel.ForEach(items, new ParallelOptions { MaxDegreeOfParallelism = FlushesAtOnce }, flush);
        }
        catch (AggregateException e)
        {
            ExceptionDispatchInfo.Throw(e.InnerExceptions[0]);
        }
    }

    private static void Sync(SafeFileHandle handle, string path)
    {
        int error;
        do
        {
            error = FSync(handle) == 0 ? 0 : Marshal.GetLastPInvokeError();
        } while (error == Interrupted);

        // EINVAL, ENOSYS and ENOTSUP say that the file system has nothing to flush.
        if (error is not (0 or 22 or 38 or 45 or 95))
        {
            throw Failed(path, error);
        }
    }

    private static IOException Failed(string path, int error) =>
        new($"'{path}' could not be flushed to the disk: {Marshal.GetPInvokeErrorMessage(error)}");

    [LibraryImport("libc", EntryPoint = "fsync", SetLastError = true)]
    private static partial int FSync(SafeFileHandle file);

    [LibraryImport("libc", EntryPoint = "open", SetLastError = true, StringMarshalling = StringMarshalling.Utf8)]
    private static partial int Open(string path, int flags);

    [LibraryImport("libc", EntryPoint = "sync_file_range")]
    private static partial int SyncFileRange(SafeFileHandle file, long start, long length, uint flags);
}
