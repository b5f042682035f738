using System.Net;
using System.Net.Sockets;
using System.Security.Cryptography;
using System.Security.Cryptography.X509Certificates;
using DryadNet.Protocol;
using Grpc.Core;
using Grpc.Net.Client;

namespace DryadNet.Cluster.Tests;

[Collection(nameof(SharedCluster))]
public sealed class SecurityTests(SharedCluster shared)
{
    private readonly TestCluster _cluster = shared.Cluster;

    [Fact]
    public void WrongToken_IsRefusedByTheHead_AndTheMessageShowsNeitherToken()
    {
        var options = new DryadOptions { Token = "not-the-token" };

        string message = Assert.Throws<DryadException>(() => DryadContext.Create(_cluster.Url, options)).Message;
        (int code, _, string errors) = ChildProcess.Run(
            ChildProcess.Dryad("worker", "--scratch", _cluster.Folder["refused"]),
            new Dictionary<string, string>(_cluster.Variables) { ["DRYADNET_TOKEN"] = options.Token }
        );

        Assert.Contains("token is wrong", message);
        Assert.Equal((1, $"dryad: {message}\n"), (code, errors));
        Assert.DoesNotMatch($"{options.Token}|{_cluster.Token}", message + options + _cluster.Head.Errors + _cluster.Head.Output);
    }

    [Fact]
    public void EveryMethod_OfHeadAndWorker_NeedsTheToken()
    {
        (Type, string)[] daemons = [(typeof(HeadMethods), _cluster.Url), (typeof(WorkerMethods), _cluster.Workers()[0].Url)];
        foreach ((Type methods, string url) in daemons)
        {
            Assert.All(
                methods.GetFields().Select(field => (IMethod)field.GetValue(null)),
                method =>
                    Assert.Equal(
                        StatusCode.Unauthenticated,
                        Refusal(url, method, new() { { ProtocolVersion.Header, ProtocolVersion.Current } }).StatusCode
                    )
            );
        }
    }

    [Fact]
    public void AnotherProtocolVersion_IsRefusedWithBothVersions()
    {
        var token = new ClusterToken(_cluster.Token);
        using var head = new Connection(ServerAddress.OfHead(_cluster.Url, token));

        RpcException refusal = Refusal(
            _cluster.Url,
            HeadMethods.OpenSession,
            new() { { ClusterToken.Header, token.HeaderValue }, { ProtocolVersion.Header, "0.old" } }
        );

        Assert.True(Connection.IsRefusal(refusal));
        Assert.Matches($"^Version mismatch.*{ProtocolVersion.Current}.*0.old", head.Explain(refusal).Message);
    }

    [Theory]
    [InlineData(false, "refused")]
    [InlineData(true, "did not answer in time")]
    public void UnreachableHead_IsNamed(bool listens, string reason)
    {
        using var socket = new Socket(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp);
        socket.Bind(new IPEndPoint(IPAddress.Loopback, 0));
        if (listens)
        {
            socket.Listen();
        }

        string url = $"http://{socket.LocalEndPoint}";
        string message = Assert.Throws<DryadException>(() => DryadContext.Create(url, new DryadOptions { Token = "any" })).Message;

        Assert.StartsWith($"Cannot reach the head at {url}", message);
        Assert.Contains(reason, message);
    }

    // Only the address is checked here; nothing is dialled or bound.
    [Fact]
    public void PlainTextBeyondLoopback_NeedsTheFlagThatSaysSo()
    {
        const string url = "http://192.0.2.1:7440";
        var token = ClusterToken.Generate();

        Assert.Contains("plain text", Assert.Throws<DryadException>(() => ServerAddress.OfHead(url, token)).Message);
        Assert.Contains("--insecure-no-tls", Assert.Throws<DryadException>(() => Cli.Addresses.ToListenOn(new Uri(url), false)).Message);
        Assert.False(ServerAddress.OfHead(url, token, allowPlainText: true).UsesTls);
        Assert.Equal(7440, Cli.Addresses.ToListenOn(new Uri(url), allowPlainText: true).Port);
        Assert.DoesNotContain(
            "secret",
            Assert.Throws<DryadException>(() => ServerAddress.ParseUrl("http://me:secret@127.0.0.1:1")).Message
        );
    }

