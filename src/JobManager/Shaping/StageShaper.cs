using DryadNet.Jobs;

namespace DryadNet.Scheduling.Model;

/// <summary>Gives a stage its bucket count and its vertices, from the sizes of its inputs.</summary>
internal sealed class StageShaper(JobManager job, JobPlan plan, List<Stage> stages)
{
    /// <summary>The scheduler, which all jobs share, keeps the size of each partition.</summary>
    private const int MostPartitions = 1 << 20;

    private readonly GroupCounts _groups = new(job, plan, stages);

    /// <summary>False if the stage waits for sizes that another stage will bring, or if the job has failed.</summary>
    public bool TryShape(Stage stage)
    {
        if (!TrySetBuckets(stage))
        {
            return false;
        }

        double[]? weights = null;
        bool spreads = stage.Plan.MayExpand;
        foreach (InputEdge input in stage.Inputs)
        {
            input.Bind();
            if (input.Kind == InputKind.Whole)
            {
                continue;
            }

            weights ??= new double[input.PartitionCount];
            if (weights.Length != input.PartitionCount)
            {
                job.Fail(JobErrors.Defect(job, $"the inputs of {stage.Label} have {weights.Length} and {input.PartitionCount} partitions"));
                return false;
            }

            // Only where the job manager chose the count do few bytes mean little work.
            spreads |= input.Shuffle is null || plan.Groups[input.Shuffle.Plan.Shuffle!.Value.Value].Count is not null;
            PartitionSize[] sizes = input.PartitionSizes();
            for (int i = 0; i < sizes.Length; i++)
            {
                weights[i] += Sizes.Weight(sizes[i]);
            }
        }

        Shape(stage, weights is null ? [new Vertex(stage, 0, 1, 0)] : Divide(stage, weights, spreads));
        return true;
    }

    /// <summary>Repeats the choices that the journal has of a stage, whatever would be chosen now.</summary>
    public void Restore(Stage stage, StageShaped shape)
    {
        if (shape.Buckets is { } buckets)
        {
            _groups.Restore((stage.Plan.Shuffle ?? stage.Plan.Prepares)!.Value, buckets);
            SetBuckets(stage, buckets);
        }
        else if (JoinShaper.JoinProbedBy(stage) is { } join)
        {
            JoinShaper.Broadcast(join);
        }

        stage.Inputs.ForEach(input => input.Bind());
        if (Array.Exists(shape.Vertices, vertex => vertex.Producers is not null))
        {
            stage.DividedInput = stage.Inputs[stage.Plan.Join!.ProbeInput];
        }

        Shape(stage, Array.ConvertAll(shape.Vertices, vertex => Restore(stage, vertex)));
    }

    private static Vertex Restore(Stage stage, VertexShape shape) =>
        new(stage, shape.FirstPartition, shape.Partitions, shape.Bytes)
        {
            FirstInputPartition = shape.FirstInputPartition,
            Producers = shape.Producers?.Select(index => stage.DividedInput!.Shuffle!.Vertices[index]).ToArray(),
            Workers = shape.Workers is { } names ? new WorkerNames(names) : null,
        };

    private static void Shape(Stage stage, Vertex[] vertices)
    {
        stage.Shape(vertices);
        stage.Prefix = stage.Plan.PrefixRows is { } rows ? new PrefixCut(stage, rows) : null;
    }

    private static void SetBuckets(Stage stage, int buckets)
    {
        stage.Buckets = buckets;
        if (stage.Plan.Shuffle is not null)
        {
            stage.BucketSizes = new PartitionSize[buckets];
            stage.KeepsSizes = stage.Consumers.Exists(edge => edge.Kind == InputKind.Numbered);
        }
    }

    private Vertex[] Divide(Stage stage, double[] weights, bool spreads)
    {
        // Calls that wait are no faster on a faster worker, and each further vertex ends with a few of them alone.
        int slots = Math.Min(job.Cluster.Workers.Slots, stage.Plan.MostCalls ?? int.MaxValue);
        bool slotsDiffer = job.Cluster.Options.IsCluster && stage.Plan.MostCalls is null;
        var coalescer = new Coalescer(weights, slots, job.Settings.PartitionBytes);
        int count = stage.Role == StageRole.Commit ? 1 : coalescer.VertexCount(spreads, slotsDiffer);
        bool startsSmall = stage.Role == StageRole.Result || stage.Plan.PrefixRows is not null;
        List<Vertex> vertices = SplitLocations.Tie(stage, coalescer.Cut(stage, count, startsSmall), weights);
        return stage.Plan.Join is null
            ? [.. vertices]
            : JoinShaper.SplitHeavyPartitions(stage, vertices, weights, coalescer.Total / Math.Min(count, weights.Length));
    }

    private bool TrySetBuckets(Stage stage)
    {
        if (JoinShaper.JoinProbedBy(stage) is { } join)
        {
            if (JoinShaper.BuildSide(join) is { HasCompleted: false })
            {
                return false;
            }

            if (JoinShaper.TryBroadcast(join, stage))
            {
                return true;
            }
        }

        if ((stage.Plan.Shuffle ?? stage.Plan.Prepares) is not { } group)
        {
            return true;
        }

        stage.Buckets = _groups.CountOf(group);
        if (stage.Buckets > MostPartitions)
        {
            job.Fail(JobErrors.TooManyPartitions(job, stage, MostPartitions));
            return false;
        }

        if (stage.Buckets is { } buckets)
        {
            SetBuckets(stage, buckets);
        }

        return stage.Buckets is not null;
    }
}
