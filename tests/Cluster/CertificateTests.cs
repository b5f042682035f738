using System.Security.Cryptography;
using System.Security.Cryptography.X509Certificates;
using DryadNet.Protocol;
using Grpc.Core;
using Microsoft.Extensions.Logging.Abstractions;

namespace DryadNet.Cluster.Tests;

/// <summary>Which certificates of a head are accepted, what a refusal says, and how a certificate is renewed.</summary>
public sealed class CertificateTests : IDisposable
{
    private static readonly ClusterToken Token = new("word");
    private static readonly X509Certificate2 Root = Issue("Root", null, isIssuer: true);
    private static readonly X509Certificate2 Middle = Issue("Middle", Root, isIssuer: true);

    private readonly TempFolder _folder = new();

    public void Dispose() => _folder.Dispose();

    [Fact]
    public async Task CertificateFromAnIntermediateIssuer_IsAccepted_WhicheverOfItsChainIsTrusted()
    {
        X509Certificate2 own = Issue("localhost", Middle);

        Assert.Null(await RefusalAsync([own, Middle], Root));
        Assert.Null(await RefusalAsync([own, Middle], Middle));
        Assert.Null(await RefusalAsync([own], Middle));
        Assert.Null(await RefusalAsync([own], own, host: "127.0.0.1"));
        Assert.Matches("'CN=Middle', which is not trusted.*intermediate", await RefusalAsync([own], Root));
        Assert.Matches("'CN=Root', which is not trusted", await RefusalAsync([own, Middle], trusted: null));
    }

    [Fact]
    public async Task CertificateThatTheTrustedIssuerDidNotSign_OrMayNotSign_IsRefused()
    {
        X509Certificate2 namesake = Issue("Middle", Root, isIssuer: true);
        X509Certificate2 noIssuer = Issue("other", Middle);

        Assert.StartsWith("No trusted TLS", await RefusalAsync([Issue("localhost", namesake)], Middle));
        Assert.StartsWith("No trusted TLS", await RefusalAsync([Issue("localhost", namesake), namesake], Middle));
        Assert.StartsWith("No trusted TLS", await RefusalAsync([Issue("localhost", namesake), Middle], Middle));
        Assert.StartsWith("No trusted TLS", await RefusalAsync([Issue("localhost", noIssuer), noIssuer], Middle));
        Assert.StartsWith("No trusted TLS", await RefusalAsync([Issue("localhost", noIssuer)], noIssuer));
    }

    [Fact]
    public async Task WrongDateOrName_IsNamedAsTheCause()
    {
        X509Certificate2 expired = Issue("localhost", Root, toDay: -1);
        X509Certificate2 expiredIssuer = Issue("Old", Root, isIssuer: true, toDay: -1);

        Assert.Contains($"Its certificate expired on {ServerTrust.Moment(expired.NotAfter)}", await RefusalAsync([expired], Root));
        Assert.Contains("Its certificate expired on", await RefusalAsync([expired], expired));
        Assert.Contains("issuer 'CN=Old' expired on", await RefusalAsync([Issue("localhost", expiredIssuer), expiredIssuer], Root));
        Assert.Contains("is not valid before", await RefusalAsync([Issue("localhost", Root, fromDay: 1)], Root));
        Assert.Contains("is for elsewhere, and not for localhost", await RefusalAsync([Issue("elsewhere", Middle)], Middle));
        Assert.Contains("is for localhost, and not for 127.0.0.1", await RefusalAsync([Issue("localhost", Root)], Root, "127.0.0.1"));
    }

    [Fact]
    public async Task Head_WarnsBeforeItsCertificateExpires_AndPresentsTheRenewedOne()
    {
        (X509Certificate2 old, X509Certificate2 renewed) = (Issue("localhost", null, fromDay: -89, toDay: 1), Issue("localhost", null));
        string certificate = _folder.Write("head.pem", old.ExportCertificatePem());
        string key = _folder.Write("key.pem", KeyOf(old));
        using var head = new ChildProcess(
            ChildProcess.Dryad(
                "head",
                "--listen",
                "https://localhost:0",
                "--state",
                _folder["state"],
                "--certificate",
                certificate,
                "--key",
                key
            ),
            new Dictionary<string, string> { ["DRYADNET_TOKEN"] = Token.Secret }
        );
        string url = head.WaitForLine("Listening on ");
        var byOld = ServerAddress.OfHead(url, Token, [old]);
        var byFile = ServerAddress.OfHead(url, Token, certificateFile: certificate);
        Eventually.Holds(() => head.Errors.Contains($"expires on {ServerTrust.Moment(old.NotAfter)}"), "the warning");

        _folder.Write("head.pem", renewed.ExportCertificatePem());
        Eventually.Holds(() => head.Errors.Contains("Keeping the certificate"), "the head to miss the new key");
        Assert.Null(await CallAsync(byOld));
        _folder.Write("key.pem", KeyOf(renewed));
        Eventually.Holds(() => head.Errors.Contains("Loaded the renewed certificate"), "the renewal");

        Assert.Null(await CallAsync(byFile));
        Assert.Contains("not trusted", await CallAsync(byOld));
        Assert.DoesNotContain($"expires on {ServerTrust.Moment(renewed.NotAfter)}", head.Errors);
    }

    private static string KeyOf(X509Certificate2 certificate) => certificate.GetECDsaPrivateKey().ExportPkcs8PrivateKeyPem();

    /// <summary>A certificate with its key. Without an issuer it is self-signed.</summary>
    private static X509Certificate2 Issue(string name, X509Certificate2 issuer, bool isIssuer = false, int fromDay = -10, int toDay = 90)
    {
        using var key = ECDsa.Create(ECCurve.NamedCurves.nistP256);
        var request = new CertificateRequest($"CN={name}", key, HashAlgorithmName.SHA256);
        request.CertificateExtensions.Add(new X509BasicConstraintsExtension(isIssuer, false, 0, critical: true));
        using X509Certificate2 signed = request.Create(
            issuer?.SubjectName ?? request.SubjectName,
            X509SignatureGenerator.CreateForECDsa(issuer?.GetECDsaPrivateKey() ?? key),
            DateTimeOffset.UtcNow.AddDays(fromDay),
            DateTimeOffset.UtcNow.AddDays(toDay),
            Guid.NewGuid().ToByteArray()
        );
        return signed.CopyWithPrivateKey(key);
    }

    private static async Task<string> CallAsync(ServerAddress address)
    {
        using var head = new Connection(address);
        try
        {
            await head.CallAsync(HeadMethods.ListWorkers, Empty.Value, TestContext.Current.CancellationToken);
            return null;
        }
        catch (RpcException exception)
        {
            return head.Explain(exception).Message;
        }
    }

    /// <summary>What a caller is told of a server that presents these certificates, or null if its call goes through.</summary>
    private async Task<string> RefusalAsync(X509Certificate2[] presented, X509Certificate2 trusted, string host = "localhost")
    {
        string file = _folder.Write(
            "all.pem",
            string.Join('\n', presented.Select(one => one.ExportCertificatePem()).Append(KeyOf(presented[0])))
        );
        await using WebServer server = await RpcServer.StartAsync(
            new System.Net.IPEndPoint(System.Net.IPAddress.Loopback, 0),
            ServerCertificate.Read(file, null),
            Token,
            routes => routes.Unary(HeadMethods.ListWorkers, _ => Array.Empty<WorkerSummary>()),
            NullLoggerFactory.Instance
        );
        return await CallAsync(ServerAddress.OfHead($"https://{host}:{server.Port}", Token, trusted is null ? null : [trusted]));
    }
}
