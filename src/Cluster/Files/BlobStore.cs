using System.Security.Cryptography;
using DryadNet.Protocol;

namespace DryadNet.Cluster;

/// <summary>
/// Shipped files, named by their content. The folder is the only record of what it has, so a blob that somebody deleted is simply
/// shipped again. Past its capacity it drops the blobs used longest ago, except those that are pinned or were used so lately that their
/// job may still be on its way. Thread-safe.
/// </summary>
internal sealed class BlobStore
{
    private const long DefaultCapacityBytes = 2L << 30;

    private readonly Lock _gate = new();
    private readonly Dictionary<BlobId, Use> _uses = [];
    private readonly long _capacityBytes;
    private readonly TimeSpan _grace;
    private long _bytes;

    public BlobStore(string folder, long capacityBytes = DefaultCapacityBytes, TimeSpan? grace = null)
    {
        Folder = PrivateFiles.CreateFolder(folder);
        _capacityBytes = capacityBytes;
        _grace = grace ?? TimeSpan.FromMinutes(1);
        Array.ForEach(Directory.GetFiles(Folder, "*.partial"), File.Delete);
        _bytes = Files().Sum(file => file.Length);
    }

    public string Folder { get; }

    public string PathOf(BlobId id) =>
        id.IsWellFormed ? Path.Combine(Folder, id.Hash) : throw new InvalidDataException("A blob's id is not a SHA-256 hash.");

    public BlobId[] Missing(IEnumerable<BlobId> ids) => [.. ids.Where(id => !File.Exists(PathOf(id)))];

    /// <summary>Keeps the blobs, those that are yet to come too, until <see cref="Unpin"/>.</summary>
    public void Pin(BlobId[] ids) => Count(ids, 1);

    public void Unpin(BlobId[] ids) => Count(ids, -1);

    /// <summary>Opens a blob, after checking it against its name. One that is damaged is removed, so that it is shipped again.</summary>
    /// <exception cref="IOException">It is missing or damaged.</exception>
    public FileStream OpenChecked(BlobId id)
    {
        FileStream file = File.OpenRead(PathOf(id));
        if (BlobId.Of(file) == id)
        {
            file.Position = 0;
            return file;
        }

        file.Dispose();
        PrivateFiles.Remove(file.Name);
        throw new IOException($"The shipped file '{file.Name}' was damaged, and has been removed.");
    }

    /// <summary>Stores the bytes under their hash, and returns it. A transfer that breaks off leaves nothing.</summary>
    public async Task<BlobId> AddAsync(IAsyncEnumerable<Chunk> chunks)
    {
        string partial = Path.Combine(PrivateFiles.CreateFolder(Folder), $"{Guid.NewGuid():N}.partial");
        try
        {
            using var hash = IncrementalHash.CreateHash(HashAlgorithmName.SHA256);
            long bytes = 0;
            using (var file = new FileStream(partial, FileMode.CreateNew, FileAccess.Write, FileShare.None, bufferSize: 0))
            {
                await foreach (Chunk chunk in chunks)
                {
                    hash.AppendData(chunk.Bytes.Span);
                    file.Write(chunk.Bytes.Span);
                    bytes += chunk.Bytes.Length;
                }
            }

            var id = new BlobId(Convert.ToHexStringLower(hash.GetHashAndReset()));
            lock (_gate)
            {
                if (!File.Exists(PathOf(id)))
                {
                    MakeRoom(bytes);
                    HeldFiles.Move(partial, PathOf(id), overwrite: false);
                    _bytes += bytes;
                }
            }

            return id;
        }
        finally
        {
            PrivateFiles.Remove(partial);
        }
    }

    private FileInfo[] Files() => Array.FindAll(new DirectoryInfo(Folder).GetFiles(), file => new BlobId(file.Name).IsWellFormed);

    private void Count(BlobId[] ids, int pins)
    {
        lock (_gate)
        {
            foreach (BlobId id in ids)
            {
                _uses[id] = new Use(_uses.GetValueOrDefault(id).Pins + pins, DateTime.UtcNow);
            }
        }
    }

    private void MakeRoom(long bytes)
    {
        if (_bytes + bytes <= _capacityBytes)
        {
            return;
        }

        FileInfo[] files = Files();
        _bytes = files.Sum(file => file.Length);
        foreach ((FileInfo file, Use use) in files.Select(file => (file, use: UseOf(file))).OrderBy(blob => blob.use.Last))
        {
            if (_bytes + bytes > _capacityBytes && use.Pins == 0 && use.Last <= DateTime.UtcNow - _grace)
            {
                _bytes -= file.Length;
                _uses.Remove(new BlobId(file.Name));
                PrivateFiles.Remove(file.FullName);
            }
        }
    }

    private Use UseOf(FileInfo file) => _uses.GetValueOrDefault(new BlobId(file.Name), new Use(0, file.LastWriteTimeUtc));

    private readonly record struct Use(int Pins, DateTime Last);
}
