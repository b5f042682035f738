using DryadNet.Jobs;
using DryadNet.Protocol;

namespace DryadNet.Cluster;

/// <summary>
/// Tells a vertex host where an attempt's inputs lie: the places of this worker's outputs, and a ticket for each worker that holds
/// some. The host reads them itself. Only a broadcast is copied here first, so that it crosses the network once for all attempts.
/// </summary>
internal sealed class InputLocator(WorkerId self, WorkerOutputs outputs, Peers peers, OutputCopier copier)
{
    public TimeSpan Patience => peers.Patience;

    /// <exception cref="ChannelLostException">An input is missing, damaged or out of reach.</exception>
    public async Task<InputSources> LocateAsync(InputSpec input, WorkerJob job, CancellationToken cancellationToken)
    {
        (int First, int End)?[] ranges = SegmentRequest.RangesOf(input.Runs, input.Outputs.Length);
        PeerShare[] shares =
        [
            .. Enumerable
                .Range(0, ranges.Length)
                .Where(index => ranges[index] is not null && !input.Pipes.Contains(index))
                .GroupBy(index => input.Outputs[index].Worker, (_, indexes) => peers.ShareOf(input, [.. indexes])),
        ];
        var places = new StoredChannel?[ranges.Length];
        foreach (int index in Array.Find(shares, share => share.Worker == self)?.Indexes ?? [])
        {
            (OutputLocation location, (int first, int end)) = (input.Outputs[index], ranges[index]!.Value);
            places[index] =
                outputs.Find(location.Output)?.Slice(first, end - first)
                ?? throw new ChannelLostException(location, $"Output {location.Output} is no longer on its worker.");
        }

        if (input.IsBroadcast)
        {
            // In a random order, so that the workers do not all begin at the same peer.
            IEnumerable<PeerShare> remote = shares.Where(share => share.Worker != self && !copier.CanMap(share.Peer)).Shuffle();
            await Task.WhenAll(remote.Select(share => BringAsync(share, ranges, job, places))).WaitAsync(cancellationToken);
        }

        return new InputSources(places, shares, Array.ConvertAll(input.Pipes, index => peers.ShareOf(input, [index])));
    }

    /// <summary>Copies a share of a broadcast unless the job has it here already, and notes where each of its outputs now lies.</summary>
    private async Task BringAsync(PeerShare share, (int First, int End)?[] ranges, WorkerJob job, StoredChannel?[] places)
    {
        ChannelRun[] runs =
        [
            .. share
                .Indexes.Select(index => ranges[index]!.Value)
                .Select((range, output) => new ChannelRun(output, 1, range.First, range.End - range.First)),
        ];
        StoredChannel copy = await job.ShareAsync(
            $"{share.Worker} {string.Join(' ', share.Ticket.Outputs.Zip(runs))}",
            forgotten => copier.CopyAsync(share with { Runs = runs }, forgotten),
            copied => outputs.Free(copied.Space)
        );
        int next = 0;
        foreach ((int index, ChannelRun run) in share.Indexes.Zip(runs))
        {
            places[index] = copy.Slice(next, run.PartitionCount)! with { FirstPartition = run.FirstPartition };
            next += run.PartitionCount;
        }
    }
}
