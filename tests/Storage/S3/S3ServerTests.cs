using System.Diagnostics.CodeAnalysis;
using System.Security.Cryptography;
using static DryadNet.Storage.Tests.Files.StorageJob;

namespace DryadNet.Storage.Tests.S3;

/// <summary>What particular servers demand, and settings that differ from bucket to bucket.</summary>
public sealed class S3ServerTests
{
    [Theory]
    [InlineData("out/")]
    [InlineData("out.txt")]
    public void OverTls_PayloadsAreUnsignedAndChecksummed_AndPartsEqual(string name)
    {
        using var s3 = new MockS3(tls: true);
        using StoreScope scope = s3.Enter();
        string[] lines = [.. Enumerable.Repeat(new string('x', 99_999), 170)];

        WriteLines(s3.Root + name, WriteMode.Replace, lines);

        Assert.Equal(lines, Lines(s3.Root + name));
        Request[] puts = [.. s3.Server.Requests.Where(request => request.Method == "PUT")];
        Assert.All(
            puts,
            put => Assert.Equal(("UNSIGNED-PAYLOAD", Md5(put)), (put.Headers["x-amz-content-sha256"], put.Headers["Content-MD5"]))
        );
        Assert.Equal(
            8 << 20,
            Assert.Single(puts.Where(put => put.Query["partNumber"] is "1" or "2").Select(put => put.Body.Length).Distinct())
        );
    }

    [Fact]
    public void Parts_AreEqualForAKnownLengthOrUpTo62Gigabytes_AndHoldHundreds()
    {
        int[] known = [.. Enumerable.Range(0, 10_000).Select(i => S3Upload.PartBytes(i, 1L << 40, isAmazon: false))];
        int[] unknown = [.. Enumerable.Range(0, 10_000).Select(i => S3Upload.PartBytes(i, null, isAmazon: false))];

        Assert.True(Assert.Single(known.Distinct()) * 10_000L >= 1L << 40);
        Assert.True(unknown.TakeWhile(bytes => bytes == unknown[0]).Sum(bytes => (long)bytes) >= 62L << 30);
        Assert.True(unknown.Sum(bytes => (long)bytes) >= 600L << 30);
    }

    [Fact]
    public void DeleteObjects_HasContentMd5()
    {
        using var s3 = new MockS3();
        s3.Intercept = request =>
            request.Query["delete"] is not null && request.Headers["Content-MD5"] != Md5(request)
                ? Answer.Error(400, "MissingContentMD5")
                : null;
        using StoreScope scope = s3.Enter();

        WriteLines(s3.Root + "out/", WriteMode.Replace, ["a"]);
        WriteLines(s3.Root + "out/", WriteMode.Replace, ["b"]);

        Assert.Single(s3.Objects.Keys, key => key.EndsWith(".txt"));
    }

    [Fact]
    public void DirectoryBucket_IsListedByWholeFolders()
    {
        using var s3 = new MockS3("data--use1-az4--x-s3");
        s3.Intercept = request => request.Query["prefix"] is [.., not '/'] ? Answer.Error(400, "InvalidRequest") : null;
        using StoreScope scope = s3.Enter();

        WriteLines(s3.Root + "in/day-1/", WriteMode.Replace, ["a"]);
        WriteLines(s3.Root + "in/day-2.txt", WriteMode.Replace, ["b"]);

        Assert.Equal(["a"], Lines(s3.Root + "in/day-*/*.txt"));
        Assert.Equal(["b"], Lines(s3.Root + "in/day-*.txt"));
    }

    [Fact]
    public void FolderMarkers_AreNeitherDataNorForeignFiles()
    {
        using var s3 = new MockS3();
        Array.ForEach(["in_$folder$", "in/", "in/k=1_$folder$", "out/k=1_$folder$"], key => s3.Put(key, ""));
        s3.Put("in/k=1/a.txt", "a\n");
        using StoreScope scope = s3.Enter();

        Assert.Equal(s3.Root + "in/k=1/a.txt", Assert.Single(FileListing.List(s3.Root + "in")).Uri);
        WriteLines(s3.Root + "out/", WriteMode.ErrorIfExists, ["b"]);
        Assert.Equal(["b"], Lines(s3.Root + "out/"));
    }

    [Fact]
    public void TwoBuckets_HaveTheirOwnServersKeysAndRegions()
    {
        using MockS3 east = new("east"),
            west = new("west");
        east.Put("a.txt", "a\n");
        S3Options other = west.Options with { Bucket = null, AccessKeyId = "other", SessionToken = "token", Region = "us-west-2" };
        using var scope = StoreScope.Enter(StoreSettings.Of(new DryadOptions { S3 = [other, east.Options] }), CancellationToken.None);
        Assert.All([east, west], s3 => Assert.StartsWith(s3.Server.Url, new S3Path(s3.Root).Connection.Endpoint));

        WriteLines(west.Root + "b.txt", WriteMode.Replace, [.. Lines(east.Root + "a.txt")]);

        Assert.Equal("a\n"u8, west.Objects["b.txt"].Bytes);
        Assert.All(east.Server.Requests, request => Assert.Equal(("key", "us-east-1"), (request.Credential[0], request.Credential[2])));
        Assert.All(west.Server.Requests, request => Assert.Equal(("other", "us-west-2"), (request.Credential[0], request.Credential[2])));
    }

    [Theory]
    [InlineData(301, "PermanentRedirect")]
    [InlineData(400, "AuthorizationHeaderMalformed")]
    public void WrongRegion_IsCorrectedByTheServer(int status, string code)
    {
        using var s3 = new MockS3();
        s3.Put("a.txt", "a\n");
        s3.Intercept = request =>
            request.Credential[2] == "eu-north-1" ? null : Answer.Error(status, code, "x-amz-bucket-region: eu-north-1");
        using StoreScope scope = s3.Enter();

        Assert.Equal(["a"], Lines(s3.Root + "a.txt"));
    }

    [Fact]
    public void PublicBucketThatRefusesOurKey_IsReadAsTheMessageAdvises()
    {
        using var s3 = new MockS3();
        s3.Put("a.txt", "a\n");
        s3.Intercept = request => request.Credential is null ? null : Answer.Error(403, "InvalidAccessKeyId");
        using (s3.Enter())
        {
            Assert.Contains("S3Options.Anonymous", Assert.Throws<DryadException>(() => Lines(s3.Root + "a.txt")).Message);
        }

        using (s3.Enter(s3.Options with { Anonymous = true, AccessKeyId = null, SecretAccessKey = null }))
        {
            Assert.Equal(["a"], Lines(s3.Root + "a.txt"));
        }
    }

    [Fact]
    public void OptionsThatMakeNoSense_AreRefused_AndSecretsNotPrinted()
    {
        S3Options[][] wrong =
        [
            [new(), new()],
            [new() { Bucket = "s3://a" }],
            [new() { Endpoint = "127.0.0.1:9000" }],
            [new() { AccessKeyId = "a" }],
            [new() { Timeout = TimeSpan.Zero }],
        ];
        Assert.All(wrong, options => Assert.Throws<ArgumentException>(() => StoreSettings.Of(new DryadOptions { S3 = options })));
        Assert.DoesNotContain(
            "hush",
            new S3Options
            {
                AccessKeyId = "hush",
                SecretAccessKey = "hush",
                SessionToken = "hush",
            }.ToString()
        );
    }

    [SuppressMessage("Security", "CA5351", Justification = "The protocol's checksum.")]
    private static string Md5(Request request) => Convert.ToBase64String(MD5.HashData(request.Body));
}
