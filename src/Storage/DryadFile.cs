using DryadNet.Storage;

namespace DryadNet;

/// <summary>A file that ReadFiles found.</summary>
public sealed class DryadFile
{
    private const int BufferBytes = 64 << 10;
    private readonly InputFile _file;
    private readonly Guid _settings;

    internal DryadFile(InputFile file) =>
        (_file, _settings) = (file, FileSystem.For(file.Uri) is LocalFileSystem ? default : StoreScope.Current.Settings.Id);

    /// <summary>Its absolute path, or its uri in S3 or Azure Storage.</summary>
    public string Uri => _file.Uri;

    /// <summary>The bytes that it takes in its store.</summary>
    public long Length => _file.Length;

    /// <summary>
    /// Its content, decompressed if its name ends in .gz or .zst and otherwise seekable. Reading fails if the file changes.
    /// </summary>
    public Stream OpenRead()
    {
        StoreSettings settings =
            StoreSettings.Find(_settings)
            ?? throw new DryadException(
                $"'{Uri}' was listed with S3 or Azure options that this process lacks. List it with this context's ReadFiles."
            );
        using var scope = StoreScope.Enter(settings, StoreScope.Current.Cancellation);
        InputStream stored = _file.OpenRaw();
        stored.ChecksEveryRead = true;
        return new BufferedStream(Compression.Decompress(stored, Uri), BufferBytes);
    }

    /// <summary>The uri.</summary>
    public override string ToString() => Uri;
}
