namespace DryadNet.Storage;

/// <summary>
/// Where one job keeps one output's bytes until they are published. A process holds it for as long as it takes part in the job.
/// </summary>
internal abstract class StagingArea(string folder) : IDisposable
{
    public string Folder => folder;

    /// <summary>Starts a piece that can be read back and joined. An attempt writes its pieces one after another.</summary>
    public abstract StagedStream CreatePiece(string attempt, int partition);

    /// <summary>Starts a file that can be published at the destination.</summary>
    public abstract StagedStream CreateFile(string destination);

    /// <summary>A file that can be published at the destination, with the bytes of the pieces in order. It may use them up.</summary>
    public abstract StagedFile Join(IReadOnlyList<StagedFile> pieces, string destination, CancellationToken cancellation);

    /// <summary>Throws unless the store obeys a <see cref="Precondition"/>, on which a commit is going to rely.</summary>
    public virtual void RequireConditionalWrites() { }

    /// <summary>Readies files for publishing: they get the access rights of <paramref name="replaced"/>, if it exists, and reach the disk.</summary>
    public virtual void Seal(IReadOnlyList<StagedFile> files, string? replaced) { }

    /// <summary>Shows a file atomically; doing so twice is harmless. Returns false if the condition does not hold.</summary>
    public abstract bool Publish(StagedFile file, string destination, Precondition? condition = null);

    public abstract void Dispose();
}

/// <summary>Staged bytes, as plain data.</summary>
/// <param name="Path">The file that holds them.</param>
/// <param name="Offset">Where in it they start.</param>
/// <param name="Length">How many there are.</param>
/// <param name="Receipt">What else the store needs to publish them.</param>
internal sealed record StagedFile(string Path, long Offset, long Length, string? Receipt = null)
{
    /// <summary>A piece's bytes, from the stream's position to its end.</summary>
    public InputStream Open()
    {
        InputFile file = FileSystem.For(Path).Find(Path) ?? throw new FileNotFoundException($"The staged file '{Path}' has been removed.");
        InputStream stream = (file with { Length = Offset + Length }).OpenRaw();
        stream.Position = Offset;
        return stream;
    }
}
