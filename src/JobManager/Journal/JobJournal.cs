using DryadNet.Jobs;

namespace DryadNet.Scheduling.Model;

/// <summary>
/// Writes a job's journal, which <see cref="JournalReplay"/> reads. A crash may lose the latest entries, and that only undoes work.
/// So the journal is synced only before steps that cannot be undone: using a serial, starting a commit, giving the client rows, and
/// acting on the job's outcome.
/// </summary>
internal sealed class JobJournal(JobManager job)
{
    private const int SerialsReservedAtOnce = 100_000;

    private int _reserved;

    public void OnShaped(Stage stage) => Append(new StageShaped(stage.Number, stage.Buckets, Array.ConvertAll(stage.Vertices, ShapeOf)));

    public void OnLevelAdded(Stage below, Stage level) =>
        Append(
            new TreeLevelAdded(
                below.Number,
                level.Level == TreeLevel.Rack,
                Array.ConvertAll(level.Vertices, vertex => IndexesOf(vertex.Producers!))
            )
        );

    public void OnSerialTaken(int serial)
    {
        if (serial > _reserved)
        {
            _reserved = checked(serial - 1 + SerialsReservedAtOnce);
            AppendAndSync(new SerialsReserved(_reserved));
        }
    }

    /// <summary>The attempt runs, and all its inputs are accepted outputs.</summary>
    public void OnBegun(Attempt attempt)
    {
        Stage stage = attempt.Vertex.Stage;
        var entry = new AttemptBegun(
            attempt.Spec.Id.Serial,
            stage.Number,
            attempt.Vertex.Index,
            attempt.Worker.Id.Value,
            attempt.Spec.Calls
        );
        if (stage.Role == StageRole.Commit)
        {
            AppendAndSync(entry);
        }
        else if (stage.Role != StageRole.Cleanup)
        {
            Append(entry);
        }
    }

    /// <summary>A commit that may have changed an output stays open in the journal, so that no replay takes it for never begun.</summary>
    public void OnDropped(Attempt attempt)
    {
        if (attempt.Vertex.Stage.Role != StageRole.Cleanup && !attempt.MayHaveCommitted)
        {
            Append(new AttemptDropped(attempt.Spec.Id.Serial));
        }
    }

    public void OnAccepted(Attempt attempt, VertexResult result)
    {
        if (attempt.Vertex.Stage.Role != StageRole.Cleanup)
        {
            Append(
                new OutputAccepted(attempt.Spec.Id.Serial, result.Partitions, result.Fingerprint)
                {
                    EndsSequence = result.EndsSequence,
                    DeferredFailure = result.DeferredFailure,
                    RowsRead = result.RowsRead,
                    BytesRead = result.BytesRead,
                    BytesSpilled = result.BytesSpilled,
                    RowsSkipped = result.RowsSkipped,
                    Counters = result.Counters,
                    SplitLocations = result.SplitLocations,
                }
            );
        }
    }

    public void OnFailureJudged(Vertex vertex, bool isFinal) => Append(new FailureJudged(vertex.Stage.Number, vertex.Index, isFinal));

    public void OnHandedOut(int piece) => AppendAndSync(new ResultAdvanced(piece, IsHandedOut: true));

    public void OnHandedBack(int piece) => Append(new ResultAdvanced(piece, IsHandedOut: false));

    public void OnAbortPutOff(JobError? error) => AppendAndSync(new AbortRequested(error));

    public void OnDecided(JobDecided decision) => AppendAndSync(decision);

    /// <summary>If this entry is lost the cleanup runs again, which does no harm.</summary>
    public void OnCleanedUp(JobDecided decision) => Append(decision);

    private static VertexShape ShapeOf(Vertex vertex) =>
        new(vertex.FirstPartition, vertex.InputPartitions, vertex.FirstInputPartition, vertex.Bytes)
        {
            Producers = vertex.Producers is { } producers ? IndexesOf(producers) : null,
            Workers = vertex.Workers?.Names,
        };

    private static int[] IndexesOf(Vertex[] vertices) => Array.ConvertAll(vertices, vertex => vertex.Index);

    private void Append(JournalEntry entry) => job.Cluster.Emit(new AppendEntry(job.Number, entry));

    private void AppendAndSync(JournalEntry entry)
    {
        Append(entry);
        job.Cluster.Emit(new SyncJournal());
    }
}
