using Azure.Storage.Blobs;
using DryadNet.Storage;

namespace DryadNet.Testing;

/// <summary>A new container on the Azurite that tests/services starts. Any other connection string could reach somebody's real account.</summary>
internal sealed class AzuriteContainer : IDisposable
{
    public AzuriteContainer()
    {
        TestEnvironment.Require(
            ConnectionString?.Contains(";AccountName=dryadnet;") == true && ConnectionString.Contains(";BlobEndpoint=http://127.0.0.1:"),
            "There is no Azurite. Run: eval \"$(tests/services start azure DIR)\""
        );
        Client = new BlobContainerClient(ConnectionString, $"c{Guid.NewGuid():N}");
        Assert.Equal("127.0.0.1", Client.Uri.Host);
        Assert.All([Uri, AbfssUri], uri => Assert.Equal(Endpoint, new AzurePath(uri).Account.Endpoint));
        Client.Create();
    }

    public static string ConnectionString { get; } = Environment.GetEnvironmentVariable("AZURE_STORAGE_CONNECTION_STRING");

    public static string Endpoint => ConnectionString.Split("BlobEndpoint=")[1];

    public BlobContainerClient Client { get; }

    public string Uri => $"az://{Client.Name}/";

    public string AbfssUri => $"abfss://{Client.Name}@dryadnet.dfs.core.windows.net/";

    public void Dispose() => Client.Delete();
}
