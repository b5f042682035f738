using DryadNet.Jobs;

namespace DryadNet.Scheduling.Model;

/// <summary>A stage of a running job: one of its plan, or a level of an aggregation tree.</summary>
internal sealed class Stage(JobManager job, StagePlan plan, string label, int number)
{
    private HashSet<Vertex>? _gone;

    public JobManager Job => job;

    public StagePlan Plan => plan;

    public StageRole Role => plan.Role;

    /// <summary>Starts the names of its vertices.</summary>
    public string Label => label;

    /// <summary>Its place in <see cref="JobGraph.Stages"/>.</summary>
    public int Number => number;

    public List<InputEdge> Inputs { get; } = [];

    /// <summary>The inputs that it feeds; one that names it twice is here twice.</summary>
    public List<InputEdge> Consumers { get; set; } = [];

    /// <summary>The entries of its inputs' <see cref="InputEdge.Producers"/> that have never completed.</summary>
    public int UnfinishedProducers { get; set; }

    /// <summary>Whether it has its vertices, which it gets once the sizes of its inputs are known.</summary>
    public bool IsShaped { get; private set; }

    public Vertex[] Vertices { get; private set; } = [];

    public ReadyQueue Queue { get; } = new();

    /// <summary>What its program is told of its group's count.</summary>
    public int? Buckets { get; set; }

    /// <summary>The size of each bucket over all vertices, if a consumer's partition is one bucket of every vertex.</summary>
    public PartitionSize[]? BucketSizes { get; set; }

    /// <summary>Whether the size of each partition or bucket is kept for each vertex, which a large shuffle cannot afford.</summary>
    public bool KeepsSizes { get; set; } = true;

    /// <summary>The shuffled input of which a vertex may read only <see cref="Vertex.Producers"/>.</summary>
    public InputEdge? DividedInput { get; set; }

    /// <summary>For a level of an aggregation tree, what its vertices gather.</summary>
    public TreeLevel Level { get; init; }

    public PrefixCut? Prefix { get; set; }

    /// <summary>The vertices that are not done, gone or skipped.</summary>
    public int OpenVertices { get; private set; }

    /// <summary>Whether all its vertices have been done at some time, so that its sizes are known.</summary>
    public bool HasCompleted { get; set; }

    /// <summary>Whether all its output can be read now.</summary>
    public bool IsAvailable => OpenVertices == 0 && _gone is not { Count: > 0 };

    public IReadOnlyCollection<Vertex> GoneVertices => _gone ?? [];

    /// <summary>Its attempts that hold a slot.</summary>
    public int ActiveAttempts { get; set; }

    /// <summary>The sum of those attempts' <see cref="AttemptSpec.Calls"/>.</summary>
    public int CallsInUse { get; set; }

    /// <summary>Its outputs of which a copy is being made.</summary>
    public int CopyingOutputs { get; private set; }

    /// <summary>How many of <see cref="Consumers"/> no longer need it as a whole.</summary>
    public int ReleasedConsumers { get; set; }

    public StageFigures Figures { get; } = new();

    public void Shape(Vertex[] vertices)
    {
        for (int i = 0; i < vertices.Length; i++)
        {
            vertices[i].Index = i;
            vertices[i].PartitionCount = vertices[i].InputPartitions;
        }

        Vertices = vertices;
        OpenVertices = vertices.Length;
        IsShaped = true;
        job.Chronicle?.OnShaped(this);
    }

    public void SetState(Vertex vertex, VertexState state)
    {
        OpenVertices += (state < VertexState.Done ? 1 : 0) - (vertex.State < VertexState.Done ? 1 : 0);
        if (vertex.State == VertexState.Gone)
        {
            _gone!.Remove(vertex);
        }

        if (state == VertexState.Gone)
        {
            (_gone ??= []).Add(vertex);
        }

        vertex.State = state;
    }

    public void CountCopy(int change)
    {
        CopyingOutputs += change;
        job.Touch();
    }

    /// <summary>Takes in what a vertex wrote.</summary>
    public void Record(Vertex vertex, VertexResult result)
    {
        PartitionSize[] sizes = result.Partitions;
        if (BucketSizes is { } totals && (KeepsSizes || !vertex.IsCounted))
        {
            // Without the vertex's old sizes the totals stay those of its first run, and then they only guide scheduling.
            Sizes.Accumulate(totals, vertex.Sizes, -1);
            Sizes.Accumulate(totals, sizes, 1);
        }

        vertex.Total = Sizes.Sum(sizes, out int largest);
        vertex.LargestBucket = largest;
        vertex.LargestBucketBytes = sizes.Length > 0 ? sizes[largest].Bytes : 0;
        vertex.Sizes = KeepsSizes ? sizes : [];
        vertex.EndsSequence = result.EndsSequence;
        if (Role == StageRole.List)
        {
            vertex.PartitionCount = sizes.Length;
            vertex.SplitLocations = SplitLocations.Of(result);
        }

        if (!vertex.IsCounted)
        {
            vertex.IsCounted = true;
            Figures.Add(result, vertex.Total, isShuffle: BucketSizes is not null && Level == TreeLevel.None);
        }
    }
}
