using System.Runtime.InteropServices;
using DryadNet.Vertex;
using Microsoft.Win32.SafeHandles;

namespace DryadNet.Storage;

/// <summary>Operations on local files that the base library lacks.</summary>
internal static unsafe partial class LocalFiles
{
    private const int CopyStepBytes = 16 << 20;
    private const int CopyBufferBytes = 256 << 10;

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

    /// <summary>
    /// Renames a file, unless the new name is taken. Outside Windows, File.Move looks and then renames, and so can replace a file that
    /// another program creates in between.
    /// </summary>
    public static bool TryMoveToNew(string from, string to)
    {
        if (TryRenameExclusively(from, to))
        {
            return true;
        }

        // The name is taken, or the file system lacks that call, as NFS does.
        try
        {
            HeldFiles.Move(from, to, overwrite: false);
            return true;
        }
        catch (IOException) when (File.Exists(to))
        {
            return false;
        }
    }

    /// <summary>On Linux the kernel copies the range, and a file system that can share blocks between files copies nothing.</summary>
    public static void Copy(SafeFileHandle from, long start, long length, SafeFileHandle to, long at, CancellationToken cancellation)
    {
        long end = start + length;
        while (
            OperatingSystem.IsLinux()
            && start < end
            && CopyFileRange(from, ref start, to, ref at, (nuint)Math.Min(end - start, CopyStepBytes), 0) is > 0 and var copied
        )
        {
            Durability.StartWriteBack(to, at - copied, copied);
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

    private static bool TryRenameExclusively(string from, string to)
    {
        const int WorkingFolder = -100; // AT_FDCWD
        try
        {
            return OperatingSystem.IsLinux()
                ? RenameOnLinux(WorkingFolder, from, WorkingFolder, to, 1) == 0 // RENAME_NOREPLACE
                : OperatingSystem.IsMacOS() && RenameOnMac(from, to, 4) == 0; // RENAME_EXCL
        }
        catch (EntryPointNotFoundException)
        {
            return false;
        }
    }

    [LibraryImport("libc", EntryPoint = "renameat2", StringMarshalling = StringMarshalling.Utf8)]
    private static partial int RenameOnLinux(int fromFolder, string from, int toFolder, string to, uint flags);

    [LibraryImport("libc", EntryPoint = "renamex_np", StringMarshalling = StringMarshalling.Utf8)]
    private static partial int RenameOnMac(string from, string to, uint flags);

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
