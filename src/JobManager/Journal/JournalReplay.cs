using DryadNet.Jobs;

namespace DryadNet.Scheduling.Model;

/// <summary>
/// Rebuilds a job from any prefix of its journal. The entries hold the choices that the job made, and their consequences, such as
/// skipped vertices or those reset by changed rows, follow from the same code that drew them the first time.
/// </summary>
/// <param name="job">A job that has just been submitted, and that writes neither a journal nor a log yet.</param>
/// <param name="absent">Stands in as the worker of every attempt and output, until the real workers report them.</param>
internal sealed class JournalReplay(JobManager job, Worker absent)
{
    private readonly Dictionary<Attempt, WorkerId> _running = [];

    // A job that was cleaning up may have let go of the datasets that it read. Then only its decision can be replayed.
    private readonly bool _lacksDatasets = job.IsStopping;

    /// <summary>The attempts that have no end in the journal, and the workers that were given them.</summary>
    public IReadOnlyDictionary<Attempt, WorkerId> Running => _running;

    public void Apply(JournalEntry entry)
    {
        if (entry is SerialsReserved reserved)
        {
            job.Attempts.SkipSerials(reserved.Last);
        }
        else if (entry is JobDecided decision)
        {
            // What still runs is unknown from here on, and is stopped as soon as its worker reports it.
            _running.Keys.ToList().ForEach(End);
            job.Outcome.Restore(decision, absent);
        }
        else if (!_lacksDatasets)
        {
            Advance(entry);
        }
    }

    private static VertexResult ResultOf(OutputAccepted output) =>
        new()
        {
            Partitions = output.Partitions,
            Fingerprint = output.Fingerprint,
            EndsSequence = output.EndsSequence,
            DeferredFailure = output.DeferredFailure,
            RowsRead = output.RowsRead,
            BytesRead = output.BytesRead,
            BytesSpilled = output.BytesSpilled,
            RowsSkipped = output.RowsSkipped,
            Counters = output.Counters,
            SplitLocations = output.SplitLocations,
        };

    private void Advance(JournalEntry entry)
    {
        switch (entry)
        {
            case StageShaped shape:
                job.Graph.Restore(shape);
                break;
            case TreeLevelAdded level:
                job.Graph.Restore(level);
                break;
            case AttemptBegun begun:
                Begin(begun);
                break;
            case AttemptDropped dropped when Find(dropped.Serial) is { } attempt:
                _running.Remove(attempt);
                job.OnVanished(attempt);
                break;
            case OutputAccepted output:
                _running.Remove(Find(output.Serial)!);
                job.OnEnded(
                    new AttemptReport(new AttemptId(job.Number, output.Serial), AttemptOutcome.Succeeded) { Result = ResultOf(output) }
                );
                break;
            case FailureJudged judged:
                job.Retries.Restore(job.Graph.Stages[judged.Stage].Vertices[judged.Vertex], judged.IsFinal);
                job.Settle(job.Graph.Stages[judged.Stage]);
                break;
            case AbortRequested abort:
                job.Abort(abort.Error);
                break;
            case ResultAdvanced result:
                job.Cursor!.Restore(result.Piece, result.IsHandedOut);
                break;
        }
    }

    private Attempt? Find(int serial) => job.Attempts.Find(new AttemptId(job.Number, serial));

    private void Begin(AttemptBegun begun)
    {
        Vertex vertex = job.Graph.Stages[begun.Stage].Vertices[begun.Vertex];
        if (vertex is { Stage.Role: StageRole.Commit, Attempt: { } interrupted })
        {
            End(interrupted);
            vertex.EnsureHistory().InterruptedCommits++;
        }

        // Losses are not journaled. A vertex that has an output starts again only because that output was lost.
        job.Lineage.FreeOutput(vertex);
        _running.Add(job.Attempts.Restore(vertex, absent, begun), new WorkerId(begun.Worker));
    }

    private void End(Attempt attempt)
    {
        _running.Remove(attempt);
        job.Attempts.End(attempt);
    }
}
