using DryadNet.Jobs;

namespace DryadNet.Scheduling.Model;

/// <summary>Ties the vertices that read splits to the workers on whose own disks those lie.</summary>
internal static class SplitLocations
{
    /// <summary>Cuts the vertices wherever the location of their splits changes. In one process there is no other place to run.</summary>
    public static List<Vertex> Tie(Stage stage, List<Vertex> vertices, double[] weights)
    {
        if (!stage.Job.Cluster.Options.IsCluster || Of(stage, weights.Length) is not { } locations)
        {
            return vertices;
        }

        var tied = new List<Vertex>();
        foreach (Vertex vertex in vertices)
        {
            int last = vertex.FirstPartition + vertex.InputPartitions;
            for (int first = vertex.FirstPartition, end = first; first < last; first = end)
            {
                while (end < last && locations[end] == locations[first])
                {
                    end++;
                }

                tied.Add(new Vertex(stage, first, end - first, weights[first..end].Sum()) { Workers = locations[first] });
            }
        }

        return tied;
    }

    /// <summary>For each of the stage's partitions, who may read it; null if no split names anybody.</summary>
    private static WorkerNames?[]? Of(Stage stage, int partitions)
    {
        WorkerNames?[]? locations = null;
        foreach (InputEdge input in stage.Inputs.Where(input => input.Kind != InputKind.Whole && input.Shuffle is null))
        {
            int first = 0;
            foreach (Piece piece in input.Producers.SelectMany(feed => feed.Pieces))
            {
                foreach ((int split, WorkerNames? workers) in ((piece as Vertex)?.SplitLocations ?? []).Index())
                {
                    locations ??= new WorkerNames?[partitions];
                    locations[first + split] = WorkerNames.Both(locations[first + split], workers);
                }

                first += piece.PartitionCount;
            }
        }

        return locations;
    }

    public static WorkerNames?[] Of(VertexResult listing) =>
        Array.ConvertAll(listing.SplitLocations ?? [], names => names is null ? null : new WorkerNames(names));
}
