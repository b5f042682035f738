namespace DryadNet.Storage;

/// <summary>A file as it was when it was listed, as plain data.</summary>
/// <param name="Uri">Its absolute path.</param>
/// <param name="Length">Its stored length. Nothing beyond is read.</param>
/// <param name="Version">Differs once the file has been written to.</param>
internal record InputFile(string Uri, long Length, string Version)
{
    /// <summary>A hash of samples of its bytes, on a store whose files can grow.</summary>
    public ulong? Fingerprint { get; init; }

    public bool IsCompressed => Compression.Of(Uri) != CompressionKind.None;

    /// <summary>For a part of a folder, its <see cref="BlockChecksums"/>, against which every read is checked.</summary>
    public byte[]? Checksums { get; init; }

    /// <summary>For a part of a folder, what its format says of it in the manifest.</summary>
    public string? Note { get; init; }

    /// <summary>Whether it is a part that a manifest lists with no checksums. For text, that means that release 0.1.0 wrote it.</summary>
    public bool IsUncheckedPart { get; init; }

    /// <summary>How many of its innermost <see cref="Folders"/> PartitionBy made, which left their members out of the file.</summary>
    public int PartitionFolders { get; init; }

    /// <summary>The name=value folders on its path, outermost first.</summary>
    public virtual IReadOnlyList<FolderValue> Folders() => FolderValue.Of(Uri);

    /// <summary>The stored bytes, seekable.</summary>
    public InputStream OpenRaw()
    {
        InputStream stored = FileSystem.For(Uri).Open(this);
        return Checksums is null ? stored : new CheckedStream(stored, Checksums);
    }

    /// <summary>The content from its start, decompressed.</summary>
    public Stream OpenRead() => Compression.Decompress(OpenRaw(), Uri);

    public void CheckUnchanged() => FileSystem.For(Uri).CheckUnchanged(this);

    public DryadException Damaged(string how) =>
        new(
            $"The part '{Uri}' has been damaged or edited since it was written: {how}. Restore it from a copy, or write its folder again. "
                + $"To read the folder's files as they are, delete its {Manifest.FileName}."
        );

    public DryadException Changed() =>
        new($"The file '{Uri}' changed while the job was reading it. Run the job again once nothing else writes to the file.");
}
