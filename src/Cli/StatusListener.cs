using System.CommandLine;
using DryadNet.Cluster;
using DryadNet.Protocol;
using Microsoft.Extensions.Logging;

namespace DryadNet.Cli;

/// <summary>The option by which a daemon serves probes and metrics.</summary>
internal sealed class StatusListener
{
    private readonly Option<string?> _url = new("--status-listen")
    {
        HelpName = "URL",
        Description =
            "Where to serve /healthz and /readyz, and to the token /metrics, such as http://0.0.0.0:7442. Port 0 takes a free one. "
            + "Default: nowhere.",
    };

    /// <summary>Adds the option to the command.</summary>
    public StatusListener(Command command) => command.Add(_url);

    /// <summary>Null if the option was not given.</summary>
    public async Task<StatusServer?> StartAsync(
        ParseResult parsed,
        ClusterToken token,
        bool allowsPlainText,
        Func<bool> isReady,
        ILoggerFactory logs
    )
    {
        if (parsed.GetValue(_url) is not { } text)
        {
            return null;
        }

        if (!Uri.TryCreate(text, UriKind.Absolute, out Uri? url) || url.Scheme != Uri.UriSchemeHttp || url.PathAndQuery != "/")
        {
            throw new DryadException("--status-listen takes an http:// address with no path, such as http://0.0.0.0:7442.");
        }

        var options = new StatusOptions(Addresses.ToListenOn(url, allowPlainText: true), token, allowsPlainText);
        StatusServer server = await StatusServer.StartAsync(options, isReady, logs);
        Console.WriteLine($"Status on http://{url.Host}:{server.Port}");
        return server;
    }
}
