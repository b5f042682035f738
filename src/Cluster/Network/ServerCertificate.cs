using System.Net;
using System.Net.Security;
using System.Security.Cryptography;
using System.Security.Cryptography.X509Certificates;
using DryadNet.Protocol;

namespace DryadNet.Cluster;

/// <summary>The certificate that a daemon presents, with its key and its issuers.</summary>
internal sealed class ServerCertificate(SslStreamCertificateContext context)
{
    private const int ValidYears = 10;

    /// <summary>What each new connection gets. It is replaced when the certificate is renewed.</summary>
    public SslStreamCertificateContext Context { get; set; } = context;

    public X509Certificate2 Own => Context.TargetCertificate;

    /// <summary>
    /// A self-signed certificate that lives only in memory. Callers trust it by its bytes, so its names are a courtesy to other tools.
    /// </summary>
    public static ServerCertificate Generate()
    {
        using X509Certificate2 certificate = SelfSigned();
        return ForServer(certificate, []);
    }

    public static void Generate(string certificateFile, string keyFile)
    {
        using X509Certificate2 certificate = SelfSigned();
        using ECDsa key = certificate.GetECDsaPrivateKey()!;
        PrivateFiles.Write(keyFile, key.ExportPkcs8PrivateKeyPem());
        File.WriteAllText(certificateFile, certificate.ExportCertificatePem() + "\n");
    }

    /// <summary>
    /// Reads PEM files. Certificates after the first are its chain; a null key file means that the key is in the same file.
    /// </summary>
    public static ServerCertificate Read(string certificateFile, string? keyFile)
    {
        X509Certificate2Collection chain = ServerTrust.ReadPem(certificateFile);
        try
        {
            using X509Certificate2 certificate = X509Certificate2.CreateFromPemFile(certificateFile, keyFile);
            return ForServer(certificate, chain);
        }
        catch (Exception exception)
            when (exception is IOException or UnauthorizedAccessException or CryptographicException or ArgumentException)
        {
            throw new DryadException(
                $"Cannot read the key of '{certificateFile}' from '{keyFile ?? certificateFile}': "
                    + $"{exception.Message} Name its PEM file with --key.",
                exception
            );
        }
    }

    // Windows cannot serve TLS with a key that was never part of a PKCS #12 file.
    private static ServerCertificate ForServer(X509Certificate2 certificate, X509Certificate2Collection chain) =>
        new(
            SslStreamCertificateContext.Create(
                X509CertificateLoader.LoadPkcs12(certificate.Export(X509ContentType.Pkcs12), null),
                chain,
                offline: true
            )
        );

    private static X509Certificate2 SelfSigned()
    {
        using var key = ECDsa.Create(ECCurve.NamedCurves.nistP256);
        var request = new CertificateRequest("CN=DryadNet", key, HashAlgorithmName.SHA256);
        var names = new SubjectAlternativeNameBuilder();
        names.AddDnsName("localhost");
        names.AddIpAddress(IPAddress.Loopback);
        request.CertificateExtensions.Add(names.Build());
        return request.CreateSelfSigned(DateTimeOffset.UtcNow.AddDays(-1), DateTimeOffset.UtcNow.AddYears(ValidYears));
    }
}
