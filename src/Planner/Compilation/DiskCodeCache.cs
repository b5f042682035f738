using System.Buffers.Binary;
using System.Globalization;
using System.IO.Hashing;

namespace DryadNet.Planner.Compilation;

/// <summary>
/// Compiled assemblies in a folder that only the user can write to. A file is a checksum of its key and image, followed
/// by the image; the folder's name holds the version of this format. Whatever goes wrong here is a miss.
/// </summary>
internal sealed class DiskCodeCache(string root, long maxBytes = 128 << 20)
{
    private const int ChecksumBytes = 16;
    private const int WritesBetweenTrims = 64;
    private const UnixFileMode OwnerOnly = UnixFileMode.UserRead | UnixFileMode.UserWrite | UnixFileMode.UserExecute;
    private readonly string _folder = Path.Combine(root, "code-v1");
    private int _writes;

    /// <summary>The cache under DRYADNET_CACHE or the user's local application data; none if there is neither.</summary>
    public static DiskCodeCache? ForUser() =>
        (Environment.GetEnvironmentVariable("DRYADNET_CACHE") is { Length: > 0 } chosen ? chosen : UserFiles.DataFolder) is { } folder
            ? new DiskCodeCache(folder)
            : null;

    public byte[]? Read(UInt128 key)
    {
        try
        {
            string path = PathOf(key);
            if (!File.Exists(path) || !IsPrivate())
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

    public void Write(UInt128 key, byte[] image)
    {
        try
        {
            UserFiles.CreatePrivateFolder(_folder);
            if (!IsPrivate())
            {
                return;
            }

            if (Interlocked.Increment(ref _writes) % WritesBetweenTrims == 1)
            {
                Trim();
            }

            string staged = Path.Combine(_folder, Path.GetRandomFileName());
            File.WriteAllBytes(staged, [.. Checksum(key, image), .. image]);
            File.Move(staged, PathOf(key), overwrite: true);
        }
        catch (Exception e) when (e is IOException or UnauthorizedAccessException)
        {
            // The next run compiles again, and trimming removes a file that was left half written.
        }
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

    private string PathOf(UInt128 key) => Path.Combine(_folder, key.ToString("x32", CultureInfo.InvariantCulture) + ".bin");

    // These files are run as code, so nobody else may be able to put one here.
    private bool IsPrivate() => OperatingSystem.IsWindows() || (File.GetUnixFileMode(_folder) & ~OwnerOnly & ~UnixFileMode.SetGroup) == 0;

    private void Trim()
    {
        long bytes = 0;
        foreach (FileInfo file in new DirectoryInfo(_folder).GetFiles().OrderByDescending(f => f.LastWriteTimeUtc))
        {
            bytes += file.Length;
            if (bytes > maxBytes)
            {
                file.Delete();
            }
        }
    }
}
