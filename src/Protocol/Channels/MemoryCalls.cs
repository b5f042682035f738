using System.Runtime.InteropServices;
using Microsoft.Win32.SafeHandles;

namespace DryadNet.Protocol;

/// <summary>The Linux system calls behind <see cref="SharedMemory"/>. The constants are the same on x64 and Arm64.</summary>
internal static unsafe partial class MemoryCalls
{
    public const int HugePageBytes = 2 << 20;

    private const uint CloseOnExecAndAllowSealing = 1 | 2;
    private const int AddSeals = 1033;
    private const int SealShrinking = 2;
    private const int FileSizeLimit = 1;
    private const int Readable = 1;
    private const int Writable = 2;
    private const int SharedAtFixedAddress = 0x01 | 0x10;
    private const int PrivateAnonymous = 0x02 | 0x20;
    private const int PunchHoleKeepingSize = 1 | 2;
    private const int LeaveOutOfCoreDumps = 16;
    private const int CollapseToHugePage = 25;

    /// <summary>A file in memory that has no path and that nobody can shorten. Null if the system refuses.</summary>
    public static SafeFileHandle? CreateFile(string name, long bytes)
    {
        // Passing `ulimit -f` would end the process with a signal.
        ulong* limits = stackalloc ulong[2];
        if (!OperatingSystem.IsLinux() || GetLimit(FileSizeLimit, limits) != 0 || limits[0] < (ulong)bytes)
        {
            return null;
        }

        int descriptor = CreateMemoryFile(name, CloseOnExecAndAllowSealing);
        if (descriptor < 0)
        {
            return null;
        }

        var file = new SafeFileHandle(descriptor, ownsHandle: true);
        File.SetUnixFileMode(file, UnixFileMode.UserRead | UnixFileMode.UserWrite);
        if (Truncate(file, bytes) == 0 && Control(file, AddSeals, SealShrinking) == 0)
        {
            return file;
        }

        file.Dispose();
        return null;
    }

    /// <summary>Maps a whole number of huge pages at the boundary of one, which they need to stay huge. Zero if it cannot.</summary>
    public static nint Map(SafeFileHandle file, long bytes, bool isWritable)
    {
        nint room = Map(0, (nuint)(bytes + HugePageBytes), 0, PrivateAnonymous, -1, 0);
        if (room == -1)
        {
            return 0;
        }

        nint start = (room + HugePageBytes - 1) & ~(nint)(HugePageBytes - 1);
        Unmap(room, start - room);
        Unmap(start + (nint)bytes, room + HugePageBytes - start);
        int protection = Readable | (isWritable ? Writable : 0);
        if (Map(start, (nuint)bytes, protection, SharedAtFixedAddress, (int)file.DangerousGetHandle(), 0) == -1)
        {
            Unmap(start, bytes);
            return 0;
        }

        _ = Advise(start, (nuint)bytes, LeaveOutOfCoreDumps);
        return start;
    }

    public static void Unmap(nint start, long bytes) => _ = bytes > 0 ? UnmapRange(start, (nuint)bytes) : 0;

    /// <summary>Gives a range its memory now, so that a shortage is a refusal here and not a SIGBUS at the first write.</summary>
    public static bool Allocate(SafeFileHandle file, long offset, long bytes) => Fallocate(file, 0, offset, bytes) == 0;

    /// <summary>Allocates one huge page, or as many small ones if the system has none to give.</summary>
    public static bool AllocateHugePage(SafeFileHandle file, nint start, long offset)
    {
        // The kernel collapses only a range in which some page exists.
        if (Allocate(file, offset, 1))
        {
            _ = Advise(start + (nint)offset, HugePageBytes, CollapseToHugePage);
        }

        return Allocate(file, offset, HugePageBytes);
    }

    public static void Release(SafeFileHandle file, long offset, long bytes) => _ = Fallocate(file, PunchHoleKeepingSize, offset, bytes);

    // By number, since C libraries before 2018 have no function for it.
    private static int CreateMemoryFile(string name, uint flags) =>
        RuntimeInformation.ProcessArchitecture switch
        {
            Architecture.X64 => (int)SystemCall(319, name, flags),
            Architecture.Arm64 => (int)SystemCall(279, name, flags),
            _ => -1,
        };

    [LibraryImport("libc", EntryPoint = "syscall", StringMarshalling = StringMarshalling.Utf8)]
    private static partial nint SystemCall(nint number, string name, uint flags);

    [LibraryImport("libc", EntryPoint = "getrlimit")]
    private static partial int GetLimit(int resource, ulong* limits);

    [LibraryImport("libc", EntryPoint = "ftruncate")]
    private static partial int Truncate(SafeFileHandle file, long bytes);

    [LibraryImport("libc", EntryPoint = "fcntl")]
    private static partial int Control(SafeFileHandle file, int command, int argument);

    [LibraryImport("libc", EntryPoint = "fallocate")]
    private static partial int Fallocate(SafeFileHandle file, int mode, long offset, long bytes);

    [LibraryImport("libc", EntryPoint = "mmap")]
    private static partial nint Map(nint start, nuint bytes, int protection, int flags, int descriptor, long offset);

    [LibraryImport("libc", EntryPoint = "munmap")]
    private static partial int UnmapRange(nint start, nuint bytes);

    [LibraryImport("libc", EntryPoint = "madvise")]
    private static partial int Advise(nint start, nuint bytes, int advice);
}
