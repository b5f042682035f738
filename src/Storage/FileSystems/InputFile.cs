namespace DryadNet.Storage;

/// <summary>A file as it was when it was listed, as plain data.</summary>
/// <param name="Uri">Its absolute path.</param>
/// <param name="Length">Its stored length. Nothing beyond is read.</param>
/// <param name="Version">Differs once the file has been written to.</param>
internal sealed record InputFile(string Uri, long Length, string Version)
{
    /// <summary>A hash of samples of its bytes, on a store whose files can grow.</summary>
    public ulong? Fingerprint { get; init; }

    public bool IsCompressed => Compression.Of(Uri) != CompressionKind.None;

    /// <summary>Where in <see cref="Uri"/> the folders of the data set start.</summary>
    public int DataSetStart { get; init; }

    /// <summary>The name=value folders of the data set that it lies in, outermost first.</summary>
    public IReadOnlyList<FolderValue> Folders() => FolderValue.Of(Uri[DataSetStart..]);

    /// <summary>The name=value folders above the data set, which may have nothing to do with its rows.</summary>
    public IReadOnlyList<FolderValue> OuterFolders() => FolderValue.Of(Uri[..DataSetStart]);

    /// <summary>The stored bytes, seekable.</summary>
    public InputStream OpenRaw() => FileSystem.For(Uri).Open(this);

    /// <summary>The content from its start, decompressed.</summary>
    public Stream OpenRead() => Compression.Decompress(OpenRaw(), Uri);

    public void CheckUnchanged() => FileSystem.For(Uri).CheckUnchanged(this);

    public DryadException Changed() =>
        new($"The file '{Uri}' changed while the job was reading it. Run the job again once nothing else writes to the file.");
}
