using System.Diagnostics;
using System.Diagnostics.Tracing;
using DryadNet.Storage.Tests.S3;

namespace DryadNet.Storage.Tests.Blobs;

/// <summary>
/// Each test reads a blob in a process of its own, whose environment leads to one mock for the account and for the token service. Only
/// one of the SDK's ways to sign in is turned on, and none that would ask for instance metadata.
/// </summary>
public sealed class AzureCredentialTests : IDisposable
{
    private readonly TempFolder _home = new();
    private readonly LoopbackServer _server = new(
        request =>
            request.Path.EndsWith("/token")
                ? new Answer(
                    200,
                    """{"access_token":"issued","token_type":"Bearer","expires_on":"4102444800"}""",
                    "Content-Type: application/json"
                )
                : new Answer(200, "a\n", "ETag: \"1\""),
        tls: true
    );

    public void Dispose()
    {
        _server.Dispose();
        _home.Dispose();
    }

    [Fact]
    public void ManagedIdentityOfAnAppService_SignsIn() =>
        Assert.Equal("Bearer issued", Read(("AZURE_TOKEN_CREDENTIALS", "ManagedIdentityCredential")).Headers["Authorization"]);

    [Fact]
    public void AccountKey_SignsTheRequest() =>
        Assert.StartsWith("SharedKey mock:", Read(("AZURE_STORAGE_KEY", "c2VjcmV0")).Headers["Authorization"]);

    [Fact]
    public void Signature_GoesInTheQuery() =>
        Assert.Equal("a/b", Read(("AZURE_STORAGE_SAS_TOKEN", "?sv=2022-11-02&sig=a%2Fb")).Query["sig"]);

    [Fact]
    public void WithoutCredentials_APublicContainerIsRead() => Assert.Null(Read().Headers["Authorization"]);

    internal static void ReadAsTheChild(string url, string uri)
    {
        using var guard = new MockOnly(new Uri(url));
        Assert.Equal($"{url}/token", Environment.GetEnvironmentVariable("IDENTITY_ENDPOINT"));
        Assert.Equal(new Uri(url), new Azure.Identity.DefaultAzureCredentialOptions().AuthorityHost);
        Assert.Equal($"{url}/mock", new AzurePath(uri).Account.Endpoint);
        Assert.Equal("a\n"u8.ToArray(), FileSystem.For(uri).ReadAll(uri).Value.Bytes);
    }

    private Request Read(params (string Name, string Value)[] variables)
    {
        Assert.SkipUnless(OperatingSystem.IsLinux(), "Only there does a variable name the certificates to trust.");
        var start = new ProcessStartInfo("dotnet", [typeof(MockS3).Assembly.Location, _server.Url, "az://box/a.txt"]);
        start
            .Environment.Keys.Where(name => name.StartsWith("AZURE_") || name.EndsWith("_proxy", StringComparison.OrdinalIgnoreCase))
            .ToList()
            .ForEach(name => start.Environment.Remove(name));
        (string Name, string Value)[] always =
        [
            ("AZURE_TOKEN_CREDENTIALS", "EnvironmentCredential"),
            ("AZURE_AUTHORITY_HOST", _server.Url),
            ("IDENTITY_ENDPOINT", $"{_server.Url}/token"),
            ("IDENTITY_HEADER", "secret"),
            ("AZURE_STORAGE_ACCOUNT", "mock"),
            ("AZURE_STORAGE_SERVICE_ENDPOINT", $"{_server.Url}/mock"),
            ("HOME", _home.Path),
            ("SSL_CERT_FILE", _home.Write("mock.pem", LoopbackServer.CertificatePem)),
            ("DOTNET_STARTUP_HOOKS", typeof(StartupHook).Assembly.Location),
        ];
        Array.ForEach(
            [.. always, .. variables],
            ((string Name, string Value) variable) => start.Environment[variable.Name] = variable.Value
        );
        Processes.Succeed(start);
        return Assert.Single(_server.Requests, request => request.Path == "/mock/box/a.txt");
    }

    /// <summary>Ends the process as a request for any other host or port starts, which is before it connects.</summary>
    private sealed class MockOnly(Uri mock) : EventListener
    {
        protected override void OnEventSourceCreated(EventSource eventSource)
        {
            if (eventSource.Name == "System.Net.Http")
            {
                EnableEvents(eventSource, EventLevel.Informational);
            }
        }

        protected override void OnEventWritten(EventWrittenEventArgs eventData)
        {
            if (eventData is { EventName: "RequestStart", Payload: [_, var host, var port, ..] } && $"{host}:{port}" != mock.Authority)
            {
                Environment.FailFast($"A request was to go to {host}:{port}.");
            }
        }
    }
}
