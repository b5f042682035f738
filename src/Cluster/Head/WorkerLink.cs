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

    /// <summary>Notes what a returning worker already knows, and has it forget what ended while it was away.</summary>
    public void Reconcile(WorkerHoldings held, Func<int, bool> isJob, Func<Guid, bool> isContext, Func<WorkerId, bool> isPeer)
    {
        KnownJobs.UnionWith(held.Jobs.Where(isJob));
        KnownPeers.UnionWith(held.Peers.Where(isPeer));
        WorkerOrder[] orders =
        [
            .. held.Jobs.Except(KnownJobs).Select(job => new ForgetJob(job)),
            .. held.Contexts.Where(context => !isContext(context)).Select(context => new ForgetContext(context)),
            .. held.Peers.Except(KnownPeers).Select(peer => new ForgetPeer(peer)),
        ];
        Array.ForEach(orders, Orders.Send);
    }

    public void Dispose()
    {
        _gone.Cancel();
        Connection.Dispose();
    }
}
