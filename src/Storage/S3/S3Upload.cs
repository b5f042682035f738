using System.Net;
using System.Text;
using Amazon.S3.Model;

namespace DryadNet.Storage;

/// <summary>
/// A multipart upload, which nobody sees until it is published. It leaves a note in the staging folder, by which it is aborted if it
/// never is. The receipt of its <see cref="StagedFile"/> has a line each for its mark, its id and the tags of its parts.
/// </summary>
/// <param name="path">Where it goes.</param>
/// <param name="staging">The staging folder.</param>
/// <param name="isPiece">Whether it is published as soon as it is finished.</param>
/// <param name="expectedBytes">Its length, if that is known.</param>
internal sealed class S3Upload(S3Path path, string staging, bool isPiece, long? expectedBytes = null) : UploadInParts(Uris.Parent(staging))
{
    public const string NotePrefix = "upload-";

    private const int MostParts = 10_000;
    private const int LeastPartBytes = 8 << 20;
    private const int MostDoublings = 7;

    // A server joins the parts before it answers.
    private const int TimeoutsForCompleting = 10;

    private readonly string _mark = Guid.NewGuid().ToString("N");
    private readonly List<string> _tags = [];
    private string? _uploadId;

    protected override int PartLimit => PartBytes(_tags.Count, expectedBytes, path.Connection.IsAmazon);

    /// <summary>
    /// Cloudflare R2 wants all parts but the last to be equal. Only where the length is unknown do they double in size, so that the
    /// parts that S3 allows hold terabytes; on servers other than Amazon's, that is put off until they have nearly run out.
    /// </summary>
    public static int PartBytes(int index, long? expectedBytes, bool isAmazon)
    {
        int equal = isAmazon ? 1250 : 8000;
        return expectedBytes is { } bytes ? (int)Math.Clamp((bytes / MostParts) + 1, LeastPartBytes, Array.MaxLength)
            : index < equal ? LeastPartBytes
            : LeastPartBytes << Math.Min(1 + ((index - equal) * MostDoublings / (MostParts - equal)), MostDoublings);
    }

    /// <summary>Doing so twice is harmless. Returns false if the condition does not hold.</summary>
    public static bool Publish(StagedFile file, S3Path destination, Precondition? condition)
    {
        string[] receipt = file.Receipt!.Split('\n');
        return destination.Write(
            receipt[0],
            condition,
            (ifMatch, ifNoneMatch) =>
                destination.Call(
                    call =>
                        call.S3.CompleteMultipartUploadAsync(
                            new()
                            {
                                BucketName = destination.Bucket,
                                Key = destination.Key,
                                UploadId = receipt[1],
                                PartETags = [.. receipt[2..].Select((tag, i) => new PartETag(i + 1, tag))],
                                IfMatch = ifMatch,
                                IfNoneMatch = ifNoneMatch,
                            },
                            call.Token
                        ),
                    TimeoutsForCompleting
                )
        );
    }

    /// <summary>Aborts the upload, and says whether it had been published.</summary>
    public static CommitState Settle(StagedFile file, S3Path destination)
    {
        string[] receipt = file.Receipt!.Split('\n');
        bool wasPending = Abort(destination, receipt[1]);

        // An upload that is gone and has left no mark may have been published and then replaced.
        return destination.HasMark(receipt[0]) ? CommitState.Committed
            : wasPending ? CommitState.NotCommitted
            : CommitState.Unknown;
    }

    /// <summary>Aborts the upload that a note names.</summary>
    public static void Abort(byte[] note)
    {
        if (Encoding.UTF8.GetString(note).Split('\n', 2) is [string uploadId, string destination])
        {
            Abort(new S3Path(destination), uploadId);
        }
    }

    protected override StagedFile Complete()
    {
        if (isPiece && _uploadId is null)
        {
            path.Put(Gathered.ToArray());
            return new StagedFile(path.Uri, 0, Length);
        }

        SendGathered();
        var file = new StagedFile(path.Uri, 0, Length, string.Join('\n', [_mark, _uploadId, .. _tags]));
        if (isPiece)
        {
            Publish(file, path, condition: null);
        }

        return file;
    }

    /// <summary>False if there is no such upload any more.</summary>
    private static bool Abort(S3Path destination, string uploadId)
    {
        try
        {
            destination.Call(call => call.S3.AbortMultipartUploadAsync(destination.Bucket, destination.Key, uploadId, call.Token));
            return true;
        }
        catch (IOException e) when (S3Errors.Answered(e, HttpStatusCode.NotFound))
        {
            return false;
        }
    }

    protected override void Send(ArraySegment<byte> part)
    {
        if (_uploadId is null)
        {
            var start = new InitiateMultipartUploadRequest
            {
                BucketName = path.Bucket,
                Key = path.Key,
                Metadata = { [S3Path.MarkHeader] = _mark },
            };
            _uploadId = path.Call(call => call.S3.InitiateMultipartUploadAsync(start, call.Token)).UploadId;
            path.Other($"{staging}{NotePrefix}{_mark}").Put(Encoding.UTF8.GetBytes($"{_uploadId}\n{path.Uri}"));
        }

        UploadPartResponse sent = path.Call(call =>
        {
            var request = new UploadPartRequest
            {
                BucketName = path.Bucket,
                Key = path.Key,
                UploadId = _uploadId,
                PartNumber = _tags.Count + 1,
                InputStream = new MemoryStream(part.Array!, part.Offset, part.Count),
            };
            request.StreamTransferProgress += call.Progress;
            return call.S3.UploadPartAsync(request, call.Token);
        });
        _tags.Add(sent.ETag);
    }
}
