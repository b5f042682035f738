using DryadNet.Jobs;

namespace DryadNet.Scheduling.Model;

/// <summary>Takes over what a worker has kept from an earlier head, and has it stop and delete what the journal does not know.</summary>
internal static class ReturningWorker
{
    public static void Admit(ClusterState cluster, Worker worker, WorkerReturned returned)
    {
        // The outputs come first, since the end of an attempt may free some of them.
        HashSet<OutputId> unknown = [.. returned.Outputs.Where(output => !cluster.Outputs.TryAddHolder(output, worker))];
        HashSet<AttemptId> running = [.. returned.Running];
        unknown.ExceptWith(running.Select(attempt => attempt.Output));

        List<Attempt> expected = cluster.Recovery?.TakeAttemptsOf(worker.Id) ?? [];
        expected.RemoveAll(attempt => !attempt.Worker.Running.Contains(attempt));
        foreach (Attempt attempt in expected.OrderBy(attempt => attempt.Spec.Id.Serial))
        {
            JobManager job = attempt.Vertex.Stage.Job;
            AttemptId id = attempt.Spec.Id;
            job.Attempts.Move(attempt, worker);
            if (running.Remove(id))
            {
                job.Attempts.CancelIfAbandoned(attempt);
            }
            else if (Array.Find(returned.Ended, report => report.Attempt == id) is { } report && Counts(report, attempt, unknown))
            {
                unknown.Remove(id.Output);
                job.OnEnded(report);
            }
            else
            {
                // Workers keep the report of every commit, so a commit that is not reported never started.
                job.OnVanished(attempt);
            }
        }

        foreach (AttemptId stray in running)
        {
            cluster.Workers.AddStray(worker, stray);
            cluster.Emit(new CancelAttempt(worker.Id, stray));
        }

        foreach (OutputId output in unknown)
        {
            cluster.Emit(new FreeOutput(new OutputLocation(output, worker.Id)));
        }
    }

    /// <summary>A success is of no use if the earlier head has already had its output deleted, unless it is a commit's.</summary>
    private static bool Counts(AttemptReport report, Attempt attempt, HashSet<OutputId> held) =>
        report.Outcome != AttemptOutcome.Succeeded || attempt.Vertex.Stage.Role == StageRole.Commit || held.Contains(report.Attempt.Output);
}
