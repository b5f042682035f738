namespace DryadNet.Storage;

/// <summary>Staging on a store that cannot rename. A file is an upload to its final name, which nobody sees until it is published.</summary>
internal abstract class ObjectStagingArea(string folder) : StagingArea(folder)
{
    private static readonly TimeSpan AbandonedAfter = TimeSpan.FromDays(1);

    public sealed override StagedStream CreatePiece(string attempt, int partition) =>
        Upload(FormattableString.Invariant($"{Folder}piece-{attempt}-{partition}"), isPiece: true, expectedBytes: null);

    public sealed override StagedStream CreateFile(string destination) => Upload(destination, isPiece: false, expectedBytes: null);

    public sealed override StagedFile Join(IReadOnlyList<StagedFile> pieces, string destination, CancellationToken cancellation)
    {
        using StagedStream joined = Upload(destination, isPiece: false, pieces.Sum(piece => piece.Length));
        foreach (StagedFile piece in pieces.Where(piece => piece.Length > 0))
        {
            cancellation.ThrowIfCancellationRequested();
            using InputStream bytes = piece.Open();
            bytes.CopyTo(joined);
        }

        return joined.Finish();
    }

    public sealed override void Dispose() { }

    /// <summary>The staging folders of other jobs, among these objects, that nobody has written to for a day.</summary>
    protected static IEnumerable<string> Abandoned(IEnumerable<(InputFile File, DateTime Written)> objects, string own) =>
        objects
            .GroupBy(item => Uris.Parent(item.File.Uri), item => item.Written)
            .Where(other =>
                other.Key.Length == own.Length && other.Key != own && DateTime.UtcNow - other.Max().ToUniversalTime() > AbandonedAfter
            )
            .Select(other => other.Key);

    /// <param name="path">Where it goes.</param>
    /// <param name="isPiece">Whether it is published as soon as it is finished.</param>
    /// <param name="expectedBytes">Its length, if that is known.</param>
    protected abstract StagedStream Upload(string path, bool isPiece, long? expectedBytes);
}
