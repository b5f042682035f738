using System.Net;
using Amazon.Runtime;
using Amazon.S3;
using Amazon.S3.Model;

namespace DryadNet.Storage;

/// <summary>Objects under s3://bucket/key. Endpoint, region, credentials and retries come from the SDK's usual configuration.</summary>
internal sealed class S3FileSystem(Func<IAmazonS3> connect) : FileSystem
{
    private const int KeysInOneDelete = 1000;
    private readonly Lazy<IAmazonS3> _client = new(connect, LazyThreadSafetyMode.PublicationOnly);

    public static FileSystem Instance { get; } = new S3FileSystem(() => new AmazonS3Client(Configure(new AmazonS3Config())));

    /// <summary>Where requests about a path would go. It sends none.</summary>
    public string EndpointOf(string path) =>
        _client.Value.DetermineServiceOperationEndpoint(new HeadBucketRequest { BucketName = Split(path).Bucket }).URL;

    public static AmazonS3Config Configure(AmazonS3Config config)
    {
        // Servers other than Amazon's seldom have a host name for each bucket, or know the optional checksums.
        if (config.ServiceURL is { } endpoint)
        {
            // Once it has been read, a configured endpoint gives way to the region's unless it is also set.
            config.ServiceURL = endpoint;
            config.ForcePathStyle = true;
            config.RequestChecksumCalculation = RequestChecksumCalculation.WHEN_REQUIRED;
        }

        return config;
    }

    public static (string Bucket, string Key) Split(string path)
    {
        int slash = path.IndexOf('/', Uris.S3Scheme.Length);
        return (path[Uris.S3Scheme.Length..slash], path[(slash + 1)..]);
    }

    /// <summary>Whether the server answered a <see cref="Call"/> with this status.</summary>
    public static bool Answered(IOException failure, HttpStatusCode status) =>
        failure.InnerException is AmazonS3Exception { ErrorCode: not "NoSuchBucket" } answer && answer.StatusCode == status;

    /// <summary>Whether a conditional write was refused: the object differs, is gone, or is being written by another.</summary>
    public static bool Refused(IOException failure) =>
        Answered(failure, HttpStatusCode.PreconditionFailed)
        || Answered(failure, HttpStatusCode.Conflict)
        || failure.InnerException is AmazonS3Exception { ErrorCode: "NoSuchKey" };

    /// <summary>Makes a request about a path and waits for the answer.</summary>
    public TResponse Call<TResponse>(string path, Func<IAmazonS3, string, string, Task<TResponse>> request)
    {
        (string bucket, string key) = Split(path);
        try
        {
            return request(_client.Value, bucket, key).GetAwaiter().GetResult();
        }
        catch (Exception e)
            when (e
                    is AmazonServiceException
                        or AmazonClientException
                        or HttpRequestException
                        or OperationCanceledException
                        or TimeoutException
            )
        {
            throw new IOException(
                e is AmazonS3Exception { StatusCode: not 0 } answer
                    ? $"S3 answered {(int)answer.StatusCode} {answer.ErrorCode} for the bucket '{bucket}': {e.Message}"
                    : $"S3 could not be reached; check the endpoint, the region and the credentials in the AWS configuration: {e.Message}",
                e
            );
        }
    }

    public GetObjectMetadataResponse? Head(string path)
    {
        try
        {
            return Call(path, (s3, bucket, key) => s3.GetObjectMetadataAsync(bucket, key));
        }
        catch (IOException e) when (Answered(e, HttpStatusCode.NotFound))
        {
            return null;
        }
    }

    /// <summary>The objects whose paths start with a prefix, a page at a time.</summary>
    public IEnumerable<(InputFile File, DateTime Written)> Objects(string prefix)
    {
        string bucketPath = prefix[..^Split(prefix).Key.Length];
        string? next = null;
        do
        {
            ListObjectsV2Response page = Call(
                prefix,
                (s3, bucket, key) =>
                    s3.ListObjectsV2Async(
                        new()
                        {
                            BucketName = bucket,
                            Prefix = key,
                            ContinuationToken = next,
                        }
                    )
            );
            foreach (S3Object item in (page.S3Objects ?? []).Where(item => !item.Key.EndsWith('/')))
            {
                yield return (new InputFile(bucketPath + item.Key, item.Size ?? 0, item.ETag), item.LastModified ?? DateTime.UtcNow);
            }

            next = page.IsTruncated == true ? page.NextContinuationToken : null;
        } while (next is not null);
    }

    public override InputFile? Find(string path) => Head(path) is { } head ? new InputFile(path, head.ContentLength, head.ETag) : null;

    public override IEnumerable<InputFile> List(string folder, Func<string, bool> enter) => Objects(folder).Select(item => item.File);

    public override void CheckUnchanged(InputFile file)
    {
        // Every ranged read names the version, so the server does the checking.
    }

    public override InputStream Open(InputFile file) => new S3InputStream(this, file);

    public override (byte[] Bytes, string Version)? ReadAll(string path)
    {
        try
        {
            using GetObjectResponse response = Call(path, (s3, bucket, key) => s3.GetObjectAsync(bucket, key));
            byte[] bytes = new byte[response.ContentLength];
            response.ResponseStream.ReadExactly(bytes);
            return (bytes, response.ETag);
        }
        catch (IOException e) when (Answered(e, HttpStatusCode.NotFound))
        {
            return null;
        }
    }

    public override bool WriteAll(string path, byte[] bytes, Precondition? condition = null)
    {
        try
        {
            Call(
                path,
                (s3, bucket, key) =>
                    s3.PutObjectAsync(
                        new()
                        {
                            BucketName = bucket,
                            Key = key,
                            InputStream = new MemoryStream(bytes),
                            IfMatch = condition?.Version,
                            IfNoneMatch = condition is { Version: null } ? "*" : null,
                        }
                    )
            );
            return true;
        }
        catch (IOException e) when (condition is not null && Refused(e))
        {
            return false;
        }
    }

    public override void Delete(string root, IEnumerable<string> paths)
    {
        foreach (string[] chunk in paths.Chunk(KeysInOneDelete))
        {
            List<KeyVersion> keys = [.. chunk.Select(path => new KeyVersion { Key = Split(path).Key })];
            Call(
                root,
                (s3, bucket, _) =>
                    s3.DeleteObjectsAsync(
                        new()
                        {
                            BucketName = bucket,
                            Objects = keys,
                            Quiet = true,
                        }
                    )
            );
        }
    }

    public override StagingArea OpenStaging(string prefix, string token) => S3StagingArea.Open(this, prefix, token);

    public override void RemoveStaging(string prefix, string token) => S3StagingArea.Remove(this, $"{prefix}{token}/");
}
