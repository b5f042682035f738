using DryadNet.Execution;
using DryadNet.Jobs;
using DryadNet.Protocol;
using DryadNet.Vertex;

namespace DryadNet.Remote;

/// <summary>An attempt's input. What lies on its own worker is read in place, and the rest from the workers that hold it.</summary>
internal sealed class HostInput(InputSpec spec, int firstPartition, InputSources sources, ChannelReader reader, HostChannels channels)
    : ChannelInput(spec, firstPartition)
{
    private readonly OutputLocation[] _outputs = spec.Outputs;
    private (ShareReader Share, int Output)[]? _remote;

    protected override RowSegment? Open(int output, int partition)
    {
        _remote ??= AskPeers();
        return PlaceOf(output) is { } place
            ? StoredSegment.UnlessEmpty(reader, _outputs[output], channels.Memory, place, partition)
            : _remote[output].Share.Open(_remote[output].Output, partition);
    }

    protected override IEnumerable<RowSegment>? OpenPipe(int output) =>
        Array.Find(sources.Pipes, pipe => pipe.Indexes[0] == output) is not { } share ? null
        : ShareReader.OpenPipe(reader, share) is { } rows ? [rows]
        : [];

    private StoredChannel? PlaceOf(int output) => channels.ReadsInPlace ? sources.Places[output] : null;

    /// <summary>Asks all workers at the first read, so that their replies overlap.</summary>
    private (ShareReader, int)[] AskPeers()
    {
        var remote = new (ShareReader, int)[_outputs.Length];
        foreach (PeerShare share in sources.Shares.Where(share => PlaceOf(share.Indexes[0]) is null))
        {
            var peer = new ShareReader(reader, share);
            for (int output = 0; output < share.Indexes.Length; output++)
            {
                remote[share.Indexes[output]] = (peer, output);
            }
        }

        return remote;
    }
}
