using System.Net;
using Amazon.S3;
using Amazon.S3.Model;

namespace DryadNet.Storage;

/// <summary>Objects under s3://bucket/key, reached as the current <see cref="StoreScope"/> says.</summary>
internal sealed class S3FileSystem : FileSystem
{
    private const int KeysInOneDelete = 1000;

    public static FileSystem Instance { get; } = new S3FileSystem();

    /// <summary>The objects whose paths start with a prefix, a page at a time.</summary>
    public static IEnumerable<(InputFile File, DateTime Written)> Objects(string prefix)
    {
        var path = new S3Path(prefix);
        string bucket = prefix[..^path.Key.Length];
        return Objects(path, path.Key)
            .Where(item => !IsFolderMarker(item.Key))
            .Select(item => (new InputFile(bucket + item.Key, item.Size ?? 0, item.ETag), item.LastModified ?? DateTime.UtcNow));
    }

    public override InputFile? Find(string path) =>
        new S3Path(path).Head() is { } head && !StandsForFolder(head) ? new InputFile(path, head.ContentLength, head.ETag) : null;

    public override IEnumerable<InputFile> List(string folder, Func<string, bool> enter) => Objects(folder).Select(item => item.File);

    public override void CheckUnchanged(InputFile file)
    {
        // Every ranged read names the version, so the server does the checking.
    }

    public override InputStream Open(InputFile file) => new S3InputStream(file);

    public override (byte[] Bytes, string Version)? ReadAll(string path)
    {
        var at = new S3Path(path);
        try
        {
            return at.Call(async call =>
            {
                using GetObjectResponse response = await call.S3.GetObjectAsync(at.Bucket, at.Key, call.Token).ConfigureAwait(false);
                byte[] bytes = new byte[response.ContentLength];
                await response.ResponseStream.ReadExactlyAsync(bytes, call.Token).ConfigureAwait(false);
                return (bytes, response.ETag);
            });
        }
        catch (IOException e) when (S3Errors.Answered(e, HttpStatusCode.NotFound))
        {
            return null;
        }
    }

    public override bool WriteAll(string path, byte[] bytes, Precondition? condition = null) => new S3Path(path).Put(bytes, condition);

    public override void Delete(string root, IEnumerable<string> paths)
    {
        var at = new S3Path(root);
        foreach (string[] chunk in paths.Chunk(KeysInOneDelete))
        {
            var request = new DeleteObjectsRequest
            {
                BucketName = at.Bucket,
                Objects = [.. chunk.Select(path => new KeyVersion { Key = at.Other(path).Key })],
                Quiet = true,
            };
            try
            {
                at.Call(call => call.S3.DeleteObjectsAsync(request, call.Token));
            }
            catch (IOException e)
                when (e.InnerException is DeleteObjectsException some
                    && some.Response.DeleteErrors.TrueForAll(key => key.Code == "NoSuchKey")
                )
            {
                // Some servers count a key that is not there as a failure.
            }
        }
    }

    public override StagingArea OpenStaging(string prefix, string token) => S3StagingArea.Open(prefix, token);

    public override CommitState Settle(StagedFile file, string destination) => S3Upload.Settle(file, new S3Path(destination));

    public override void RemoveStaging(string prefix, string token) => S3StagingArea.Remove($"{prefix}{token}/");

    // Consoles, and Hadoop on EMR, leave empty objects that stand for folders.
    private static bool IsFolderMarker(string key) => key.EndsWith('/') || key.EndsWith("_$folder$", StringComparison.Ordinal);

    private static bool StandsForFolder(GetObjectMetadataResponse head) =>
        head.ContentLength == 0 && head.Headers.ContentType?.StartsWith("application/x-directory", StringComparison.Ordinal) == true;

    private static IEnumerable<S3Object> Objects(S3Path path, string prefix)
    {
        string folder = prefix[..(prefix.LastIndexOf('/') + 1)];
        if (!path.Connection.IsDirectoryBucket || folder == prefix)
        {
            return Pages(path, prefix, delimiter: null).SelectMany(page => page.S3Objects ?? []);
        }

        return Pages(path, folder, delimiter: "/")
            .SelectMany(page =>
                (page.CommonPrefixes ?? [])
                    .Where(below => below.StartsWith(prefix, StringComparison.Ordinal))
                    .SelectMany(below => Objects(path, below))
                    .Concat((page.S3Objects ?? []).Where(item => item.Key.StartsWith(prefix, StringComparison.Ordinal)))
            );
    }

    private static IEnumerable<ListObjectsV2Response> Pages(S3Path path, string prefix, string? delimiter)
    {
        string? next = null;
        do
        {
            var request = new ListObjectsV2Request
            {
                BucketName = path.Bucket,
                Prefix = prefix,
                Delimiter = delimiter,
                ContinuationToken = next,
            };
            ListObjectsV2Response page = path.Call(call => call.S3.ListObjectsV2Async(request, call.Token));
            yield return page;
            next = page.IsTruncated == true ? page.NextContinuationToken : null;
        } while (next is not null);
    }
}
