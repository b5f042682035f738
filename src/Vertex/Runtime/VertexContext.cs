namespace DryadNet.Vertex;

/// <summary>What one attempt is to do, and how far it has come.</summary>
internal sealed class VertexContext
{
    private const int MostSplits = 8;

    private List<object>? _splits;
    private object? _latestSplit;
    private double _progress;

    public required JobEnvironment Job { get; init; }

    /// <summary>Unique within the job and fit for a file name. Whatever the attempt stages carries it.</summary>
    public required string AttemptName { get; init; }

    public Jobs.StageId Stage { get; init; }

    public required int FirstPartition { get; init; }

    public required int PartitionCount { get; init; }

    public required IReadOnlyList<IVertexInput> Inputs { get; init; }

    /// <summary>
    /// The partition count of the group that the stage shuffles into or prepares. Null if it has none, or if the job manager
    /// turned its shuffle into a pointwise output.
    /// </summary>
    public int? Buckets { get; init; }

    /// <summary>The stage's <see cref="Jobs.StagePlan.PrefixRows"/>.</summary>
    public long? PrefixRows { get; init; }

    /// <summary>How many calls of a MapAsync it may have under way.</summary>
    public int? Calls { get; init; }

    /// <summary>Where the rows go, if a consumer may read them while the attempt runs. Set before the attempt starts.</summary>
    public RowPipe? Pipe { get; set; }

    /// <summary>Memory for the attempt's operators: a slot's, unless it runs beyond the slots.</summary>
    public long MemoryBytes
    {
        get => field > 0 ? field : Job.SlotMemoryBytes;
        set;
    }

    /// <summary>Called on the attempt's thread after each batch that it has read and worked through. It may block.</summary>
    public Action? BetweenBatches { get; set; }

    public CancellationToken Cancellation { get; init; }

    /// <summary>From 0 to 1. Any thread may read it.</summary>
    public double Progress
    {
        get => Volatile.Read(ref _progress);
        set => Volatile.Write(ref _progress, value);
    }

    /// <summary>Null unless it reads a source.</summary>
    public long? SourceRows { get; set; }

    public long BytesRead { get; set; }

    public long BytesSpilled { get; set; }

    public long RowsSkipped { get; set; }

    /// <summary>The files, row groups and pages that a source has left out since the profiler was last told.</summary>
    public Jobs.SkippedData Skipped { get; set; }

    /// <summary>Null unless the job is profiled.</summary>
    public AttemptProfiler? Profiler { get; set; }

    /// <summary>The attempt's <see cref="Jobs.AttemptSpec.JobHasFailed"/>.</summary>
    public bool JobHasFailed { get; set; }

    /// <summary>What becomes its <see cref="Jobs.VertexResult.SplitLocations"/>.</summary>
    public string[]?[]? SplitLocations { get; set; }

    public Jobs.CleanupReport? Cleanup { get; set; }

    /// <summary>Null unless the attempt has shuffled some batches by hash.</summary>
    public KeySampler? ShuffledKeys { get; set; }

    /// <summary>The first splits that it opened and the latest, a line each; null if it reads no source.</summary>
    public string? Splits => _splits is null ? null : string.Join('\n', _splits) + (_latestSplit is null ? "" : $"\n…\n{_latestSplit}");

    /// <summary>Charges <see cref="Skipped"/> to the operator at work.</summary>
    public void ReportSkipped()
    {
        if (!Skipped.IsEmpty())
        {
            Profiler?.NoteSkipped(Skipped);
            Skipped = default;
        }
    }

    public void NoteSplit(object split)
    {
        if ((_splits ??= []).Count < MostSplits)
        {
            _splits.Add(split);
        }
        else
        {
            _latestSplit = split;
        }
    }
}
