using System.Net.Security;
using System.Security.Cryptography.X509Certificates;

namespace DryadNet.Protocol;

/// <summary>Where a daemon listens, and what it takes to call it.</summary>
/// <param name="Role">"head" or "worker", for messages.</param>
/// <param name="Url">Its scheme, host and port.</param>
/// <param name="Token">The cluster's secret.</param>
/// <param name="Trust">Judges its certificate.</param>
internal sealed record ServerAddress(string Role, Uri Url, ClusterToken Token, RemoteCertificateValidationCallback Trust)
{
    /// <summary>The full path of the PEM file that <see cref="Trust"/> reads, if there is one.</summary>
    public string? CertificateFile { get; init; }

    /// <summary>The certificates that <see cref="Trust"/> accepts, if they were not given as a file.</summary>
    public X509Certificate2Collection? Trusted { get; init; }

    /// <summary>The address as a user types it, with no closing slash.</summary>
    public string Origin => Url.GetLeftPart(UriPartial.Authority);

    public bool UsesTls => Url.Scheme == Uri.UriSchemeHttps;

    /// <summary>A head's address. The environment supplies what is null.</summary>
    public static ServerAddress OfHead(
        string url,
        ClusterToken? token = null,
        X509Certificate2Collection? trusted = null,
        bool allowPlainText = false,
        string? certificateFile = null
    )
    {
        Uri head = ParseUrl(url);
        bool tls = head.Scheme == Uri.UriSchemeHttps;
        if (!tls && !head.IsLoopback && !allowPlainText && !ClusterVariables.AllowsPlainText)
        {
            throw new DryadException(
                $"Calling {head} would send the cluster's token over the network in plain text. Use the head's https:// address, "
                    + $"or set {ClusterVariables.InsecureNoTls}=1 if nobody else can listen on this network."
            );
        }

        certificateFile ??= tls && trusted is null ? ClusterVariables.Get(ClusterVariables.Certificate) : null;
        certificateFile = certificateFile is { Length: > 0 } ? Path.GetFullPath(certificateFile) : null;
        RemoteCertificateValidationCallback trust =
            trusted is not null ? ServerTrust.Of(trusted)
            : certificateFile is not null ? ServerTrust.OfFile(certificateFile)
            : ServerTrust.OfSystem;
        return new ServerAddress("head", head, token ?? ClusterToken.Require(), trust)
        {
            CertificateFile = certificateFile,
            Trusted = trusted,
        };
    }

    public static ServerAddress OfWorker(Peer peer, ClusterToken token) =>
        new(
            "worker",
            new Uri(peer.Url),
            token,
            peer.CertificateFingerprint is { } fingerprint ? ServerTrust.Pinned(fingerprint) : ServerTrust.OfSystem
        );

    /// <summary>The message does not repeat the text, which may hold a secret.</summary>
    public static Uri ParseUrl(string url) =>
        Uri.TryCreate(url, UriKind.Absolute, out Uri? parsed)
        && parsed is { Scheme: "http" or "https", UserInfo: "", PathAndQuery: "/", Fragment: "" }
            ? parsed
            : throw new DryadException(
                "A head's address is https://HOST:PORT, or http://127.0.0.1:PORT on one machine, with no user name, path or query."
            );

    public override string ToString() => $"the {Role} at {Origin}";
}
