using System.Net.Sockets;
using DryadNet.Protocol;
using Microsoft.Extensions.Logging;

namespace DryadNet.Cluster;

/// <summary>Finds a wrong address when a worker joins, where it would otherwise show as outputs that are lost again and again.</summary>
internal static partial class Reachability
{
    private static readonly TimeSpan ConnectTime = TimeSpan.FromSeconds(5);

    /// <exception cref="Grpc.Core.RpcException">The head cannot connect to the worker, which may try again.</exception>
    public static async Task CheckAsync(WorkerArrived arrival, WorkerSummary[] members, ILogger log, CancellationToken call)
    {
        var url = new Uri(arrival.Peer.Url);
        using var timeout = CancellationTokenSource.CreateLinkedTokenSource(call);
        timeout.CancelAfter(ConnectTime);
        try
        {
            using var socket = new Socket(SocketType.Stream, ProtocolType.Tcp);
            await socket.ConnectAsync(url.DnsSafeHost, url.Port, timeout.Token);
        }
        catch (Exception exception) when (exception is SocketException or OperationCanceledException && !call.IsCancellationRequested)
        {
            string reason = exception is SocketException ? exception.Message.TrimEnd('.') : "it did not answer in time";
            throw Calls.Aborted(
                $"The head cannot reach this worker at {arrival.Peer.Url}: {reason}. "
                    + "Give --listen and --advertise an address that the head and the other workers can reach, and open its port."
            );
        }

        if (Array.Find(members, member => new Uri(member.Url).IsLoopback != url.IsLoopback) is { } other)
        {
            (string local, string remote) = url.IsLoopback ? (arrival.Name, other.Name) : (other.Name, arrival.Name);
            log.ServesOnLoopback(local, remote);
        }
    }

    [LoggerMessage(
        LogLevel.Warning,
        "Worker {Local} serves on loopback, where {Remote} cannot reach it from another machine. "
            + "Start it with --listen 0.0.0.0:PORT and --advertise with its address on the network."
    )]
    private static partial void ServesOnLoopback(this ILogger logger, string local, string remote);
}
