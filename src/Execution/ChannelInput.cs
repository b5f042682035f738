using DryadNet.Jobs;
using DryadNet.Vertex;

namespace DryadNet.Execution;

/// <summary>
/// An attempt's input as its <see cref="InputSpec"/> lays it out. A subclass says how one partition of an output is read.
/// </summary>
/// <param name="spec">Where the input lies.</param>
/// <param name="firstPartition">The attempt's first partition: partitions are asked for by their index in the stage.</param>
internal abstract class ChannelInput(InputSpec spec, int firstPartition) : IVertexInput
{
    private int[]? _runEnds;

    public bool IsWhole => spec.IsWhole;

    public long Rows => spec.Pipes.Length == 0 ? spec.Rows : throw new InvalidOperationException("The rows of a pipe are not counted yet.");

    public long RowsForProgress => spec.RowsForProgress();

    public long TotalRows => spec.TotalRows;

    public (Failure Failure, int Partition, bool IsLast)? Ending =>
        spec.Ending is null ? null : (spec.Ending, spec.EndingPartition, spec.IsLast);

    public long RowsBefore(int partition) => spec.RowsBefore![partition - firstPartition];

    public IEnumerable<RowSegment> Segments(int partition)
    {
        if (spec.IsWhole)
        {
            return Read(spec.Runs);
        }

        int[] ends = _runEnds ??= RunEnds(spec.Runs);
        int offset = partition - firstPartition;
        int index = Array.BinarySearch(ends, offset);
        index = index >= 0 ? index + 1 : ~index;
        ChannelRun run = spec.Runs[index];
        return Read([run with { FirstPartition = run.FirstPartition + run.PartitionCount - (ends[index] - offset), PartitionCount = 1 }]);
    }

    /// <summary>One partition of the output at this index of <see cref="InputSpec.Outputs"/>, or null if it is known to be empty.</summary>
    protected abstract RowSegment? Open(int output, int partition);

    /// <summary>All rows of the output at this index as they are written, if it is read through a pipe.</summary>
    protected virtual IEnumerable<RowSegment>? OpenPipe(int output) => null;

    private static int[] RunEnds(ChannelRun[] runs)
    {
        int[] ends = new int[runs.Length];
        for (int i = 0, end = 0; i < runs.Length; i++)
        {
            ends[i] = end += runs[i].PartitionCount;
        }

        return ends;
    }

    private IEnumerable<RowSegment> Read(ChannelRun[] runs)
    {
        foreach (ChannelRun run in runs)
        {
            if (spec.IsWhole && run.OutputCount == 1 && OpenPipe(run.FirstOutput) is { } piped)
            {
                foreach (RowSegment segment in piped)
                {
                    yield return segment;
                }

                continue;
            }

            for (int partition = run.FirstPartition; partition < run.FirstPartition + run.PartitionCount; partition++)
            {
                for (int output = run.FirstOutput; output < run.FirstOutput + run.OutputCount; output++)
                {
                    if (Open(output, partition) is { } segment)
                    {
                        yield return segment;
                    }
                }
            }
        }
    }
}
