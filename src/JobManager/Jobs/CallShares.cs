namespace DryadNet.Scheduling.Model;

/// <summary>Divides the concurrency of a MapAsync among the attempts of its stage. An attempt keeps its share until it ends.</summary>
internal static class CallShares
{
    /// <summary>Whether the running attempts leave none for another.</summary>
    public static bool AreTaken(Stage stage) => stage.CallsInUse >= stage.Plan.MostCalls;

    /// <summary>
    /// A part of what is free, in proportion to the vertex's size among the queued vertices that could start beside it, so that they
    /// end together. Each of those is left at least one call.
    /// </summary>
    public static int? For(Vertex vertex)
    {
        Stage stage = vertex.Stage;
        if (stage.Plan.MostCalls - stage.CallsInUse is not int free)
        {
            return null;
        }

        int room = Math.Min(stage.Job.Cluster.Workers.Slots - stage.ActiveAttempts, free) - 1;
        Vertex[] others =
        [
            .. Enumerable
                .Range(vertex.Index + 1, stage.Vertices.Length - 1)
                .Select(index => stage.Vertices[index % stage.Vertices.Length])
                .Where(other => other.State == VertexState.Queued)
                .Take(room),
        ];
        double share = (vertex.Bytes + 1) / (vertex.Bytes + 1 + others.Sum(other => other.Bytes + 1));
        return (int)Math.Clamp(Math.Round(free * share), 1, free - others.Length);
    }
}
