using DryadNet.Jobs;

namespace DryadNet.Scheduling.Model;

internal enum VertexState
{
    /// <summary>Waits for a slot.</summary>
    Queued,

    /// <summary>Waits for a vertex that it reads to be computed again.</summary>
    Waiting,

    Running,

    /// <summary>Out of attempts, which fails the job only if its rows turn out to be needed.</summary>
    Failed,

    Done,

    /// <summary>It was done, but its output is gone. It runs again only if somebody needs that.</summary>
    Gone,

    /// <summary>Beyond the prefix that is wanted, so its partitions count as empty.</summary>
    Skipped,
}

/// <summary>A consecutive range of a stage's partitions.</summary>
internal sealed class Vertex(Stage stage, int firstPartition, int inputPartitions, double bytes) : Piece
{
    public Stage Stage => stage;

    public int Index { get; set; }

    public string Name => $"{stage.Label}.v{Index}";

    public int FirstPartition { get; } = firstPartition;

    /// <summary>The partitions that it is given. Only a vertex that lists a source makes another number of them.</summary>
    public int InputPartitions => inputPartitions;

    /// <summary>Where its partitions start in its inputs, which is <see cref="FirstPartition"/> unless earlier ones were split.</summary>
    public int FirstInputPartition { get; init; } = firstPartition;

    /// <summary>If it reads only some producers of the stage's <see cref="Stage.DividedInput"/>, those.</summary>
    public Vertex[]? Producers { get; init; }

    /// <summary>The size of its partitioned inputs.</summary>
    public double Bytes => bytes;

    /// <summary>The largest piece that it reads, near which it is best run.</summary>
    public Piece? Home { get; set; }

    /// <summary>Null if any worker may run it.</summary>
    public WorkerNames? Workers { get; init; }

    /// <summary>If it has listed a source whose splits lie on the workers' own disks, where each does.</summary>
    public WorkerNames?[] SplitLocations { get; set; } = [];

    /// <summary>Changed only by <see cref="Stage.SetState"/>.</summary>
    public VertexState State { get; set; }

    /// <summary>The attempt whose result is awaited, and its speculative copy.</summary>
    public Attempt? Attempt { get; set; }

    public Attempt? Copy { get; set; }

    /// <summary>How far the further of its attempts is.</summary>
    public double Progress => Math.Max(Attempt?.Progress ?? 0, Copy?.Progress ?? 0);

    /// <summary>Its attempts that hold a slot, including abandoned ones.</summary>
    public int ActiveAttempts { get; set; }

    /// <summary>The vertices that read it through an input that is no barrier.</summary>
    public List<Vertex>? Readers { get; set; }

    /// <summary>How many of <see cref="Readers"/> will never read it again.</summary>
    public int RetiredReaders { get; set; }

    /// <summary>Whether it has been counted in the <see cref="RetiredReaders"/> of those that it reads.</summary>
    public bool IsRetired { get; set; }

    /// <summary>Identifies the rows that others may have read from it. Null if all who did have been reset.</summary>
    public ulong? Fingerprint { get; set; }

    /// <summary>Whether its figures are in its stage's.</summary>
    public bool IsCounted { get; set; }

    /// <summary>The size of its whole output.</summary>
    public PartitionSize Total { get; set; }

    /// <summary>For a shuffle, whose sizes are not kept: its largest bucket and that bucket's bytes.</summary>
    public int LargestBucket { get; set; }

    public long LargestBucketBytes { get; set; }

    public bool EndsSequence { get; set; }

    public VertexHistory? History { get; private set; }

    public VertexHistory EnsureHistory() => History ??= new VertexHistory();
}
