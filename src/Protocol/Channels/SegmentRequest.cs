using System.Runtime.InteropServices;
using DryadNet.Jobs;
using Grpc.Core;

namespace DryadNet.Protocol;

/// <summary>
/// Asks one worker for its share of an input, in the order in which an attempt reads it. A segment is one partition of one output or,
/// from a pipe, all that an attempt writes.
/// </summary>
/// <remarks>
/// The reply is chunks, each led by a little-endian 32-bit number. If that is positive, so many bytes of the segment follow. Zero ends
/// the segment. If it is negative, so many bytes of UTF-8 say why the segment cannot be had, and nothing comes after them. A frame
/// holds whole chunks, and one with none only shows that the sender is alive.
/// </remarks>
/// <param name="Worker">Outputs that lie elsewhere are left out.</param>
/// <param name="Outputs">As in an <see cref="InputSpec"/>.</param>
/// <param name="Runs">Which of their partitions are read.</param>
/// <param name="IsPipe">Whether the outputs may still be being written.</param>
internal sealed record SegmentRequest(WorkerId Worker, OutputLocation[] Outputs, ChannelRun[] Runs, bool IsPipe = false)
{
    /// <summary>Set by the daemon that passes the request on.</summary>
    public Guid Membership { get; init; }

    public static SegmentRequest One(OutputLocation output, int partition, bool isPipe) =>
        new(output.Worker, [output], [new ChannelRun(0, 1, partition, 1)], isPipe);

    public IEnumerable<(int Output, int Partition)> InOrder()
    {
        foreach (ChannelRun run in Runs)
        {
            for (int partition = run.FirstPartition; partition < run.FirstPartition + run.PartitionCount; partition++)
            {
                for (int output = run.FirstOutput; output < run.FirstOutput + run.OutputCount; output++)
                {
                    if (Outputs[output].Worker == Worker)
                    {
                        yield return (output, partition);
                    }
                }
            }
        }
    }
}
