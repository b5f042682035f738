using System.CommandLine;
using System.Net;
using DryadNet.Cluster;
using DryadNet.Monitoring;
using DryadNet.Protocol;
using Microsoft.Extensions.Logging;

namespace DryadNet.Cli;

/// <summary>The options by which a head serves the job browser.</summary>
internal sealed class BrowserListener
{
    private readonly Option<string?> _url = new("--ui-listen")
    {
        HelpName = "URL",
        Description =
            "Where to serve the job browser, such as http://127.0.0.1:7443, or https://0.0.0.0:7443 with the head's certificate. "
            + "Port 0 takes a free one. Default: nowhere; `dryad ui` shows any head's jobs.",
    };
    private readonly Option<string[]> _hosts = new("--ui-host")
    {
        HelpName = "NAME",
        Description = "A name by which the job browser is called, besides this machine's. It may be given several times.",
    };

    /// <summary>Adds the options to the command.</summary>
    public BrowserListener(Command command) => Array.ForEach<Option>([_url, _hosts], command.Add);

    /// <summary>Null if no address was given.</summary>
    public async Task<BrowserServer?> StartAsync(
        ParseResult parsed,
        JobFeed feed,
        ClusterToken token,
        ServerCertificate? certificate,
        bool allowsPlainText,
        ILoggerFactory logs
    )
    {
        if (parsed.GetValue(_url) is not { } text)
        {
            return null;
        }

        Uri url = ServerAddress.ParseUrl(text);
        bool tls = url.Scheme == Uri.UriSchemeHttps;
        if (tls && certificate is null)
        {
            throw new DryadException($"{_url.Name} serves https with the head's certificate, so --listen must be an https:// address too.");
        }

        var options = new BrowserOptions(
            Addresses.ToListenOn(url, allowsPlainText),
            tls ? certificate : null,
            token,
            [url.Host, Dns.GetHostName(), .. parsed.GetValue(_hosts) ?? []]
        );
        BrowserServer server = await BrowserServer.StartAsync(options, feed, _url.Name, logs);
        Console.WriteLine($"Job browser on {url.Scheme}://{url.Host}:{server.Port}");
        return server;
    }
}
