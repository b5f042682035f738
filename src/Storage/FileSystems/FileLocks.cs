using System.Text;

namespace DryadNet.Storage;

/// <summary>Keeps the writers of a path apart: by flock where a probe shows that it works, and otherwise by creating a file.</summary>
internal static class FileLocks
{
    private const int MostDenials = 100;
    private static readonly TimeSpan Patience = TimeSpan.FromSeconds(30);

    /// <summary>
    /// Keeps other writers of a path out until disposed. The system frees the flock of a process that dies. A lock file that stands in for
    /// one names its holder and is never taken over, since nothing tells a dead holder from a slow one.
    /// </summary>
    public static FileStream Lock(string path)
    {
        string name = $"{Uris.Parent(path)}.{Uris.Name(path)}.lock";
        bool hasFlock = FlockWorks(name);
        return WhenFree(name, () => hasFlock ? TryFlock(name) : TryCreate(name));
    }

    /// <summary>Opens a file, waiting while another handle locks it or <paramref name="open"/> returns null.</summary>
    public static FileStream WhenFree(string path, Func<FileStream?> open)
    {
        int denials = 0;
        for (
            long deadline = Environment.TickCount64 + (long)Patience.TotalMilliseconds;
            Environment.TickCount64 < deadline;
            Thread.Sleep(5)
        )
        {
            try
            {
                if (open() is { } stream)
                {
                    return stream;
                }
            }
            catch (IOException e) when (IsLocked(e))
            {
                // Its holder needs it only for a moment.
            }
            catch (UnauthorizedAccessException) when (OperatingSystem.IsWindows() && ++denials < MostDenials)
            {
                // That is also how Windows refuses a file that its last holder is just deleting.
            }
        }

        throw new DryadException(
            $"The lock '{path}' has been held for {Patience.TotalSeconds} s. If no job is committing there, its holder was killed: "
                + "delete that file, and run the job again."
        );
    }

    /// <summary>Whether a lock beside this path keeps out every other process, on any machine. .NET carries on silently when flock fails.</summary>
    public static bool FlockWorks(string path)
    {
        if (OperatingSystem.IsWindows())
        {
            return true;
        }

        string name = $"{path}-{Guid.NewGuid():N}";
        using FileStream probe = Exclusive(name, FileMode.CreateNew);
        try
        {
            new FileStream(name, FileMode.Open, FileAccess.ReadWrite, FileShare.None, 0).Dispose();
            return false;
        }
        catch (IOException e) when (IsLocked(e))
        {
            return MountOf(probe) is not { } mount || !LocksOnOneMachine(mount);
        }
    }

    /// <summary>Whether a line of /proc/self/mountinfo is that of a file system whose locks other machines may not see, which no probe shows.</summary>
    public static bool LocksOnOneMachine(string mount) =>
        mount[(mount.IndexOf(" - ", StringComparison.Ordinal) + 3)..].Split(' ') is [var type, .., var options]
        && (
            type is "fuse" or "9p" or "vboxsf" or "virtiofs"
            || type.StartsWith("fuse.", StringComparison.Ordinal)
            || options
                .Split(',')
                .Any(option => option is "nolock" or "local_lock=all" or "local_lock=flock" or "localflock" or "localflocks" or "nobrl")
        );

    private static string? MountOf(FileStream file)
    {
        const string Key = "mnt_id:";
        string info = $"/proc/self/fdinfo/{file.SafeFileHandle.DangerousGetHandle()}";
        return File.Exists(info) && File.ReadLines(info).FirstOrDefault(line => line.StartsWith(Key, StringComparison.Ordinal)) is { } id
            ? File.ReadLines("/proc/self/mountinfo")
                .FirstOrDefault(line => line.StartsWith(id[Key.Length..].Trim() + " ", StringComparison.Ordinal))
            : null;
    }

    private static FileStream? TryFlock(string name) =>
        new FileInfo(name) is { Exists: true, Length: > 0 } ? null : Exclusive(name, FileMode.OpenOrCreate);

    private static FileStream? TryCreate(string name)
    {
        FileStream? held = null;
        try
        {
            held = Exclusive(name, FileMode.CreateNew);
            held.Write(Encoding.UTF8.GetBytes($"Process {Environment.ProcessId} on {Environment.MachineName}\n"));
            return held;
        }
        catch (IOException e)
        {
            held?.Dispose();
            const int AlreadyExists = 17;
            if (e.HResult != AlreadyExists)
            {
                throw;
            }

            return null;
        }
    }

    private static FileStream Exclusive(string name, FileMode mode) =>
        new(name, mode, FileAccess.ReadWrite, FileShare.None, 0, FileOptions.DeleteOnClose);

    // EWOULDBLOCK on Linux and on macOS, and ERROR_SHARING_VIOLATION on Windows.
    private static bool IsLocked(IOException e) => e.HResult is 11 or 35 or unchecked((int)0x80070020);
}
