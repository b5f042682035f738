using System.Collections.Concurrent;
using DryadNet.Jobs;
using DryadNet.Protocol;

namespace DryadNet.Cluster;

/// <summary>The workers that this one may read from, itself among them. Thread-safe.</summary>
/// <param name="token">The cluster's secret.</param>
/// <param name="patience">How long a peer may stay silent.</param>
internal sealed class Peers(ClusterToken token, TimeSpan patience)
{
    private readonly ConcurrentDictionary<WorkerId, Peer> _peers = new();

    public TimeSpan Patience => patience;

    public void Add(WorkerId worker, Peer peer) => _peers[worker] = peer;

    public void Remove(WorkerId worker) => _peers.TryRemove(worker, out _);

    /// <summary>What it takes to read these outputs of an input, which all lie on one worker.</summary>
    /// <param name="input">The input.</param>
    /// <param name="indexes">Some indexes of its outputs, in ascending order.</param>
    /// <exception cref="ChannelLostException">That worker is lost.</exception>
    public PeerShare ShareOf(InputSpec input, int[] indexes)
    {
        OutputLocation first = input.Outputs[indexes[0]];
        Peer peer =
            _peers.GetValueOrDefault(first.Worker)
            ?? throw new ChannelLostException(first, $"Output {first.Output} could not be fetched: its worker is lost.");
        ChannelRun[] runs =
        [
            .. from run in input.Runs
            let start = CountBelow(run.FirstOutput)
            let count = CountBelow(run.FirstOutput + run.OutputCount) - start
            where count > 0 && run.PartitionCount > 0
            select run with
            {
                FirstOutput = start,
                OutputCount = count,
            },
        ];
        OutputId[] outputs = Array.ConvertAll(indexes, index => input.Outputs[index].Output);
        return new PeerShare(first.Worker, peer, Tickets.Sign(peer.Membership, outputs, token), indexes, runs);

        int CountBelow(int index) => Array.BinarySearch(indexes, index) is var at && at < 0 ? ~at : at;
    }
}
