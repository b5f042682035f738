using System.Net;

namespace DryadNet.Storage;

/// <summary>Staging by <see cref="S3Upload"/>s, on a server that has been seen to obey conditions.</summary>
internal sealed class S3StagingArea(string folder) : ObjectStagingArea(folder)
{
    private const string NoVersion = "\"00000000000000000000000000000000\"";

    private static FileSystem Store => S3FileSystem.Instance;

    public static S3StagingArea Open(string prefix, string token)
    {
        string folder = $"{prefix}{token}/";
        foreach (string abandoned in Abandoned(S3FileSystem.Objects(prefix), folder))
        {
            Remove(abandoned);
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

    protected override StagedStream Upload(string path, bool isPiece, long? expectedBytes) =>
        new S3Upload(new S3Path(path), Folder, isPiece, expectedBytes);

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
