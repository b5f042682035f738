using DryadNet.Jobs;
using DryadNet.Protocol;
using Grpc.Core;

namespace DryadNet.Cluster;

/// <summary>One membership of a worker, as the head holds it. <see cref="ClusterPool"/>'s lock guards what it has been told.</summary>
internal sealed class WorkerLink(WorkerId id, WorkerArrived arrival, ClusterToken token) : IDisposable
{
    private readonly CancellationTokenSource _gone = new();

    public WorkerId Id => id;

    public WorkerArrived Arrival => arrival;

    public Outbox<WorkerOrder> Orders { get; } = new();

    /// <summary>For the results and uploads that the head relays.</summary>
    public Connection Connection { get; } = new(ServerAddress.OfWorker(arrival.Peer, token));

    /// <summary>Fires when the membership ends.</summary>
    public CancellationToken Gone => _gone.Token;

    public HashSet<WorkerId> KnownPeers { get; } = [];

    public HashSet<int> KnownJobs { get; } = [];

    public bool IsDraining { get; set; }

    public bool IsDismissed { get; set; }

    public AsyncServerStreamingCall<ChannelFrame> Read(PieceName[] pieces, CancellationToken cancellationToken) =>
        Connection.Read(WorkerMethods.Read, new ReadRequest(arrival.Peer.Membership, pieces), cancellationToken);

    public void Dispose()
    {
        _gone.Cancel();
        Connection.Dispose();
    }
}
