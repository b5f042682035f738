using System.Diagnostics.CodeAnalysis;
using DryadNet.Jobs;
using DryadNet.Protocol;

namespace DryadNet.Cluster;

/// <summary>
/// Copies partitions of other workers into this worker's memory, a few copies at a time: second copies of tables, the outputs of a
/// draining worker, and broadcasts. It reads them as a vertex host would. Thread-safe.
/// </summary>
[SuppressMessage("Usage", "CA2213", Justification = "Its semaphore never makes a wait handle, and copies may still release it.")]
internal sealed class OutputCopier : IDisposable
{
    private const int CopiesAtOnce = 4;
    private static readonly TimeSpan SweepInterval = TimeSpan.FromSeconds(1);

    private readonly SemaphoreSlim _copies = new(CopiesAtOnce);
    private readonly WorkerOutputs _outputs;
    private readonly Peers _peers;
    private readonly PeerLinks _links = new();
    private readonly long _streamBytes;
    private readonly Timer _sweeping;

    /// <param name="outputs">Where copies go.</param>
    /// <param name="peers">Where they come from.</param>
    /// <param name="streamBytes">The memory for the streams of all copies together.</param>
    public OutputCopier(WorkerOutputs outputs, Peers peers, long streamBytes)
    {
        (_outputs, _peers, _streamBytes) = (outputs, peers, streamBytes / CopiesAtOnce);
        _sweeping = new Timer(_ => _links.Sweep(), null, SweepInterval, SweepInterval);
    }

    /// <summary>Whether the peer's outputs can be read in place, so that a copy would save nothing.</summary>
    public bool CanMap(Peer peer) => _links.Map(peer) is not null;

    /// <summary>Makes a whole output of another worker one of this worker's.</summary>
    public async Task CopyAsync(OutputLocation from, int partitionCount, CancellationToken cancellationToken)
    {
        var whole = new InputSpec([from], [new ChannelRun(0, 1, 0, partitionCount)], IsWhole: true, 0, 0);
        _outputs.Add(from.Output, await CopyAsync(_peers.ShareOf(whole, [0]), cancellationToken));
    }

    /// <summary>Stores the share's segments as consecutive partitions. The caller frees their space.</summary>
    /// <exception cref="ChannelLostException">An output is missing, damaged or out of reach.</exception>
    public async Task<StoredChannel> CopyAsync(PeerShare share, CancellationToken cancellationToken)
    {
        await _copies.WaitAsync(cancellationToken);
        ChannelSpace space = _outputs.NewSpace(share.Ticket.Outputs[0]);
        try
        {
            return await Task.Factory.StartNew(Copy, cancellationToken, TaskCreationOptions.LongRunning, TaskScheduler.Default);
        }
        catch
        {
            _outputs.Free(space);
            throw;
        }
        finally
        {
            _copies.Release();
        }

        StoredChannel Copy()
        {
            using var reader = new ChannelReader(_links, _streamBytes, streams: 1, cancellationToken) { Patience = _peers.Patience };
            using var writer = new ChannelWriter(_outputs.Memory, space);
            if (share.Runs.Length > 0)
            {
                new ShareReader(reader, share).CopyTo(writer, cancellationToken);
            }

            return writer.Finish();
        }
    }

    public void Dispose()
    {
        _sweeping.Dispose();
        _links.Dispose();
    }
}
