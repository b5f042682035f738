using System.Diagnostics;
using System.Diagnostics.Metrics;
using System.Net;
using System.Net.Security;
using System.Net.Sockets;
using DryadNet.Protocol;
using Grpc.Core;
using Microsoft.Extensions.Logging;

namespace DryadNet.Cluster;

/// <summary>A worker: it joins the head, again whenever it loses it, and serves what it holds to its peers.</summary>
internal sealed class WorkerDaemon(WorkerOptions options, ILoggerFactory logs)
{
    private static readonly TimeSpan RetryInterval = TimeSpan.FromMilliseconds(500);

    private readonly ILogger _log = logs.CreateLogger("DryadNet.Worker");
    private volatile Membership? _membership;

    public bool IsJoined => _membership is { IsJoined: true };

    /// <summary>Runs until it has handed over after <paramref name="drain"/>, or until <paramref name="quit"/>.</summary>
    /// <exception cref="DryadException">It cannot start, or the head refuses it.</exception>
    public async Task RunAsync(CancellationToken drain, CancellationToken quit)
    {
        using Meter meter = WorkerMetrics.Create(options, () => _membership);
        using LockedFolder scratch = LockedFolder.CreateTemporary(Path.GetFullPath(options.ScratchDirectory), "dryadnet-worker-");
        var blobs = new BlobStore(Path.Combine(scratch.Path, "blobs"));
        IPEndPoint endpoint = options.Endpoint ?? new IPEndPoint(await AddressTowardsHeadAsync(), 0);
        SslStreamCertificateContext? certificate = options.Head.UsesTls ? Certificates.Generate() : null;
        var channels = new ChannelServer(id => _membership is { } current && current.Id == id ? current.Outputs : null);
        await using RpcServer server = await RpcServer.StartAsync(endpoint, certificate, options.Head.Token, channels.Map, logs);

        bool isWildcard = endpoint.Address.Equals(IPAddress.Any) || endpoint.Address.Equals(IPAddress.IPv6Any);
        string host = options.Advertise ?? (isWildcard ? await AddressTowardsHeadAsync() : endpoint.Address).ToString();
        string url = new UriBuilder(options.Head.Url.Scheme, host, server.Port).Uri.GetLeftPart(UriPartial.Authority);
        var self = new Peer(url, certificate is null ? null : ServerTrust.Fingerprint(certificate.TargetCertificate), Guid.Empty);

        using var leaving = CancellationTokenSource.CreateLinkedTokenSource(drain, quit);
        long started = Stopwatch.GetTimestamp();
        bool hasJoined = false;
        string? complaint = null;
        while (!leaving.IsCancellationRequested)
        {
            using var head = new Connection(options.Head);
            try
            {
                await using var membership = new Membership(
                    options,
                    Arrival(self with { Membership = Guid.NewGuid() }),
                    head,
                    scratch.Path,
                    blobs,
                    logs
                );
                _membership = membership;
                await membership.JoinAsync(leaving.Token);
                (hasJoined, complaint) = (true, null);
                _log.Joined(options.Head.Url, options.Name, url);
                await membership.ServeAsync(drain, quit);
                if (!leaving.IsCancellationRequested)
                {
                    _log.HeadLost();
                }
            }
            catch (RpcException exception) when (!leaving.IsCancellationRequested)
            {
                DryadException error = head.Explain(exception);
                if (Connection.IsRefusal(exception) || (!hasJoined && Stopwatch.GetElapsedTime(started) >= options.JoinTime))
                {
                    throw error;
                }

                if (complaint != error.Message)
                {
                    _log.HeadUnreachable(complaint = error.Message);
                }

                await Task.Delay(RetryInterval, leaving.Token).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
            }
            catch (RpcException)
            {
                // It was told to stop while it was joining.
            }

            _membership = null;
        }
    }

    private WorkerArrived Arrival(Peer self) =>
        new(
            options.Name,
            options.Rack,
            options.Slots,
            options.MemoryBytes,
            Environment.MachineName,
            Environment.ProcessId,
            Platforms.Current,
            self
        );

    private async Task<IPAddress> AddressTowardsHeadAsync()
    {
        Uri head = options.Head.Url;
        try
        {
            // Connecting a datagram socket sends nothing; it only has the system choose a route.
            IPAddress address = (await Dns.GetHostAddressesAsync(head.DnsSafeHost)).OrderBy(found => found.AddressFamily).First();
            using var probe = new Socket(address.AddressFamily, SocketType.Dgram, ProtocolType.Udp);
            await probe.ConnectAsync(address, head.Port);
            return ((IPEndPoint)probe.LocalEndPoint!).Address;
        }
        catch (Exception exception) when (exception is SocketException or ArgumentException)
        {
            throw new DryadException(
                $"Cannot reach {options.Head}: {exception.Message.TrimEnd('.')}. Check the address given to --head.",
                exception
            );
        }
    }
}
