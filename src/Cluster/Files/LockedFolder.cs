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
        foreach (string other in Directory.EnumerateDirectories(parent, prefix + new string('?', 32)))
        {
            RemoveIfAbandoned(other);
        }

        return folder;
    }

    /// <summary>Removes the folder, and other files of the process that held it, if that has died.</summary>
    public static void RemoveIfAbandoned(string folder, params string[] others)
    {
        if (Claim(folder))
        {
            Array.ForEach([folder, .. others], PrivateFiles.Remove);
        }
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

    /// <summary>
    /// Whether its holder has died and nobody else is removing it. Two processes would trip over each other's deletions and both give up,
    /// so the first one empties the lock file.
    /// </summary>
    private static bool Claim(string folder)
    {
        try
        {
            if (new FileInfo(System.IO.Path.Combine(folder, LockName)).Length == 0)
            {
                return false;
            }

            using FileStream held = Lock(folder, FileMode.Open);
            bool isFirst = held.Length > 0;
            held.SetLength(0);
            return isFirst;
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException)
        {
            return false;
        }
    }
}
