using DryadNet.Jobs;

namespace DryadNet.Scheduling.Model;

/// <summary>
/// Frees each intermediate output as soon as no attempt can read it any more. For a pool that cannot lose outputs, where a vertex
/// that is done never runs again. A barrier holds all of a producer until the consuming stage has ended; any other input holds it
/// until the consumer is shaped, and then each vertex holds the few that it reads.
/// </summary>
internal sealed class Reclaimer(Lineage lineage)
{
    private readonly HashSet<Stage> _ended = [];

    public void OnShaped(Stage stage) => ReleaseInputs(stage, barriers: false);

    /// <summary>An attempt of the vertex has ended, or the vertex was skipped.</summary>
    public void OnIdle(Vertex vertex)
    {
        if (vertex.ActiveAttempts > 0 || vertex.State is not (VertexState.Done or VertexState.Skipped) || !CanNoLongerRun(vertex))
        {
            return;
        }

        vertex.IsRetired = true;
        foreach (InputEdge input in vertex.Stage.Inputs)
        {
            foreach (Piece piece in input.IsBarrier ? default : input.PiecesOf(vertex))
            {
                if (piece is Vertex producer)
                {
                    producer.RetiredReaders++;
                    FreeIfUnread(producer);
                }
            }
        }
    }

    public void OnSettled(Stage stage)
    {
        if (stage.HasCompleted && stage.ActiveAttempts == 0 && _ended.Add(stage))
        {
            ReleaseInputs(stage, barriers: true);
        }
    }

    // A vertex that ended with a deferred failure runs again if that turns out to count.
    private static bool CanNoLongerRun(Vertex vertex) =>
        !vertex.IsRetired && (vertex.State == VertexState.Skipped || vertex.History?.Deferred is null);

    private void ReleaseInputs(Stage stage, bool barriers)
    {
        foreach (InputEdge input in stage.Inputs)
        {
            for (int i = 0; input.IsBarrier == barriers && i < input.Producers.Length; i++)
            {
                if (input.Producers[i].Stage is { } producer && ++producer.ReleasedConsumers == producer.Consumers.Count)
                {
                    foreach (Vertex vertex in producer.Vertices)
                    {
                        FreeIfUnread(vertex);
                    }
                }
            }
        }
    }

    private void FreeIfUnread(Vertex vertex)
    {
        Stage stage = vertex.Stage;
        if (
            stage.Role is StageRole.Intermediate or StageRole.List
            && stage.ReleasedConsumers == stage.Consumers.Count
            && vertex.RetiredReaders == (vertex.Readers?.Count ?? 0)
        )
        {
            lineage.FreeOutput(vertex);
        }
    }
}
