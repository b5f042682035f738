using DryadNet.Jobs;

namespace DryadNet.Protocol;

/// <summary>
/// Permission to read some outputs of one worker. A daemon signs it with the cluster's token for one input of one attempt, so that the
/// vertex host, which runs the user's code and has no token, can read that input and nothing else.
/// </summary>
internal sealed record ChannelTicket(Guid Membership, OutputId[] Outputs, byte[] Signature);

/// <summary>What a <see cref="SegmentRequest"/> asks for.</summary>
internal enum SegmentReply
{
    /// <summary>The bytes of finished outputs.</summary>
    Bytes,

    /// <summary>All bytes of one output as a single segment, while its attempt writes them.</summary>
    Pipe,

    /// <summary>One message with a <see cref="StoredChannel"/> or null for each output, for a reader that maps the worker's memory.</summary>
    Places,
}

/// <summary>Asks one worker for its share of an input, in the order in which an attempt reads it. A segment is one partition of one output.</summary>
/// <remarks>
/// Bytes come as chunks, each led by a little-endian 32-bit number. If that is positive, so many bytes of the segment follow. The
/// other values are the constants below. After the last segment the connection can take another request.
/// </remarks>
/// <param name="Ticket">The outputs.</param>
/// <param name="Runs">Which of their partitions are read. The runs count the ticket's outputs.</param>
/// <param name="Reply">What to send.</param>
internal sealed record SegmentRequest(ChannelTicket Ticket, ChannelRun[] Runs, SegmentReply Reply)
{
    public const int EndOfSegment = 0;

    /// <summary>A pipe has no new bytes, but its worker is alive.</summary>
    public const int SignOfLife = -1;

    /// <summary>A <see cref="SegmentRefusal"/> follows, and then the worker hangs up.</summary>
    public const int Refusal = -2;

    /// <summary>Bytes to leave out at the start of each segment.</summary>
    public long Skip { get; init; }

    /// <summary>The most bytes to send of each segment.</summary>
    public long Limit { get; init; } = long.MaxValue;

    /// <summary>What the buffers of the connection may take at both ends together.</summary>
    public int WindowBytes { get; init; }

    /// <summary>For each output, the one range that covers all of its partitions in the runs, or null if none is read.</summary>
    public static (int First, int End)?[] RangesOf(ChannelRun[] runs, int outputs)
    {
        var ranges = new (int First, int End)?[outputs];
        foreach (ChannelRun run in runs.Where(run => run.PartitionCount > 0))
        {
            (int first, int end) = (run.FirstPartition, run.FirstPartition + run.PartitionCount);
            foreach (ref (int First, int End)? range in ranges.AsSpan(run.FirstOutput, run.OutputCount))
            {
                range = (Math.Min(range?.First ?? first, first), Math.Max(range?.End ?? end, end));
            }
        }

        return ranges;
    }

    public IEnumerable<(int Output, int Partition)> InOrder()
    {
        foreach (ChannelRun run in Runs)
        {
            for (int partition = run.FirstPartition; partition < run.FirstPartition + run.PartitionCount; partition++)
            {
                for (int output = run.FirstOutput; output < run.FirstOutput + run.OutputCount; output++)
                {
                    yield return (output, partition);
                }
            }
        }
    }
}

/// <summary>Why the output at this index of the ticket cannot be had, as a clause.</summary>
internal sealed record SegmentRefusal(int Output, string Reason);
