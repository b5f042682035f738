using System.Text;
using DryadNet.Storage.Tests.S3;

namespace DryadNet.Storage.Tests.Blobs;

/// <summary>Uris, and servers that misbehave. No test here needs Azurite.</summary>
public sealed class AzureFaultTests
{
    private const string Path = "az://box/a.txt";

    [Theory]
    [InlineData("az://", "names no container")]
    [InlineData("abfss://@lake.dfs.core.windows.net/a", "names no container")]
    [InlineData("abfss://lake.dfs.core.windows.net/", "names no container")]
    [InlineData("abfss://box@lake/a", "names no container")]
    [InlineData("az://box/../other/a", "'..'")]
    [InlineData("az://box/a?sv=1&sig=SECRET", "AZURE_STORAGE_SAS_TOKEN")]
    [InlineData("https://lake.blob.core.windows.net/box/a", "abfss://")]
    public void UriThatCannotBeUsed_IsRefusedWithTheReason(string uri, string reason)
    {
        string message = Assert.Throws<DryadPlanException>(() => Uris.Resolve(uri)).Message;
        Assert.Contains(reason, message);
        Assert.DoesNotContain("SECRET", message);
    }

    // Finding the endpoint sends nothing.
    [Theory]
    [InlineData("lake.dfs.core.windows.net", "https://lake.blob.core.windows.net")]
    [InlineData("lake.blob.core.usgovcloudapi.net", "https://lake.blob.core.usgovcloudapi.net")]
    [InlineData("onelake.dfs.fabric.microsoft.com", "https://onelake.blob.fabric.microsoft.com")]
    public void AccountThatIsNotConfigured_IsAtTheBlobEndpointOfItsHost(string host, string endpoint) =>
        Assert.Equal(endpoint, new AzurePath($"abfss://box@{host}/").Account.Endpoint);

    [Theory]
    [InlineData("lake.dfs.core.windows.net.invalid")]
    [InlineData("lake.invalid")]
    public void HostOutsideAzure_GetsNoClient(string host) =>
        Assert.Contains("not a host of Azure", Assert.Throws<DryadException>(() => new AzurePath($"abfss://box@{host}/")).Message);

    [Fact]
    public void BadConnectionString_IsRefusedWithoutBeingQuoted()
    {
        using var scope = StoreScope.Enter(StoreSettings.Of(new DryadOptions { AzureConnectionStrings = ["SECRET"] }), default);
        DryadException error = Assert.Throws<DryadException>(() => new AzurePath(Path));
        Assert.Contains("is not valid", error.Message);
        Assert.DoesNotContain("SECRET", error.ToString());
    }

    [Fact]
    public void PutWhoseAnswerWasLost_IsKnownAsOurs_AndAnotherWritersIsNot()
    {
        string mark = null;
        using var server = new LoopbackServer(request =>
            request.Method == "HEAD" ? new Answer(200, "", "ETag: \"1\"", $"x-ms-meta-dryadupload: {mark}")
            : Interlocked.CompareExchange(ref mark, request.Headers["x-ms-meta-dryadupload"], null) is null ? Answer.HangUp
            : Refusal(409, "BlobAlreadyExists")
        );
        using StoreScope scope = Enter(server);

        Assert.True(FileSystem.For(Path).PutIfAbsent(Path, [1]));
        Assert.False(FileSystem.For(Path).PutIfAbsent(Path, [2]));
        Assert.All(server.Requests.Where(request => request.Method == "PUT"), put => Assert.Equal("*", put.Headers["If-None-Match"]));
    }

    [Fact]
    public void BodyThatBreaksOff_IsFetchedFromWhereItEnded()
    {
        using var server = new LoopbackServer(request =>
            request.Headers["x-ms-range"] == "bytes=0-5"
                ? new Answer(206, "abc", "ETag: \"1\"", "Content-Range: bytes 0-5/6") { Promised = 6 }
                : new Answer(206, "def", "ETag: \"1\"", "Content-Range: bytes 3-5/6")
        );
        using StoreScope scope = Enter(server);
        using var text = new StreamReader(new InputFile(Path, 6, "1").OpenRead());

        Assert.Equal("abcdef", text.ReadToEnd());
        Assert.Equal(("bytes=3-5", "\"1\""), (server.Requests.Last().Headers["x-ms-range"], server.Requests.Last().Headers["If-Match"]));
    }

    [Fact]
    public void Listing_GoesOnThroughEveryPage_AlsoAnEmptyOne()
    {
        using var server = new LoopbackServer(request =>
            request.Query["marker"] switch
            {
                null => Page("a", next: "1"),
                "1" => Page(null, next: "2"),
                _ => Page("b", next: ""),
            }
        );
        using StoreScope scope = Enter(server);
        Assert.Equal(["az://box/a", "az://box/b"], FileSystem.For(Path).List("az://box/", _ => true).Select(file => file.Uri));

        static Answer Page(string name, string next) =>
            new(
                200,
                "<EnumerationResults ServiceEndpoint='e' ContainerName='box'><Blobs>"
                    + (name is null ? "" : $"<Blob><Name>{name}</Name><Properties><Etag>1</Etag></Properties></Blob>")
                    + $"</Blobs><NextMarker>{next}</NextMarker></EnumerationResults>"
            );
    }

    [Fact]
    public void Cancelling_EndsTheWaitForASilentServer()
    {
        using var cancellation = new CancellationTokenSource();
        using var server = new LoopbackServer(_ =>
        {
            cancellation.Cancel();
            return Answer.Silence;
        });
        using StoreScope scope = Enter(server, cancellation.Token);
        Assert.ThrowsAny<OperationCanceledException>(() => FileSystem.For(Path).Find(Path));
    }

    private static Answer Refusal(int status, string code) => Answer.Error(status, code, $"x-ms-error-code: {code}");

    private static StoreScope Enter(LoopbackServer server, CancellationToken cancellation = default)
    {
        string key = Convert.ToBase64String(Encoding.UTF8.GetBytes("secret"));
        var options = new DryadOptions { AzureConnectionStrings = [$"AccountName=mock;AccountKey={key};BlobEndpoint={server.Url}/mock"] };
        var scope = StoreScope.Enter(StoreSettings.Of(options), cancellation);
        Assert.Equal($"{server.Url}/mock", new AzurePath(Path).Account.Endpoint);
        return scope;
    }
}
