using System.Net;
using System.Text;
using Amazon.S3.Model;

namespace DryadNet.Storage;

/// <summary>
/// Staging on a store that cannot rename. A file is a multipart upload to its final key, which nobody sees until publishing
/// completes it. Each upload leaves a note in the staging folder, by which it is aborted if it is never published.
/// </summary>
internal sealed class S3StagingArea(S3FileSystem store, string folder) : StagingArea(folder)
{
    private const string NotePrefix = "upload-";

    // Tells whether the object at a key came from a given upload.
    private const string MarkHeader = "x-amz-meta-dryad-upload";
    private static readonly TimeSpan AbandonedAfter = TimeSpan.FromDays(1);

    public static S3StagingArea Open(S3FileSystem store, string prefix, string token)
    {
        string folder = $"{prefix}{token}/";
        foreach (var other in store.Objects(prefix).GroupBy(item => Uris.Parent(item.File.Uri), item => item.Written))
        {
            if (
                other.Key.Length == folder.Length
                && other.Key != folder
                && DateTime.UtcNow - other.Max().ToUniversalTime() > AbandonedAfter
            )
            {
                Remove(store, other.Key);
            }
        }

        return new S3StagingArea(store, folder);
    }

    public static void Remove(S3FileSystem store, string folder)
    {
        string[] paths = [.. store.Objects(folder).Select(item => item.File.Uri)];
        foreach (string path in paths.Where(path => Uris.Name(path).StartsWith(NotePrefix, StringComparison.Ordinal)))
        {
            if (
                store.ReadAll(path) is var (note, _)
                && Encoding.UTF8.GetString(note).Split('\n', 2) is [string uploadId, string destination]
            )
            {
                try
                {
                    store.Call(destination, (s3, bucket, key) => s3.AbortMultipartUploadAsync(bucket, key, uploadId));
                }
                catch (IOException e) when (S3FileSystem.Answered(e, HttpStatusCode.NotFound))
                {
                    // It was published.
                }
            }
        }

        store.Delete(folder, paths);
    }

    public override StagedStream CreatePiece(string attempt, int partition) =>
        new Upload(store, this, FormattableString.Invariant($"{Folder}piece-{attempt}-{partition}"), isPiece: true);

    public override StagedStream CreateFile(string destination) => new Upload(store, this, destination, isPiece: false);

    public override StagedFile Join(IReadOnlyList<StagedFile> pieces, string destination, CancellationToken cancellation)
    {
        using StagedStream joined = CreateFile(destination);
        foreach (StagedFile piece in pieces.Where(piece => piece.Length > 0))
        {
            cancellation.ThrowIfCancellationRequested();
            using InputStream bytes = piece.Open();
            bytes.CopyTo(joined);
        }

        return joined.Finish();
    }

    public override bool Publish(StagedFile file, string destination, Precondition? condition = null)
    {
        string[] receipt = file.Receipt!.Split('\n');
        try
        {
            store.Call(
                destination,
                (s3, bucket, key) =>
                    s3.CompleteMultipartUploadAsync(
                        new()
                        {
                            BucketName = bucket,
                            Key = key,
                            UploadId = receipt[1],
                            PartETags = [.. receipt[2..].Select((tag, i) => new PartETag(i + 1, tag))],
                            IfMatch = condition?.Version,
                            IfNoneMatch = condition is { Version: null } ? "*" : null,
                        }
                    )
            );
            return true;
        }
        catch (IOException e) when (S3FileSystem.Refused(e) || S3FileSystem.Answered(e, HttpStatusCode.NotFound))
        {
            bool published = store.Head(destination)?.Metadata[MarkHeader] == receipt[0];
            if (published || (condition is not null && S3FileSystem.Refused(e)))
            {
                return published;
            }

            throw;
        }
    }

    public override void Dispose() { }

    private sealed class Upload(S3FileSystem store, S3StagingArea area, string path, bool isPiece) : StagedStream(Uris.Parent(area.Folder))
    {
        private const int FirstPartBytes = 8 << 20;

        private readonly string _mark = Guid.NewGuid().ToString("N");
        private readonly MemoryStream _part = new();
        private readonly List<string> _tags = [];
        private string? _uploadId;

        // Parts double in size after every 1,250, so that the 10,000 that S3 allows hold over 2 TB.
        private int PartBytes => FirstPartBytes << Math.Min(_tags.Count / 1250, 7);

        protected override void Append(ReadOnlySpan<byte> bytes)
        {
            while (!bytes.IsEmpty)
            {
                if (_part.Length == PartBytes)
                {
                    SendPart();
                }

                int length = Math.Min(bytes.Length, PartBytes - (int)_part.Length);
                _part.Write(bytes[..length]);
                bytes = bytes[length..];
            }
        }

        protected override StagedFile Complete()
        {
            if (isPiece && _uploadId is null)
            {
                store.WriteAll(path, _part.ToArray());
                return new StagedFile(path, 0, Length);
            }

            SendPart();
            var file = new StagedFile(path, 0, Length, string.Join('\n', [_mark, _uploadId, .. _tags]));
            if (isPiece)
            {
                area.Publish(file, path);
            }

            return file;
        }

        private void SendPart()
        {
            if (_uploadId is null)
            {
                _uploadId = store
                    .Call(
                        path,
                        (s3, bucket, key) =>
                            s3.InitiateMultipartUploadAsync(
                                new()
                                {
                                    BucketName = bucket,
                                    Key = key,
                                    Metadata = { [MarkHeader] = _mark },
                                }
                            )
                    )
                    .UploadId;
                store.WriteAll($"{area.Folder}{NotePrefix}{_mark}", Encoding.UTF8.GetBytes($"{_uploadId}\n{path}"));
            }

            UploadPartResponse sent = store.Call(
                path,
                (s3, bucket, key) =>
                    s3.UploadPartAsync(
                        new()
                        {
                            BucketName = bucket,
                            Key = key,
                            UploadId = _uploadId,
                            PartNumber = _tags.Count + 1,
                            InputStream = new MemoryStream(_part.GetBuffer(), 0, (int)_part.Length),
                        }
                    )
            );
            _tags.Add(sent.ETag);
            _part.SetLength(0);
        }
    }
}