    [Fact]
    public void HeadWithNoSecretsGiven_MakesPrivateOnes_AndOnlyItsCertificateIsTrusted()
    {
        using var state = new TempFolder();
        using var head = new ChildProcess(ChildProcess.Dryad("head", "--listen", "https://127.0.0.1:0", "--state", state.Path));
        string url = head.WaitForLine("Listening on ");
        var options = new DryadOptions { Token = File.ReadAllText(state["token"]) };

        DryadContext.Create(url, options with { Certificate = ServerTrust.ReadPem(state["certificate.pem"])[0] }).Dispose();
        Assert.Contains("No trusted TLS", Assert.Throws<DryadException>(() => DryadContext.Create(url, options)).Message);
        Assert.Throws<DryadException>(() =>
            DryadContext.Create(url, options with { Certificate = Certificates.Generate().TargetCertificate })
        );
        Assert.Equal("600\n600\n", ChildProcess.Succeed(["stat", "-c", "%a", state["token"], state["key.pem"]]));
        ChildProcess.Succeed(["chmod", "644", state["token"]]);
        Assert.Contains("chmod 600", Assert.Throws<DryadException>(() => ClusterToken.Read(state["token"])).Message);
        head.Send(Signal.Terminate);
        Assert.Equal(0, head.WaitForExit());
    }

    [Fact]
    public void CertificateFromAnIssuer_IsTrustedByThatIssuer_OnlyForItsOwnHost()
    {
        using var folder = new TempFolder();
        using ECDsa issuerKey = ECDsa.Create(ECCurve.NamedCurves.nistP256),
            key = ECDsa.Create(ECCurve.NamedCurves.nistP256);
        var authority = new CertificateRequest("CN=Issuer", issuerKey, HashAlgorithmName.SHA256);
        authority.CertificateExtensions.Add(X509BasicConstraintsExtension.CreateForCertificateAuthority());
        using X509Certificate2 issuer = authority.CreateSelfSigned(DateTimeOffset.UtcNow.AddDays(-2), DateTimeOffset.UtcNow.AddDays(2));
        using X509Certificate2 issued = new CertificateRequest("CN=localhost", key, HashAlgorithmName.SHA256).Create(
            issuer,
            DateTimeOffset.UtcNow.AddDays(-1),
            DateTimeOffset.UtcNow.AddDays(1),
            [1]
        );
        using var head = new ChildProcess(
            ChildProcess.Dryad(
                "head",
                "--listen",
                "https://localhost:0",
                "--state",
                folder["state"],
                "--certificate",
                folder.Write("head.pem", issued.ExportCertificatePem()),
                "--key",
                folder.Write("key.pem", key.ExportPkcs8PrivateKeyPem())
            ),
            new Dictionary<string, string> { ["DRYADNET_TOKEN"] = "word" }
        );
        string url = head.WaitForLine("Listening on ");
        var options = new DryadOptions { Token = "word", Certificate = issuer };

        DryadContext.Create(url, options).Dispose();
        Assert.Throws<DryadException>(() => DryadContext.Create(url.Replace("localhost", "127.0.0.1"), options));
    }

    private static RpcException Refusal(string url, IMethod method, Metadata headers)
    {
        using var channel = GrpcChannel.ForAddress(
            url,
            new()
            {
                HttpHandler = new SocketsHttpHandler { UseProxy = false },
                DisposeHttpClient = true,
            }
        );
        Method<Empty, Empty> call = Rpc.Method<Empty, Empty>(MethodType.Unary, method.ServiceName, method.Name);
        return Assert.Throws<RpcException>(() =>
            channel.CreateCallInvoker().BlockingUnaryCall(call, null, new CallOptions(headers), Empty.Value)
        );
    }
}
