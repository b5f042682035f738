using System.CommandLine;
using System.Net;
using DryadNet.Cluster;
using DryadNet.Jobs;
using DryadNet.Monitoring;
using DryadNet.Protocol;
using Microsoft.Extensions.Logging;

namespace DryadNet.Cli;

/// <summary><c>dryad head</c>.</summary>
internal static class HeadCommand
{
    public static Command Create()
    {
        var listen = new Option<string>("--listen")
        {
            HelpName = "URL",
            Description = "Where to listen: https://0.0.0.0:7440 for other machines. Port 0 takes a free one.",
            DefaultValueFactory = _ => "http://127.0.0.1:7440",
        };
        var state = new Option<string?>("--state")
        {
            HelpName = "DIR",
            Description =
                "Keeps the journal of running jobs, shipped files, and the token and certificate if the head makes them. Default: "
                + "DryadNet/head-PORT in the user's data folder.",
        };
        var certificate = new Option<string?>("--certificate")
        {
            HelpName = "FILE",
            Description =
                "The certificate to present, with its chain, in PEM. It is loaded again when the file changes. "
                + "Default: a self-signed one, made once in the state folder.",
        };
        var key = new Option<string?>("--key")
        {
            HelpName = "FILE",
            Description = "The certificate's key in PEM, if it is in a file of its own.",
        };
        Option<string?> tokenFile = CommonOptions.TokenFile();
        Option<bool> insecure = CommonOptions.InsecureNoTls();
        Option<TimeSpan> lease = CommonOptions.Lease();
        Option<TimeSpan> restartTime = CommonOptions.Duration(
            "--restart-time",
            "10m",
            TimeSpan.Zero,
            "How long workers and clients wait for the head to restart. With 0s it keeps no journal, and its jobs end with it."
        );
        Option<LogLevel> logging = CommonOptions.Logging(LogLevel.Information);
        var command = new Command("head", "Run a cluster's head, which admits workers and schedules jobs.")
        {
            listen,
            state,
            tokenFile,
            certificate,
            key,
            insecure,
            lease,
            restartTime,
            logging,
        };
        var status = new StatusListener(command);
        var ui = new BrowserListener(command);
        command.SetAction(
            async (parsed, _) =>
            {
                using var signals = new StopSignals();
                Uri url = ServerAddress.ParseUrl(parsed.GetValue(listen)!);
                IPEndPoint endpoint = Addresses.ToListenOn(url, parsed.GetValue(insecure));
                bool tls = url.Scheme == Uri.UriSchemeHttps;
                if (!tls && (parsed.GetValue(certificate) ?? parsed.GetValue(key)) is not null)
                {
                    throw new DryadException("A certificate was given, but --listen is not an https:// address.");
                }

                using LockedFolder folder = LockedFolder.Open(parsed.GetValue(state) ?? UsualStateFolder(url.Port));
                ClusterToken token = ClusterToken.Find(parsed.GetValue(tokenFile)) ?? OwnToken(folder.Path);
                using ILoggerFactory logs = CommonOptions.CreateLoggers(parsed.GetValue(logging));
                ILogger log = logs.CreateLogger("DryadNet.Head");
                using CertificateWatcher? watcher =
                    !tls ? null
                    : parsed.GetValue(certificate) is { } file ? new CertificateWatcher(file, parsed.GetValue(key), log)
                    : OwnCertificate(folder.Path, log);
                ServerCertificate? presented = watcher?.Presented;
                bool isServing = false;
                await using StatusServer? probes = await status.StartAsync(
                    parsed,
                    token,
                    parsed.GetValue(insecure),
                    () => isServing && !signals.Stop.IsCancellationRequested,
                    logs
                );
                await using HeadDaemon head = await HeadDaemon.StartAsync(
                    new HeadOptions(endpoint, folder.Path, token, presented, parsed.GetValue(lease))
                    {
                        RestartTime = parsed.GetValue(restartTime),
                    },
                    logs
                );
                await using BrowserServer? browser = await ui.StartAsync(
                    parsed,
                    JobFeed.Of(head, url.Scheme),
                    token,
                    presented,
                    parsed.GetValue(insecure),
                    logs
                );
                isServing = true;
                Console.WriteLine($"Listening on {url.Scheme}://{url.Host}:{head.Port}");

                // A head that could only fail jobs exits, so that whatever supervises it starts another.
                return await Task.WhenAny(head.Defect, StopSignals.WaitAsync(signals.Stop)) is Task<JobError> { Result: var defect }
                    ? throw new DryadException($"{defect.Message}\n{defect.Cause?.StackTrace}")
                    : ExitCodes.Success;
            }
        );
        return command;
    }

    private static string UsualStateFolder(int port) => Path.Combine(UserFiles.DataFolder ?? "DryadNet", $"head-{port}");

    private static ClusterToken OwnToken(string state)
    {
        string file = Path.Combine(state, "token");
        if (!File.Exists(file))
        {
            PrivateFiles.Write(file, ClusterToken.Generate().Secret);
        }

        Console.WriteLine($"Workers and clients need the token: {ClusterVariables.TokenFile}={file}");
        return ClusterToken.Read(file);
    }

    private static CertificateWatcher OwnCertificate(string state, ILogger log)
    {
        (string certificate, string key) = (Path.Combine(state, "certificate.pem"), Path.Combine(state, "key.pem"));
        if (!File.Exists(certificate))
        {
            ServerCertificate.Generate(certificate, key);
        }

        Console.WriteLine($"Workers and clients need the certificate: {ClusterVariables.Certificate}={certificate}");
        return new CertificateWatcher(certificate, key, log);
    }
}
