using Amazon.S3;
using static DryadNet.Storage.Tests.Files.StorageJob;

namespace DryadNet.Storage.Tests.Files;

/// <summary>Against the server that tests/services starts, in a bucket for each test.</summary>
public sealed class S3Tests : OutputTests, IAsyncLifetime
{
    private readonly string _bucket = $"dryadnet-{Guid.NewGuid():N}";
    private AmazonS3Client _client;

    protected override string Root => $"s3://{_bucket}/data/";

    public async ValueTask InitializeAsync()
    {
        string endpoint = TestEnvironment.RequireS3();
        Assert.StartsWith($"{endpoint}/{_bucket}", new S3Path(Root).Connection.Endpoint);
        _client = new AmazonS3Client(
            "dryadnet",
            "dryadnet-test-secret",
            new AmazonS3Config { ServiceURL = endpoint, ForcePathStyle = true }
        );
        await _client.PutBucketAsync(_bucket);
    }

    public async ValueTask DisposeAsync()
    {
        if (_client is not null)
        {
            S3FileSystem.Instance.Delete(Root, Files().Select(file => Root + file));
            await _client.DeleteBucketAsync(_bucket);
            _client.Dispose();
        }
    }

    [Theory]
    [MemberData(nameof(FileAndFolder))]
    public void LargeOutput_IsUploadedInParts_AndReadByRanges(string name)
    {
        long[] numbers = [.. Enumerable.Range(0, 1_200_000).Select(i => (long)i)];
        WriteAll(new RecordsSink(Root + name, new(), typeof(long)), numbers[..5], numbers[5..]);
        Assert.True(numbers.SequenceEqual(ReadAll<long>(new RecordsSource<long>(Root + name), 3_000_000)));
        Assert.EndsWith("-2\"", FileListing.List(Root + name)[^1].Version);
    }

    [Fact]
    public async Task ListingOfOverAThousandKeys_HasThemAll()
    {
        string[] names = [.. Enumerable.Range(0, 1005).Select(i => i.ToString("D4"))];
        await Parallel.ForEachAsync(names, async (name, _) => await Put(name, ""));
        Assert.Equal(names.Select(name => Root + name), FileListing.List(Root).Select(file => file.Uri));
    }

    [Fact]
    public async Task Cleanup_AbortsTheUploadsThatWereNotPublished()
    {
        var sink = new LinesSink(Root + "out/", new());
        using var job = new StorageJob();
        string key = "data/out/" + ((StagedFiles)job.Stage(sink, ["a"])[0]).Files[0].Path;
        Assert.Single((await _client.ListMultipartUploadsAsync(_bucket, key)).MultipartUploads);
        sink.Cleanup(job.Attempt());
        Assert.Empty((await _client.ListMultipartUploadsAsync(_bucket, key)).MultipartUploads ?? []);
    }

    [Fact]
    public void MissingBucketOrKey_IsNamed()
    {
        Assert.Contains($"No file matches '{Root}a'", Assert.Throws<DryadException>(() => Lines(Root + "a")).Message);
        Assert.Contains("NoSuchBucket", Assert.Throws<DryadException>(() => Lines($"s3://{_bucket}-not/a")).Message);
        Assert.Contains(
            "NoSuchBucket",
            Assert.Throws<DryadException>(() => WriteLines($"s3://{_bucket}-not/a/", WriteMode.Replace, ["a"])).Message
        );
    }

    private async Task Put(string name, string text) =>
        await _client.PutObjectAsync(
            new()
            {
                BucketName = _bucket,
                Key = "data/" + name,
                ContentBody = text,
            }
        );
}
