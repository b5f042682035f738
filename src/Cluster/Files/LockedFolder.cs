namespace DryadNet.Cluster;

/// <summary>A private folder that one process holds. The system drops the lock when the process dies, however it does.</summary>
internal sealed class LockedFolder : IDisposable
{
    private const string LockName = "lock";

    private readonly FileStream _lock;
    private readonly bool _isTemporary;

    private LockedFolder(string path, bool isTemporary)
    {
        Path = PrivateFiles.CreateFolder(path);
        _isTemporary = isTemporary;
        try
        {
            _lock = Lock(Path, FileMode.OpenOrCreate);

            // A lock file with content has been locked once, so a sweep cannot take a folder that is still being made.
            _lock.WriteByte((byte)'\n');
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException)
        {
            throw new DryadException($"Cannot take the folder '{Path}'; another daemon may be using it. {exception.Message}", exception);
        }
    }

    public string Path { get; }

    /// <summary>A folder that outlives the process.</summary>
    public static LockedFolder Open(string path) => new(path, isTemporary: false);

    /// <summary>A new folder that is removed when disposed. Those that killed processes left beside it are removed now.</summary>
    public static LockedFolder CreateTemporary(string parent, string prefix)
    {
        var folder = new LockedFolder(System.IO.Path.Combine(parent, $"{prefix}{Guid.NewGuid():N}"), isTemporary: true);
        foreach (string other in Directory.EnumerateDirectories(parent, prefix + new string('?', 32)).Where(IsAbandoned))
        {
            PrivateFiles.Remove(other);
        }

        return folder;
    }

    public void Dispose()
    {
        _lock.Dispose();
        if (_isTemporary)
        {
            PrivateFiles.Remove(Path);
        }
    }

    private static FileStream Lock(string folder, FileMode mode) =>
        new(System.IO.Path.Combine(folder, LockName), mode, FileAccess.Write, FileShare.None, bufferSize: 0);

    /// <summary>Whether the process that held the folder has died.</summary>
    public static bool IsAbandoned(string folder)
    {
        try
        {
            if (new FileInfo(System.IO.Path.Combine(folder, LockName)).Length == 0)
            {
                return false;
            }

            Lock(folder, FileMode.Open).Dispose();
            return true;
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException)
        {
            return false;
        }
    }
}
