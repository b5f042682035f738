using System.Diagnostics;
using System.Diagnostics.Metrics;
using System.Net;
using System.Net.Sockets;
using DryadNet.Protocol;
using Grpc.Core;
using Microsoft.Extensions.Logging;

namespace DryadNet.Cluster;

/// <summary>A worker: it joins the head, again whenever it loses it, and serves what it holds to its peers.</summary>
internal sealed class WorkerDaemon(WorkerOptions options, ILoggerFactory logs)
{
    private static readonly TimeSpan RetryInterval = TimeSpan.FromMilliseconds(250);

    private readonly ILogger _log = logs.CreateLogger("DryadNet.Worker");
    private volatile Membership? _membership;
    private long _started;
    private bool _hasJoined;

    public bool IsJoined => _membership is { IsJoined: true };

    /// <summary>Runs until it has handed over after <paramref name="drain"/>, or until <paramref name="quit"/>.</summary>
    /// <exception cref="DryadException">It cannot start, or the head refuses it.</exception>
    public async Task RunAsync(CancellationToken drain, CancellationToken quit)
    {
        using Meter meter = WorkerMetrics.Create(options, () => _membership);
        using LockedFolder scratch = LockedFolder.CreateTemporary(Path.GetFullPath(options.ScratchDirectory), "dryadnet-worker-");
        var blobs = new BlobStore(Path.Combine(scratch.Path, "blobs"));
        using var guard = new MemoryGuard(options, () => _membership?.Outputs);
        await using var programs = new ProgramRunner(options, scratch.Path, blobs, guard, () => IsJoined, _log, drain, quit);
        using var leaving = CancellationTokenSource.CreateLinkedTokenSource(drain, quit);
        if (await AddressTowardsHeadAsync(leaving.Token) is not { } own)
        {
            return;
        }

        IPEndPoint endpoint = options.Endpoint ?? new IPEndPoint(own, 0);
        ServerCertificate? certificate = options.Head.UsesTls ? ServerCertificate.Generate() : null;
        Func<Guid, WorkerOutputs?> outputsOf = id => _membership is { } current && current.Id == id ? current.Outputs : null;
        await using WebServer server = await RpcServer.StartAsync(
            endpoint,
            certificate,
            options.Head.Token,
            new ChannelServer(outputsOf).Map,
            logs,
            new SegmentServer(outputsOf, options.Head.Token, certificate?.Context).Intercept
        );

        bool isWildcard = endpoint.Address.Equals(IPAddress.Any) || endpoint.Address.Equals(IPAddress.IPv6Any);
        var listening = new IPEndPoint(isWildcard ? own : endpoint.Address, server.Port);
        options = options with
        {
            OwnUrl = $"{options.Head.Url.Scheme}://{listening}",
            IsNetworkSlow = NetworkSpeed.IsSlow(listening.Address),
        };
        string host = options.Advertise ?? listening.Address.ToString();
        int port = options.AdvertisePort ?? server.Port;
        string url = new UriBuilder(options.Head.Url.Scheme, host, port).Uri.GetLeftPart(UriPartial.Authority);
        var self = new Peer(url, certificate is null ? null : ServerTrust.Fingerprint(certificate.Own), Guid.Empty);

        _started = Stopwatch.GetTimestamp();
        while (!leaving.IsCancellationRequested)
        {
            await using var membership = new Membership(
                options,
                Arrival(self with { Membership = Guid.NewGuid() }),
                scratch.Path,
                blobs,
                guard,
                logs
            );
            _membership = membership;
            await KeepAsync(membership, url, drain, quit);
            _membership = null;
        }
    }

    /// <summary>Serves one head after another, until the membership cannot go on or the worker is told to stop.</summary>
    private async Task KeepAsync(Membership membership, string url, CancellationToken drain, CancellationToken quit)
    {
        using var leaving = CancellationTokenSource.CreateLinkedTokenSource(drain, quit);
        string? complaint = null;
        while (!leaving.IsCancellationRequested)
        {
            if (membership.IsOverdue)
            {
                _log.MembershipEnded("The head is lost.");
                return;
            }

            using var head = new Connection(options.Head);
            try
            {
                await membership.JoinAsync(head, leaving.Token);
                (_hasJoined, complaint) = (true, null);
                _log.Joined(options.Head.Url, options.Name, url);
                await membership.ServeAsync(drain, quit);
            }
            catch (RpcException) when (leaving.IsCancellationRequested || membership.IsOverdue)
            {
                // It stopped waiting for the head's answer.
            }
            catch (RpcException exception) when (exception.StatusCode == StatusCode.NotFound)
            {
                _log.MembershipEnded(exception.Status.Detail);
                return;
            }
            catch (RpcException exception)
            {
                DryadException error = head.Explain(exception);
                bool isFinal = _hasJoined
                    ? Connection.IsRefusal(exception) && !Connection.IsUntrusted(exception)
                    : Connection.IsRefusal(exception) || Stopwatch.GetElapsedTime(_started) >= options.JoinTime;
                if (isFinal)
                {
                    throw error;
                }

                if (complaint != error.Message)
                {
                    _log.HeadUnreachable(complaint = error.Message);
                }

                await Task.Delay(RetryInterval, leaving.Token).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
            }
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

    /// <summary>Waits as for the head itself, whose name may be registered only when it starts. Null if told to stop first.</summary>
    private async Task<IPAddress?> AddressTowardsHeadAsync(CancellationToken leaving)
    {
        long started = Stopwatch.GetTimestamp();
        for (bool isFirst = true; !leaving.IsCancellationRequested; isFirst = false)
        {
            try
            {
                return await Routes.OwnAddressTowardsAsync(options.Head.Url.DnsSafeHost);
            }
            catch (Exception exception) when (exception is SocketException or ArgumentException)
            {
                string reason = $"Cannot reach {options.Head}: {exception.Message.TrimEnd('.')}. Check the address given to --head.";
                if (exception is ArgumentException || Stopwatch.GetElapsedTime(started) >= options.JoinTime)
                {
                    throw new DryadException(reason, exception);
                }

                if (isFirst)
                {
                    _log.HeadUnreachable(reason);
                }
            }

            await Task.Delay(RetryInterval, leaving).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
        }

        return null;
    }
}
