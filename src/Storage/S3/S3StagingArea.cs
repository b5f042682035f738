using System.Net;

namespace DryadNet.Storage;

/// <summary>Staging on a store that cannot rename. A file is an <see cref="S3Upload"/> to its final key.</summary>
internal sealed class S3StagingArea(string folder) : StagingArea(folder)
{
    private const string NoVersion = "\"00000000000000000000000000000000\"";
    private static readonly TimeSpan AbandonedAfter = TimeSpan.FromDays(1);

    private static FileSystem Store => S3FileSystem.Instance;

    public static S3StagingArea Open(string prefix, string token)
    {
        string folder = $"{prefix}{token}/";
        foreach (var other in S3FileSystem.Objects(prefix).GroupBy(item => Uris.Parent(item.File.Uri), item => item.Written))
        {
            if (
                other.Key.Length == folder.Length
                && other.Key != folder
                && DateTime.UtcNow - other.Max().ToUniversalTime() > AbandonedAfter
            )
            {
                Remove(other.Key);
            }
        }

        return new S3StagingArea(folder);
    }

    public static void Remove(string folder)
    {
        string[] paths = [.. S3FileSystem.Objects(folder).Select(item => item.File.Uri)];
        foreach (string path in paths.Where(path => Uris.Name(path).StartsWith(S3Upload.NotePrefix, StringComparison.Ordinal)))
        {
            if (Store.ReadAll(path) is var (note, _))
            {
                S3Upload.Abort(note);
            }
        }

        Store.Delete(folder, paths);
    }

    public override StagedStream CreatePiece(string attempt, int partition) =>
        new S3Upload(new S3Path(FormattableString.Invariant($"{Folder}piece-{attempt}-{partition}")), Folder, isPiece: true);

    public override StagedStream CreateFile(string destination) => new S3Upload(new S3Path(destination), Folder, isPiece: false);

    public override StagedFile Join(IReadOnlyList<StagedFile> pieces, string destination, CancellationToken cancellation)
    {
        using var joined = new S3Upload(new S3Path(destination), Folder, isPiece: false, pieces.Sum(piece => piece.Length));
        foreach (StagedFile piece in pieces.Where(piece => piece.Length > 0))
        {
            cancellation.ThrowIfCancellationRequested();
            using InputStream bytes = piece.Open();
            bytes.CopyTo(joined);
        }

        return joined.Finish();
    }

    public override void RequireConditionalWrites()
    {
        S3Connection connection = new S3Path(Folder).Connection;
        if (connection is { ChecksPuts: false, Options.SingleWriter: false })
        {
            Probe((path, wrong) => path.Put([1], wrong));
            connection.ChecksPuts = true;
        }
    }

    public override bool Publish(StagedFile file, string destination, Precondition? condition = null)
    {
        var path = new S3Path(destination);

        // Some servers learnt conditions for PutObject long before they did for uploads.
        if (condition is not null && path.Connection is { ChecksUploads: false, Options.SingleWriter: false })
        {
            Probe(
                (probe, wrong) =>
                {
                    using StagedStream upload = CreateFile(probe.Uri);
                    upload.Write([1]);
                    return S3Upload.Publish(upload.Finish(), probe, wrong);
                }
            );
            path.Connection.ChecksUploads = true;
        }

        return S3Upload.Publish(file, path, condition);
    }

    public override void Dispose() { }

    /// <summary>Writes over an object under conditions that do not hold, and throws unless the server refuses.</summary>
    private void Probe(Func<S3Path, Precondition, bool> write)
    {
        var path = new S3Path($"{Folder}probe-{Guid.NewGuid():N}");
        bool obeys;
        path.Put([]);
        try
        {
            obeys = !write(path, new Precondition(null)) && !write(path, new Precondition(NoVersion));
        }
        catch (IOException e) when (S3Errors.Answered(e, HttpStatusCode.NotImplemented))
        {
            obeys = false;
        }

        Store.Delete(Folder, [path.Uri]);
        if (!obeys)
        {
            throw new DryadException(
                $"The server of the bucket '{path.Bucket}' does not obey If-Match and If-None-Match, so two jobs that write one output "
                    + "could both commit, and rows be lost. If only one job at a time writes each output, set SingleWriter in the "
                    + "bucket's S3Options."
            );
        }
    }
}
