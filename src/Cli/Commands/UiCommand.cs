using System.CommandLine;
using System.Net;
using DryadNet.Cluster;
using DryadNet.Monitoring;
using DryadNet.Protocol;
using Grpc.Core;
using Microsoft.Extensions.Logging;

namespace DryadNet.Cli;

/// <summary><c>dryad ui</c>.</summary>
internal static class UiCommand
{
    public static Command Create()
    {
        Option<int?> port = CommonOptions.Count("--port", IPEndPoint.MaxPort, "The port on 127.0.0.1. Default: a free one.");
        var command = new Command("ui", "Serve the job browser on this machine, for a head's jobs or else for your local ones.") { port };
        var head = new HeadAccess(command);
        command.SetAction(
            async (parsed, _) =>
            {
                using var signals = new StopSignals();
                JobFeed feed = head.IsNamed(parsed) ? OfHead(head, parsed) : JobFeed.Of("Local jobs", LogAccess.LocalFolder());

                // A wrong address or token ends the command here, instead of failing every page.
                await feed.Jobs();

                // A token of its own, so that the web browser never holds one that can run code.
                var token = ClusterToken.Generate();
                var options = new BrowserOptions(new IPEndPoint(IPAddress.Loopback, parsed.GetValue(port) ?? 0), null, token, []);
                using ILoggerFactory logs = CommonOptions.CreateLoggers(LogLevel.Warning);
                await using BrowserServer server = await BrowserServer.StartAsync(options, feed, port.Name, logs);
                using var folder = LockedFolder.CreateTemporary(Path.GetTempPath(), "dryadnet-ui-");
                Announce($"http://127.0.0.1:{server.Port}", token, folder.Path);
                await StopSignals.WaitAsync(signals.Stop);
                return ExitCodes.Success;
            }
        );
        return command;
    }

    private static JobFeed OfHead(HeadAccess head, ParseResult parsed)
    {
        ServerAddress address = head.Address(parsed);
        bool hasAnswered = false;
        return new(
            $"Cluster at {address.Url.Authority}",
            () => AskAsync(() => head.CallAsync(parsed, HeadMethods.ListLogs, Empty.Value)),
            id => AskAsync(() => head.FindLogAsync(parsed, id)),
            () => AskAsync(() => head.CallAsync(parsed, HeadMethods.ListWorkers, Empty.Value))
        )
        {
            HeadAddress = _ => address.Origin,
        };

        // Once the head has answered, its address is known to be right, and advice to check that would mislead.
        async Task<T> AskAsync<T>(Func<Task<T>> call)
        {
            try
            {
                T answer = await call();
                hasAnswered = true;
                return answer;
            }
            catch (DryadException exception)
                when (hasAnswered && exception.InnerException is RpcException { StatusCode: StatusCode.Unavailable })
            {
                throw new DryadException(
                    $"The cluster has stopped: {address} no longer answers. This page goes on when it is back.",
                    exception
                );
            }
        }
    }

    /// <summary>The token goes to private files, since output ends up in logs and addresses in histories.</summary>
    private static void Announce(string url, ClusterToken token, string folder)
    {
        (string opener, string tokenFile) = (Path.Combine(folder, "open.html"), Path.Combine(folder, "token"));
        PrivateFiles.Write(opener, SignInPage.Opener(url, token.Secret).ToString());
        PrivateFiles.Write(tokenFile, token.Secret);
        Console.WriteLine($"Job browser on {url}");
        Console.WriteLine($"To sign in, open {new Uri(opener).AbsoluteUri}");
        Console.WriteLine($"or paste the token from {tokenFile}");
    }
}
