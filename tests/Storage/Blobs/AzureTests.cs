using Azure.Storage.Blobs.Models;
using Azure.Storage.Blobs.Specialized;
using Azure.Storage.Sas;
using DryadNet.Storage.Tests.Files;
using static DryadNet.Storage.Tests.Files.StorageJob;

namespace DryadNet.Storage.Tests.Blobs;

/// <summary>The suite of every file system against Azurite, and what is particular to blobs.</summary>
public sealed class AzureTests : OutputTests, IDisposable
{
    private readonly AzuriteContainer _container = new();

    protected override string Root => _container.AbfssUri + "data/";

    public void Dispose() => _container.Dispose();

    [Fact]
    public void EverySpellingOfAUri_ReachesTheSameBlob()
    {
        string name = _container.Client.Name;
        WriteLines($"az://{name}/a b/c.txt", WriteMode.Replace, ["a"]);
        Assert.Equal("a\n", Blob("a b/c.txt").DownloadContent().Value.Content.ToString());
        Assert.All(
            (string[])
                [
                    $"AZ://{name}",
                    $"abfs://{name}/a b/",
                    $"wasbs://{name}@dryadnet.blob.core.windows.net/*/c.txt",
                    $"az://dryadnet.blob.core.windows.net/{name}/a b/c.txt",
                    $"abfss://dryadnet.dfs.core.windows.net/{name}",
                ],
            uri =>
            {
                Assert.Equal(AzuriteContainer.Endpoint, new AzurePath(Uris.Resolve(uri)).Account.Endpoint);
                Assert.Equal(["a"], Lines(uri));
            }
        );
    }

    [Theory]
    [MemberData(nameof(FileAndFolder))]
    public void LargeOutput_IsUploadedInBlocks_AndReadByRanges(string name)
    {
        long[] numbers = [.. Enumerable.Range(0, 1_200_000).Select(i => (long)i)];
        WriteAll(new RecordsSink(Root + name, new(), typeof(long)), numbers[..5], numbers[5..]);
        Assert.True(numbers.SequenceEqual(ReadAll<long>(new RecordsSource<long>(Root + name), 3_000_000)));
        Assert.Equal(2, Blob("data/" + Files()[^1]).GetBlockList().Value.CommittedBlocks.Count());
    }

    [Fact]
    public void BlobsThatStandForDirectories_AreNoFiles_AndGoWithTheirLastFile()
    {
        WriteLines(Root + "d/e/a.txt", WriteMode.Replace, ["a"]);
        WriteLines(Root + "d/b.txt", WriteMode.Replace, ["b"]);
        var directory = new BlobUploadOptions { Metadata = new Dictionary<string, string> { ["hdi_isfolder"] = "true" } };
        Array.ForEach(["data", "data/d", "data/d/e"], name => Blob(name).Upload(new MemoryStream(), directory));
        Assert.Equal(["d/b.txt", "d/e/a.txt"], Files());
        Assert.Equal(["b", "a"], Lines(Root + "d"));

        FileSystem.For(Root).Delete(Root, [Root + "d/e/a.txt"]);
        Assert.Equal(["data", "data/d", "data/d/b.txt"], _container.Client.GetBlobs().Select(blob => blob.Name));
    }

    [Fact]
    public void BlocksThatAnotherToolLeft_AreNoObstacle_UnlessTheirNamesAreTooShort()
    {
        Blob("data/long.txt").StageBlock(Convert.ToBase64String(new byte[36]), new MemoryStream([1]));
        Blob("data/short.txt").StageBlock(Convert.ToBase64String(new byte[4]), new MemoryStream([1]));
        WriteLines(Root + "long.txt", WriteMode.ErrorIfExists, ["a"]);
        Assert.Equal(["a"], Lines(Root + "long.txt"));
        Assert.Contains(
            "Delete the blob",
            Assert.Throws<DryadException>(() => WriteLines(Root + "short.txt", WriteMode.Replace, ["a"])).Message
        );
    }

    [Fact]
    public void CommitThatWasClaimedAndBrokenOff_IsCompletedByWhoeverSettlesIt()
    {
        FileSystem store = FileSystem.For(Root);
        using StagingArea staging = store.OpenStaging(Root + "_staging-", "1");
        StagedFile file = StageALine(staging);
        store.WriteAll(Root + Assert.Single(Files()), "if "u8.ToArray());

        Assert.Equal(CommitState.Committed, store.Settle(file, Root + "a.txt"));
        Assert.Equal(["a"], Lines(Root + "a.txt"));
    }

    [Fact]
    public void BlocksOfAJobThatWasCleanedUp_CannotBePublished()
    {
        FileSystem store = FileSystem.For(Root);
        using StagingArea staging = store.OpenStaging(Root + "_staging-", "1");
        StagedFile file = StageALine(staging);
        store.RemoveStaging(Root + "_staging-", "1");

        Assert.StartsWith("The job has ended", Assert.Throws<DryadException>(() => staging.Publish(file, Root + "a.txt")).Message);
        Assert.Empty(Files());
    }

    [Fact]
    public void SignatureInTheOptions_GivesJustItsRights_AndIsInNoMessageOrReplayKit()
    {
        WriteLines(Root + "a.txt", WriteMode.Replace, ["a"]);
        BlobContainerSasPermissions rights = BlobContainerSasPermissions.Read | BlobContainerSasPermissions.List;
        string signature = _container.Client.GenerateSasUri(rights, DateTimeOffset.UtcNow.AddDays(1)).Query[1..];
        var settings = StoreSettings.Of(
            new DryadOptions { AzureConnectionStrings = [$"BlobEndpoint={AzuriteContainer.Endpoint};SharedAccessSignature={signature}"] }
        );
        using var scope = StoreScope.Enter(settings, CancellationToken.None);
        Assert.Equal(AzuriteContainer.Endpoint, new AzurePath(Root).Account.Endpoint);

        Assert.Equal(["a"], Lines(Root + "a.txt"));
        DryadException error = Assert.Throws<DryadException>(() => WriteLines(Root + "a.txt", WriteMode.Replace, ["b"]));
        Assert.Matches("403.*Contributor", error.Message);
        Assert.DoesNotContain(signature.Split("sig=")[1], error.ToString());
        Assert.Empty(((StoreSettings)Credentials.Withhold([settings])[0]).Azure);
    }

    [Fact]
    public void MissingContainerOrBlob_IsNamed()
    {
        string missing = $"az://{_container.Client.Name}-not/a";
        Assert.Contains($"No file matches '{Root}a'", Assert.Throws<DryadException>(() => Lines(Root + "a")).Message);
        Assert.Contains("ContainerNotFound", Assert.Throws<DryadException>(() => Lines(missing)).Message);
        Assert.Contains(
            "ContainerNotFound",
            Assert.Throws<DryadException>(() => WriteLines(missing + "/", WriteMode.Replace, ["a"])).Message
        );
    }

    private StagedFile StageALine(StagingArea staging)
    {
        using StagedStream stream = staging.CreateFile(Root + "a.txt");
        stream.Write("a\n"u8);
        return stream.Finish();
    }

    private BlockBlobClient Blob(string name) => _container.Client.GetBlockBlobClient(name);
}
