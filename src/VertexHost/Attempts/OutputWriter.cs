using System.IO.Hashing;
using DryadNet.Protocol;
using DryadNet.Vertex;

namespace DryadNet.Remote;

/// <summary>Encodes an attempt's output as blocks: all at once when the attempt has ended or, as a pipe, while it runs.</summary>
/// <param name="channel">Where the blocks go.</param>
/// <param name="partitions">How many the attempt computes.</param>
/// <param name="compression">For the blocks.</param>
/// <param name="grew">Tells the daemon of a pipe's new bytes, so that it can send them on.</param>
internal sealed class OutputWriter(ChannelWriter channel, int partitions, ChannelCompression compression, Action<StoredChannel> grew)
    : RowPipe(partitions)
{
    private readonly XxHash3 _fingerprint = new();
    private int _partition;

    /// <summary>Writes what did not come through the pipe, and ends the output.</summary>
    public (StoredChannel Channel, ulong Fingerprint) Complete(VertexOutput output, CancellationToken cancellation)
    {
        for (int partition = 0; partition < output.Partitions.Count; partition++)
        {
            cancellation.ThrowIfCancellationRequested();
            Append(partition, output.Partitions[partition]);
        }

        MoveTo(Math.Max(output.Sizes.Length, output.Partitions.Count));
        return (channel.Finish(), _fingerprint.GetCurrentHashAsUInt64());
    }

    protected override void Take(int partition, VertexOutput chunk)
    {
        using (chunk)
        {
            Append(partition, chunk.Partitions[0]);
            grew(channel.Publish());
        }
    }

    private void Append(int partition, RowStore? rows)
    {
        MoveTo(partition);
        if (rows is { Rows: > 0 })
        {
            _fingerprint.Append(BitConverter.GetBytes(partition));
            _fingerprint.Append(BitConverter.GetBytes(rows.WriteBlocks(channel, compression)));
        }
    }

    private void MoveTo(int partition)
    {
        for (; _partition < partition; _partition++)
        {
            channel.EndPartition();
        }
    }
}
