using System.Buffers.Binary;
using System.IO.Hashing;

namespace DryadNet.Planner.Compilation;

/// <summary>
/// Compiled assemblies in a folder that only the user can write to. An entry is a checksum of its key and image, followed
/// by the image; the folder's name holds the version of this format. A file's time is when it was last used, to within an hour.
/// Whatever goes wrong here is a miss.
/// </summary>
internal sealed class DiskCodeCache(string root, long maxBytes = 128 << 20)
{
    private const int ChecksumBytes = 16;
    private const int WritesBetweenTrims = 64;
    private static readonly TimeSpan LongestUnused = TimeSpan.FromDays(30);
    private readonly string _folder = Path.GetFullPath(Path.Combine(root, "code-v1"));
    private int _writes;

    /// <summary>The cache under DRYADNET_CACHE or the user's local application data; none if there is neither.</summary>
    public static DiskCodeCache? ForUser { get; } =
        (Environment.GetEnvironmentVariable("DRYADNET_CACHE") is { Length: > 0 } chosen ? chosen : UserFiles.DataFolder) is { } folder
            ? new DiskCodeCache(folder)
            : null;

    public byte[]? Read(UInt128 key)
    {
        try
        {
            if (Find(NameOf(key)) is not { } path)
            {
                return null;
            }

            byte[] file = File.ReadAllBytes(path);
            return
                file.Length > ChecksumBytes
                && Checksum(key, file.AsSpan(ChecksumBytes)).AsSpan().SequenceEqual(file.AsSpan(0, ChecksumBytes))
                ? file[ChecksumBytes..]
                : null;
        }
        catch (Exception e) when (e is IOException or UnauthorizedAccessException)
        {
            return null;
        }
    }

    public void Write(UInt128 key, byte[] image) => Store(NameOf(key), new MemoryStream([.. Checksum(key, image), .. image]));

    /// <summary>The path of a file with exactly this content, which is written if need be. Null if it cannot be.</summary>
    public string? Unpack(string name, Stream content)
    {
        try
        {
            if (Find(name) is { } path && Holds(path, content))
            {
                return path;
            }
        }
        catch (Exception e) when (e is IOException or UnauthorizedAccessException)
        {
            // It is written again.
        }

        content.Position = 0;
        return Store(name, content);
    }

    private static bool Holds(string path, Stream content)
    {
        using FileStream file = File.OpenRead(path);
        Span<byte> expected = new byte[64 << 10];
        Span<byte> found = new byte[expected.Length];
        for (int count; (count = content.Read(expected)) > 0;)
        {
            file.ReadExactly(found[..count]);
            if (!found[..count].SequenceEqual(expected[..count]))
            {
                return false;
            }
        }

        return file.Length == content.Length;
    }

    private static byte[] Checksum(UInt128 key, ReadOnlySpan<byte> image)
    {
        Span<byte> keyBytes = stackalloc byte[16];
        BinaryPrimitives.WriteUInt128LittleEndian(keyBytes, key);
        var hash = new XxHash128();
        hash.Append(keyBytes);
        hash.Append(image);
        return hash.GetCurrentHash();
    }

    private static string NameOf(UInt128 key) => $"{(ulong)(key >> 64):x16}{(ulong)key:x16}.bin";

    /// <summary>The path of a file that exists and can be trusted. This counts as a use of it.</summary>
    private string? Find(string name)
    {
        var file = new FileInfo(Path.Combine(_folder, name));
        if (!file.Exists || !IsPrivate())
        {
            return null;
        }

        try
        {
            if (file.LastWriteTimeUtc.AddHours(1) < DateTime.UtcNow)
            {
                file.LastWriteTimeUtc = DateTime.UtcNow;
            }
        }
        catch (Exception e) when (e is IOException or UnauthorizedAccessException)
        {
            // A cache that is part of a container's image can only be read.
        }

        return file.FullName;
    }

    private string? Store(string name, Stream content)
    {
        try
        {
            UserFiles.CreatePrivateFolder(_folder);
            if (!IsPrivate())
            {
                return null;
            }

            if (Interlocked.Increment(ref _writes) % WritesBetweenTrims == 1)
            {
                Trim();
            }

            (string staged, string path) = (Path.Combine(_folder, Path.GetRandomFileName()), Path.Combine(_folder, name));
            using (FileStream file = UserFiles.CreatePrivateFile(staged, FileShare.None))
            {
                content.CopyTo(file);
            }

            File.Move(staged, path, overwrite: true);
            return path;
        }
        catch (Exception e) when (e is IOException or UnauthorizedAccessException)
        {
            // The next run tries again, and trimming removes a file that was left half written.
            return null;
        }
    }

    // These files are run as code, so nobody else may be able to put one here.
    private bool IsPrivate() => UserFiles.IsPrivate(_folder);

    private void Trim()
    {
        FileInfo[] files = new DirectoryInfo(_folder).GetFiles();
        Array.Sort(files, (a, b) => b.LastWriteTimeUtc.CompareTo(a.LastWriteTimeUtc));
        long bytes = 0;
        foreach (FileInfo file in files)
        {
            try
            {
                if ((bytes += file.Length) > maxBytes || file.LastWriteTimeUtc + LongestUnused < DateTime.UtcNow)
                {
                    file.Delete();
                }
            }
            catch (Exception e) when (e is IOException or UnauthorizedAccessException)
            {
                // Another process has removed it or, on Windows, has it loaded.
            }
        }
    }
}
