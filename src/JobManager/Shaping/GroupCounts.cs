using DryadNet.Jobs;

namespace DryadNet.Scheduling.Model;

/// <summary>
/// Chooses the partition count of each group that has none. That happens when its first stage is about to start, while the inputs of
/// other producers may still be far from computed, so an unfinished stage is taken to write as much as it reads.
/// </summary>
internal sealed class GroupCounts(JobManager job, JobPlan plan, List<Stage> stages)
{
    /// <summary>A bucket's hash table or sort then fits the processor's cache.</summary>
    private const long BucketBytes = 1 << 20;
    private const int BucketsPerSlot = 4;

    /// <summary>A producer has a page open for each bucket, so more buckets than this cost more than they save.</summary>
    private const int MostBuckets = 512;
    private const int MostBucketsOnRequest = 4096;

    private readonly int[] _chosen = new int[plan.Groups.Length];

    /// <summary>Null while a source is being listed, since it may be the largest input.</summary>
    public int? CountOf(PartitionGroupId group)
    {
        if (plan.Groups[group.Value].Count is { } count)
        {
            return count;
        }

        if (_chosen[group.Value] == 0 && !stages.Exists(stage => stage is { Role: StageRole.List, Inputs.Count: 0, HasCompleted: false }))
        {
            _chosen[group.Value] = Choose(group);
        }

        return _chosen[group.Value] == 0 ? null : _chosen[group.Value];
    }

    public void Restore(PartitionGroupId group, int count) => _chosen[group.Value] = count;

    /// <summary>The bytes of a stage's inputs, all of which have completed.</summary>
    public static double InputBytes(Stage stage)
    {
        double bytes = 0;
        foreach (InputEdge input in stage.Inputs)
        {
            foreach (Feed feed in input.Producers)
            {
                bytes += KnownBytes(feed);
            }
        }

        return bytes;
    }

    private static double KnownBytes(Feed feed)
    {
        if (feed.Stage is { Prefix: null } stage)
        {
            return stage.Figures.Written.Bytes;
        }

        double bytes = 0;
        foreach (Piece piece in feed.Pieces)
        {
            bytes += Sizes.Sum(piece.Sizes, out _).Bytes;
        }

        return bytes;
    }

    private int Choose(PartitionGroupId group)
    {
        double[] bytes = new double[plan.Stages.Length];
        bool[] expands = new bool[plan.Stages.Length];
        double total = 0;
        bool mayExpand = false;
        for (int id = 0; id < bytes.Length; id++)
        {
            Stage stage = stages[id];
            bool isProducer = stage.Plan.Shuffle?.Value == group.Value;
            if (!stage.HasCompleted || stage.Plan.Combiner is not null)
            {
                Estimate(stage, bytes, expands);
            }

            total += isProducer ? bytes[id] : 0;
            mayExpand |= isProducer && expands[id];
        }

        long? requested = job.Settings.PartitionBytes;
        if (!mayExpand && total <= Math.Min(Coalescer.TinyBytes, requested ?? long.MaxValue))
        {
            return 1;
        }

        int fewest = BucketsPerSlot * job.Cluster.Workers.Slots;
        return (int)
            Math.Clamp(
                Math.Ceiling(total / (requested ?? BucketBytes)),
                fewest,
                Math.Max(fewest, requested is null ? MostBuckets : MostBucketsOnRequest)
            );
    }

    private static void Estimate(Stage stage, double[] bytes, bool[] expands)
    {
        int id = stage.Plan.Id.Value;
        if (stage.HasCompleted)
        {
            // Stands in for a level of its tree, which has its id.
            bytes[id] = stage.Figures.Written.Bytes;
            return;
        }

        expands[id] = stage.Plan.MayExpand || stage.Role == StageRole.List;
        foreach (InputEdge input in stage.Inputs)
        {
            foreach (Feed feed in input.Producers)
            {
                if (input.Kind == InputKind.Whole && feed.Stage?.Plan.Prepares is not null && stage.Plan.Shuffle is not null)
                {
                    // Range boundaries, which would count the sampled input twice.
                    continue;
                }

                bool isKnown = feed.Stage is not { HasCompleted: false };
                bytes[id] = Math.Min(bytes[id] + (isKnown ? KnownBytes(feed) : bytes[feed.Stage!.Plan.Id.Value]), long.MaxValue);
                expands[id] |= !isKnown && expands[feed.Stage!.Plan.Id.Value];
            }
        }
    }
}
