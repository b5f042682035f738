using System.Globalization;
using System.Net.Security;
using System.Security.Authentication;
using System.Security.Cryptography;
using System.Security.Cryptography.X509Certificates;

namespace DryadNet.Protocol;

/// <summary>A daemon's certificate was refused. The message says why, and what to do.</summary>
internal sealed class CertificateRefusedException(string message) : AuthenticationException(message);

/// <summary>
/// Decides which certificates a caller accepts from a daemon. The callbacks refuse one by throwing
/// <see cref="CertificateRefusedException"/>, because returning false would lose the reason.
/// </summary>
internal static class ServerTrust
{
    private const X509ChainStatusFlags UnknownIssuer = X509ChainStatusFlags.PartialChain | X509ChainStatusFlags.UntrustedRoot;

    /// <summary>Accepts what the operating system trusts.</summary>
    public static RemoteCertificateValidationCallback OfSystem { get; } =
        (connection, presented, chain, errors) =>
            errors == SslPolicyErrors.None || Accept(connection, [.. chain?.ChainElements.AsEnumerable() ?? []], errors, isAnchored: false);

    public static string Fingerprint(X509Certificate certificate) => certificate.GetCertHashString(HashAlgorithmName.SHA256);

    /// <summary>Accepts only the certificate with this fingerprint. Workers make their own, and the head tells their peers.</summary>
    public static RemoteCertificateValidationCallback Pinned(string fingerprint) =>
        (_, certificate, _, _) => certificate is not null && Fingerprint(certificate) == fingerprint;

    /// <summary>
    /// Accepts one of these certificates itself, under any host name, or one that they issued for the host that was dialled. They
    /// may be root or intermediate issuers.
    /// </summary>
    public static RemoteCertificateValidationCallback Of(X509Certificate2Collection trusted) =>
        (connection, presented, presentedChain, errors) =>
        {
            if (presented is not X509Certificate2 certificate)
            {
                return false;
            }

            if (IsAmong(trusted, certificate))
            {
                CheckDates(certificate, "Its certificate");
                return true;
            }

            // .NET takes only self-signed certificates as roots, so the chain is judged here, up to the first trusted certificate.
            using var chain = new X509Chain { ChainPolicy = presentedChain!.ChainPolicy.Clone() };
            chain.ChainPolicy.TrustMode = X509ChainTrustMode.CustomRootTrust;
            chain.ChainPolicy.CustomTrustStore.AddRange(trusted);
            chain.ChainPolicy.ExtraStore.AddRange(trusted);
            _ = chain.Build(certificate);
            X509ChainElement[] path = [.. chain.ChainElements];
            int anchor = Array.FindIndex(path, element => IsAmong(trusted, element.Certificate));
            return Accept(connection, anchor < 0 ? path : path[..(anchor + 1)], errors, isAnchored: anchor >= 0);
        };

    /// <summary>Like <see cref="Of"/> for a PEM file, which is read again for each connection, so that it can be renewed.</summary>
    /// <exception cref="DryadException">The file cannot be read now.</exception>
    public static RemoteCertificateValidationCallback OfFile(string file)
    {
        X509Certificate2Collection trusted = ReadPem(file);
        return (connection, presented, chain, errors) =>
        {
            try
            {
                trusted = ReadPem(file);
            }
            catch (DryadException)
            {
                // The file may be in the middle of being replaced. Its last content still holds.
            }

            return Of(trusted)(connection, presented, chain, errors);
        };
    }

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

    /// <summary>One of a certificate's dates, for a message.</summary>
    public static string Moment(DateTime time) => time.ToUniversalTime().ToString("yyyy-MM-dd HH:mm 'UTC'", CultureInfo.InvariantCulture);

    private static bool IsAmong(X509Certificate2Collection trusted, X509Certificate2 certificate) =>
        trusted.Any(known => known.RawDataMemory.Span.SequenceEqual(certificate.RawDataMemory.Span));

    /// <summary>Returns true, or throws with the first fault that it finds.</summary>
    /// <param name="connection">The TLS stream.</param>
    /// <param name="path">The daemon's certificate, followed by its issuers.</param>
    /// <param name="errors">What .NET found when it judged the certificate by the system's issuers.</param>
    /// <param name="isAnchored">Whether the user named the last certificate of the path as trusted.</param>
    private static bool Accept(object connection, X509ChainElement[] path, SslPolicyErrors errors, bool isAnchored)
    {
        if (path is not [{ Certificate: var own }, ..])
        {
            throw new CertificateRefusedException("It presented no certificate.");
        }

        X509ChainStatus[] faults = [.. path.SelectMany(element => element.ChainElementStatus)];
        if (!isAnchored && Array.Exists(faults, fault => (fault.Status & UnknownIssuer) != 0))
        {
            throw new CertificateRefusedException(
                $"Its certificate comes from '{path[^1].Certificate.Issuer}', which is not trusted. Set {ClusterVariables.Certificate} "
                    + "to its certificate or to that of an issuer. The head's --certificate file must hold any intermediate issuers."
            );
        }

        CheckDates(own, "Its certificate");
        Array.ForEach(path[1..], issuer => CheckDates(issuer.Certificate, $"The certificate of its issuer '{issuer.Certificate.Subject}'"));
        if (errors.HasFlag(SslPolicyErrors.RemoteCertificateNameMismatch))
        {
            throw new CertificateRefusedException(
                $"Its certificate is for {string.Join(", ", NamesOf(own))}, and not for {(connection as SslStream)?.TargetHostName}. "
                    + "Call it by a name in its certificate, or have one issued for this name."
            );
        }

        string[] others = [.. faults.Where(fault => (fault.Status & ~UnknownIssuer) != 0).Select(fault => fault.StatusInformation.Trim())];
        return isAnchored && others is []
            ? true
            : throw new CertificateRefusedException($"Its certificate is not valid: {string.Join("; ", others.Distinct())}.");
    }

    private static void CheckDates(X509Certificate2 certificate, string subject)
    {
        if (DateTime.UtcNow > certificate.NotAfter.ToUniversalTime())
        {
            throw new CertificateRefusedException($"{subject} expired on {Moment(certificate.NotAfter)}. Renew it.");
        }

        if (DateTime.UtcNow < certificate.NotBefore.ToUniversalTime())
        {
            throw new CertificateRefusedException(
                $"{subject} is not valid before {Moment(certificate.NotBefore)}. Check the clock of this machine."
            );
        }
    }

    private static IEnumerable<string> NamesOf(X509Certificate2 certificate) =>
        certificate
            .Extensions.OfType<X509SubjectAlternativeNameExtension>()
            .SelectMany(names => names.EnumerateDnsNames().Concat(names.EnumerateIPAddresses().Select(address => address.ToString())))
            .DefaultIfEmpty(certificate.GetNameInfo(X509NameType.SimpleName, forIssuer: false));
}
