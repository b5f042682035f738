namespace DryadNet.Jobs;

/// <summary>
/// Where one input of an attempt lies. Taken one after another, the runs give the attempt's partitions or, for a whole input, all
/// the partitions there are.
/// </summary>
/// <param name="Outputs">The producers' outputs. Attempts that read the same ones share the array, so it must not be changed.</param>
/// <param name="Runs">Which of their partitions are read.</param>
/// <param name="IsWhole">Whether each partition of the attempt reads all of the runs.</param>
/// <param name="Rows">The rows in the runs.</param>
/// <param name="Bytes">Their size.</param>
internal sealed record InputSpec(OutputLocation[] Outputs, ChannelRun[] Runs, bool IsWhole, long Rows, long Bytes)
{
    /// <summary>Stands for the rows of an input with pipes in reports of progress, which the job manager later scales.</summary>
    public const long RowsOfPipes = 1L << 48;

    /// <summary>For a whole input, the indexes of the outputs whose attempts still run. Their rows and bytes are not counted.</summary>
    public int[] Pipes { get; init; } = [];

    /// <summary>Whether several vertices read this whole input, so that a worker should fetch it once for all of them.</summary>
    public bool IsBroadcast { get; init; }

    /// <summary>For a numbered input, the rows that precede each partition of the attempt.</summary>
    public long[]? RowsBefore { get; init; }

    /// <summary>For a numbered input, the rows of all its partitions.</summary>
    public long TotalRows { get; init; }

    /// <summary>The failure that cut the input short. If there are several producers, that of the first.</summary>
    public Failure? Ending { get; init; }

    /// <summary>The partition after whose rows <see cref="Ending"/> comes: the last one of its producer.</summary>
    public int EndingPartition { get; init; }

    /// <summary>Set with <see cref="Ending"/>: whether this attempt has the last partition of its stage.</summary>
    public bool IsLast { get; init; }

    public long RowsForProgress() => Pipes.Length > 0 ? RowsOfPipes : Rows;
}

/// <summary>
/// Consecutive partitions of an input. The k-th of them is partition <c>FirstPartition + k</c> of each output in a range of
/// <see cref="InputSpec.Outputs"/>, in order. The range has one output for a pointwise edge, many for a shuffle, and none for
/// partitions that count as empty.
/// </summary>
internal readonly record struct ChannelRun(int FirstOutput, int OutputCount, int FirstPartition, int PartitionCount);
