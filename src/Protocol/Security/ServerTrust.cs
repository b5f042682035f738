using System.Net.Security;
using System.Security.Cryptography;
using System.Security.Cryptography.X509Certificates;

namespace DryadNet.Protocol;

/// <summary>Which certificates a caller accepts from a daemon.</summary>
internal static class ServerTrust
{
    public static string Fingerprint(X509Certificate certificate) => certificate.GetCertHashString(HashAlgorithmName.SHA256);

    /// <summary>Only the certificate with this fingerprint: a worker's, which the head vouches for.</summary>
    public static RemoteCertificateValidationCallback Pinned(string fingerprint) =>
        (_, certificate, _, _) => certificate is not null && Fingerprint(certificate) == fingerprint;

    /// <summary>One of these certificates itself, under any host name; or one that they signed for the host that was dialled.</summary>
    public static RemoteCertificateValidationCallback Of(X509Certificate2Collection trusted) =>
        (_, presented, presentedChain, errors) =>
        {
            if (presented is not X509Certificate2 certificate)
            {
                return false;
            }

            if (trusted.Any(known => known.RawDataMemory.Span.SequenceEqual(certificate.RawDataMemory.Span)))
            {
                return certificate.NotBefore <= DateTime.Now && DateTime.Now <= certificate.NotAfter;
            }

            using var chain = new X509Chain();
            chain.ChainPolicy = presentedChain!.ChainPolicy.Clone();
            chain.ChainPolicy.TrustMode = X509ChainTrustMode.CustomRootTrust;
            chain.ChainPolicy.CustomTrustStore.AddRange(trusted);
            return !errors.HasFlag(SslPolicyErrors.RemoteCertificateNameMismatch) && chain.Build(certificate);
        };

    public static X509Certificate2Collection ReadPem(string file)
    {
        var certificates = new X509Certificate2Collection();
        try
        {
            certificates.ImportFromPemFile(file);
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException or CryptographicException)
        {
            ClusterVariables.ThrowIfStopped(file, exception);
            throw new DryadException($"Cannot read the certificate file '{file}': {exception.Message}", exception);
        }

        return certificates.Count > 0
            ? certificates
            : throw new DryadException($"The file '{file}' holds no certificate. It must be in PEM format.");
    }
}
