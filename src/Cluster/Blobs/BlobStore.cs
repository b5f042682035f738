using System.Security.Cryptography;
using DryadNet.Protocol;

namespace DryadNet.Cluster;

/// <summary>
/// Shipped files, named by their content. Past its capacity it drops the blobs used longest ago, except those that are pinned or
/// were touched so lately that their job may still be on its way. Thread-safe.
/// </summary>
internal sealed class BlobStore
{
    private const long DefaultCapacityBytes = 2L << 30;

    private readonly Dictionary<BlobId, Entry> _entries = [];
    private readonly long _capacityBytes;
    private readonly TimeSpan _grace;
    private long _bytes;

    public BlobStore(string folder, long capacityBytes = DefaultCapacityBytes, TimeSpan? grace = null)
    {
        Folder = PrivateFiles.CreateFolder(folder);
        _capacityBytes = capacityBytes;
        _grace = grace ?? TimeSpan.FromMinutes(1);
        foreach (FileInfo file in new DirectoryInfo(Folder).EnumerateFiles())
        {
            var id = new BlobId(file.Name);
            if (id.IsWellFormed)
            {
                _entries[id] = new Entry { Bytes = file.Length, Used = file.LastWriteTimeUtc };
                _bytes += file.Length;
            }
            else
            {
                file.Delete();
            }
        }
    }

    public string Folder { get; }

    public string PathOf(BlobId id) => id.IsWellFormed ? Path.Combine(Folder, id.Hash) : throw new InvalidDataException("A blob's id is not a SHA-256 hash.");

    public bool Contains(BlobId id)
    {
        lock (_entries)
        {
            return _entries.ContainsKey(id);
        }
    }

    /// <summary>Pins all the blobs until <see cref="Unpin"/>; or pins none, and returns those that are missing.</summary>
    public BlobId[] Pin(IReadOnlyCollection<BlobId> ids)
    {
        lock (_entries)
        {
            BlobId[] missing = [.. ids.Where(id => !_entries.ContainsKey(id)).Distinct()];
            foreach (Entry entry in ids.Select(_entries.GetValueOrDefault).OfType<Entry>())
            {
                entry.Used = DateTime.UtcNow;
                entry.Pins += missing.Length == 0 ? 1 : 0;
            }

            return missing;
        }
    }

    public void Unpin(IEnumerable<BlobId> ids)
    {
        lock (_entries)
        {
            foreach (BlobId id in ids)
            {
                _entries[id].Pins--;
            }
        }
    }

    /// <summary>Stores the bytes under their hash, and returns it. A transfer that breaks off leaves nothing.</summary>
    public async Task<BlobId> AddAsync(IAsyncEnumerable<Chunk> chunks)
    {
        string partial = Path.Combine(Folder, $"{Guid.NewGuid():N}.partial");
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

                // The name is trusted after a restart, so the content must be on the disk first.
                file.Flush(flushToDisk: true);
            }

            var id = new BlobId(Convert.ToHexStringLower(hash.GetHashAndReset()));
            lock (_entries)
            {
                if (!_entries.ContainsKey(id))
                {
                    Evict(_capacityBytes - bytes);
                    File.Move(partial, PathOf(id), overwrite: true);
                    _entries[id] = new Entry { Bytes = bytes, Used = DateTime.UtcNow };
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

    private void Evict(long downToBytes)
    {
        if (_bytes <= downToBytes)
        {
            return;
        }

        DateTime cutoff = DateTime.UtcNow - _grace;
        foreach ((BlobId id, Entry entry) in _entries.Where(pair => pair.Value.Pins == 0 && pair.Value.Used <= cutoff).OrderBy(pair => pair.Value.Used).ToArray())
        {
            if (_bytes > downToBytes)
            {
                PrivateFiles.Remove(PathOf(id));
                _entries.Remove(id);
                _bytes -= entry.Bytes;
            }
        }
    }

    private sealed class Entry
    {
        public required long Bytes { get; init; }

        public required DateTime Used { get; set; }

        public int Pins { get; set; }
    }
}
