using DryadNet.Jobs;

namespace DryadNet.Scheduling.Model;

/// <summary>Fits an <see cref="AdaptiveJoin"/> to the sizes of its sides.</summary>
internal static class JoinShaper
{
    /// <summary>A larger table is built by one thread while the others wait, and is probed outside the cache.</summary>
    private const long LargestBroadcastBytes = 16 << 20;
    private const long SmallestSplitBytes = 1 << 20;

    /// <summary>The join whose probe side this stage writes.</summary>
    public static Stage? JoinProbedBy(Stage stage) =>
        stage.Consumers is [{ Consumer: { Plan.Join: { } join } consumer } edge] && consumer.Inputs[join.ProbeInput] == edge
            ? consumer
            : null;

    public static Stage? BuildSide(Stage join) => join.Inputs[join.Plan.Join!.BuildInput].Producers[0].Stage;

    /// <summary>Has the join read its finished build side whole, if sending that to every worker beats shuffling the probe side.</summary>
    public static bool TryBroadcast(Stage join, Stage probe)
    {
        ClusterState cluster = join.Job.Cluster;
        if (
            BuildSide(join) is not { } build
            || !(join.Job.Settings.Choices.ForceBroadcast ?? IsWorthBroadcasting(build.Figures.Written.Bytes, probe, cluster))
        )
        {
            return false;
        }

        Broadcast(join);
        return true;
    }

    public static void Broadcast(Stage join) => join.Inputs[join.Plan.Join!.BuildInput].Kind = InputKind.Whole;

    /// <summary>
    /// Replaces each probe partition that is far above a vertex's share by several, each with the rows of some consecutive producers.
    /// The partitions after it are numbered on from there.
    /// </summary>
    public static Vertex[] SplitHeavyPartitions(Stage join, List<Vertex> vertices, double[] weights, double shareBytes)
    {
        InputEdge probe = join.Inputs[join.Plan.Join!.ProbeInput];
        if (probe.Shuffle is not { Vertices.Length: > 1 } producer || !join.Job.Cluster.Options.SplitsHeavyPartitions)
        {
            return [.. vertices];
        }

        join.DividedInput = probe;
        double partBytes = Math.Max(shareBytes, Math.Min(SmallestSplitBytes, join.Job.Settings.PartitionBytes ?? long.MaxValue));
        var result = new List<Vertex>();
        int next = 0;
        foreach (Vertex vertex in vertices)
        {
            int first = vertex.FirstPartition,
                end = first + vertex.InputPartitions;
            for (int bucket = first; bucket < end; bucket++)
            {
                // Every part reads the build partition again, so that must be the smaller side.
                double probeBytes = producer.BucketSizes![bucket].Bytes,
                    buildBytes = Math.Max(weights[bucket] - probeBytes, 0);
                if (probeBytes > 2 * Math.Max(partBytes, buildBytes))
                {
                    Add(first, bucket - first, null, Sum(weights, first, bucket));
                    foreach ((Vertex[] some, double bytes) in Divide(producer, bucket, Math.Max(partBytes, buildBytes)))
                    {
                        Add(bucket, 1, some, bytes + buildBytes);
                    }

                    first = bucket + 1;
                }
            }

            Add(first, end - first, null, Sum(weights, first, end));
        }

        return [.. result];

        void Add(int firstBucket, int count, Vertex[]? some, double bytes)
        {
            if (count > 0)
            {
                result.Add(new Vertex(join, next, count, bytes) { FirstInputPartition = firstBucket, Producers = some });
                next += count;
            }
        }
    }

    private static bool IsWorthBroadcasting(long buildBytes, Stage probe, ClusterState cluster)
    {
        long limit = LargestBroadcastBytes;
        foreach (Worker worker in cluster.Workers.Usable)
        {
            // The table takes a few times the room of its rows.
            limit = Math.Min(limit, worker.Info.SlotMemoryBytes / 4);
        }

        bool savesWork = 2.0 * buildBytes * cluster.Workers.Usable.Count <= GroupCounts.InputBytes(probe);
        return buildBytes <= limit && (savesWork || (probe.Plan.MayExpand && buildBytes <= Coalescer.TinyBytes));
    }

    private static double Sum(double[] weights, int first, int end)
    {
        double sum = 0;
        for (int i = first; i < end; i++)
        {
            sum += weights[i];
        }

        return sum;
    }

    private static IEnumerable<(Vertex[] Producers, double Bytes)> Divide(Stage producer, int bucket, double partBytes)
    {
        // Only each producer's largest bucket is remembered; the others share what is left of this one evenly.
        Vertex[] all = producer.Vertices;
        double known = all.Where(v => v.LargestBucket == bucket).Sum(v => (double)v.LargestBucketBytes);
        double otherBytes =
            Math.Max(producer.BucketSizes![bucket].Bytes - known, 0) / Math.Max(all.Count(v => v.LargestBucket != bucket), 1);
        double BytesOf(Vertex vertex) => vertex.LargestBucket == bucket ? vertex.LargestBucketBytes : otherBytes;

        for (int first = 0, end = 0; first < all.Length; first = end)
        {
            double bytes = 0;
            while (end < all.Length && (end == first || bytes + (BytesOf(all[end]) / 2) <= partBytes))
            {
                bytes += BytesOf(all[end++]);
            }

            yield return (all[first..end], bytes);
        }
    }
}
