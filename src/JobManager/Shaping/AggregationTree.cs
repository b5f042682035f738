using DryadNet.Jobs;

namespace DryadNet.Scheduling.Model;

internal enum TreeLevel
{
    None,
    Worker,
    Rack,
}

/// <summary>
/// Merges partial aggregates where they lie before they cross the network: those of a worker, then those of a rack. The stage that
/// consumes them is the cluster's level. A level is added only while the step before it made the data much smaller, which is the
/// evidence that keys repeat.
/// </summary>
internal static class AggregationTree
{
    /// <summary>Less than this crosses the network in the time that a level takes to start.</summary>
    private const long SmallestBytes = 4 << 20;
    private const double LargestUsefulRatio = 0.75;

    /// <summary>Puts the next level between a stage that has just completed and its consumers, or returns null if none would pay.</summary>
    public static Stage? Grow(Stage stage)
    {
        ClusterState cluster = stage.Job.Cluster;
        long bytes = stage.Figures.Written.Bytes;
        if (
            !stage.Job.Settings.Choices.AggregationTrees
            || cluster.Recovery is not null
            || cluster.Workers.Usable.Count < 2
            || stage.BucketSizes is null
            || stage.KeepsSizes
            || stage.Level == TreeLevel.Rack
            || stage.Consumers.Count == 0
            || bytes < Math.Min(SmallestBytes, stage.Job.Settings.PartitionBytes ?? long.MaxValue)
            || bytes > LargestUsefulRatio * GroupCounts.InputBytes(stage)
        )
        {
            return null;
        }

        if (stage.Level == TreeLevel.None && Gather(stage, holder => holder) is { } byWorker)
        {
            return Insert(stage, TreeLevel.Worker, byWorker);
        }

        return Gather(stage, holder => holder.Info.Rack) is { } byRack ? Insert(stage, TreeLevel.Rack, byRack) : null;
    }

    /// <summary>Null unless there are several places, with two outputs each on average.</summary>
    private static Vertex[][]? Gather(Stage stage, Func<Worker, object> place)
    {
        Vertex[][] groups = [.. stage.Vertices.GroupBy(vertex => place(vertex.Output!.Holders[0])).Select(group => group.ToArray())];
        return groups.Length > 1 && 2 * groups.Length <= stage.Vertices.Length ? groups : null;
    }

    public static Stage Insert(Stage below, TreeLevel level, Vertex[][] groups)
    {
        int buckets = below.BucketSizes!.Length;
        var plan = new StagePlan
        {
            Id = below.Plan.Id,
            Name = $"Merge the partial aggregates of {below.Plan.Id} by {(level == TreeLevel.Worker ? "worker" : "rack")}",
            Program = below.Plan.Combiner!,
            Combiner = below.Plan.Combiner,
            Shuffle = below.Plan.Shuffle,
        };
        var stage = new Stage(below.Job, plan, $"{plan.Id}{(level == TreeLevel.Worker ? 'w' : 'r')}", below.Job.Graph.Stages.Count)
        {
            Level = level,
            BucketSizes = new PartitionSize[buckets],
            KeepsSizes = false,
            Consumers = below.Consumers,
        };
        foreach (InputEdge edge in stage.Consumers)
        {
            edge.Producers = [new Feed(stage, null)];
        }

        var input = new InputEdge(stage, InputKind.Partitioned, [new Feed(below, null)]);
        below.Consumers = [input];
        input.Bind();
        stage.Inputs.Add(input);
        stage.DividedInput = input;
        stage.Shape(
            Array.ConvertAll(
                groups,
                group => new Vertex(stage, 0, buckets, group.Sum(v => (double)v.Total.Bytes)) { Producers = group, Home = group[0] }
            )
        );
        return stage;
    }
}
