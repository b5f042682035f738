using System.Security.Cryptography.X509Certificates;
using DryadNet.Protocol;
using Microsoft.Extensions.Logging;

namespace DryadNet.Cluster;

/// <summary>
/// Keeps the head's certificate up to date with its PEM files, and warns before it expires. The files are polled, since Kubernetes
/// renews a Secret by swapping a symbolic link, and network file systems report no changes.
/// </summary>
internal sealed partial class CertificateWatcher : IDisposable
{
    private static readonly TimeSpan PollInterval = TimeSpan.FromSeconds(2);
    private static readonly TimeSpan WarningInterval = TimeSpan.FromHours(1);
    private static readonly TimeSpan LongestNotice = TimeSpan.FromDays(30);

    private readonly PeriodicTimer _timer = new(PollInterval);
    private readonly string _certificateFile;
    private readonly string? _keyFile;
    private readonly ILogger _log;
    private DateTime _nextWarning;
    private string? _lastError;
    private string? _loaded;

    /// <param name="certificateFile">The certificate, followed by its intermediate issuers.</param>
    /// <param name="keyFile">Null if the key is in the same file.</param>
    /// <param name="log">Hears of renewals and of the approaching end.</param>
    /// <exception cref="DryadException">The files cannot be read now.</exception>
    public CertificateWatcher(string certificateFile, string? keyFile, ILogger log)
    {
        (_certificateFile, _keyFile, _log) = (certificateFile, keyFile, log);
        _loaded = ReadFingerprints();
        Presented = ServerCertificate.Read(certificateFile, keyFile);
        WarnOfExpiry();
        _ = WatchAsync();
    }

    public ServerCertificate Presented { get; }

    public void Dispose() => _timer.Dispose();

    [LoggerMessage(LogLevel.Information, "Loaded the renewed certificate in '{File}', which is valid until {End}.")]
    private static partial void Renewed(ILogger logger, string file, string end);

    [LoggerMessage(LogLevel.Warning, "Keeping the certificate that was loaded before. {Reason}")]
    private static partial void NotRenewed(ILogger logger, string reason);

    [LoggerMessage(
        LogLevel.Warning,
        "The certificate '{Subject}' in '{File}' {Verb} on {End}. No worker or client can connect after that. "
            + "Replace the file; the head loads it without a restart."
    )]
    private static partial void Expiring(ILogger logger, string subject, string file, string verb, string end);

    private string ReadFingerprints() => string.Join(' ', ServerTrust.ReadPem(_certificateFile).Select(ServerTrust.Fingerprint));

    private async Task WatchAsync()
    {
        while (await _timer.WaitForNextTickAsync())
        {
            Reload();
            WarnOfExpiry();
        }
    }

    /// <summary>A certificate whose key has not arrived yet fails to load, and is tried again at the next poll.</summary>
    private void Reload()
    {
        try
        {
            if (ReadFingerprints() is var current && current != _loaded)
            {
                Presented.Context = ServerCertificate.Read(_certificateFile, _keyFile).Context;
                (_loaded, _nextWarning) = (current, default);
                string end = ServerTrust.Moment(Presented.Own.NotAfter);
                Renewed(_log, _certificateFile, end);
            }

            _lastError = null;
        }
        catch (DryadException exception)
        {
            if (_lastError != exception.Message)
            {
                NotRenewed(_log, _lastError = exception.Message);
            }
        }
    }

    /// <summary>Warns in the last quarter of a certificate's life, by when tools that renew certificates should have done so.</summary>
    private void WarnOfExpiry()
    {
        DateTime now = DateTime.UtcNow;
        if (now < _nextWarning)
        {
            return;
        }

        foreach (X509Certificate2 certificate in Presented.Context.IntermediateCertificates.Prepend(Presented.Own))
        {
            TimeSpan left = certificate.NotAfter.ToUniversalTime() - now;
            if (left < LongestNotice && left < (certificate.NotAfter - certificate.NotBefore) / 4)
            {
                _nextWarning = now + WarningInterval;
                string verb = left < TimeSpan.Zero ? "expired" : "expires";
                Expiring(_log, certificate.Subject, _certificateFile, verb, ServerTrust.Moment(certificate.NotAfter));
            }
        }
    }
}
