using DryadNet.Jobs;

namespace DryadNet.Scheduling.Model;

/// <summary>The words for each way in which a job can fail.</summary>
internal static class JobErrors
{
    private const int MostNames = 20;

    public static JobError Threw(JobManager job, Vertex vertex, Worker worker, Failure failure)
    {
        string location = failure.Location is null ? "" : $" at {failure.Location}";
        string attempts = vertex.History!.Failures == 1 ? "1 attempt" : $"{vertex.History.Failures} attempts";
        string where = job.Cluster.Options.IsCluster ? $", the last on {worker.Info.Name}" : "";
        return new JobError(
            $"{failure.Operator ?? vertex.Stage.Plan.Name} failed{location}: {failure.Message} (Job {job.Id}, vertex {vertex.Name}, "
                + $"{attempts}{where}.)",
            vertex.Name,
            failure
        );
    }

    public static JobError KillsWorkers(JobManager job, Vertex vertex, Worker last, int losses) =>
        About(
            job,
            vertex,
            $"{losses} workers were lost while they ran it, the last being {last.Info.Name}. It may be using up their memory; "
                + "see the workers' logs."
        );

    public static JobError CommitInterrupted(JobManager job, Vertex vertex, Worker worker, Failure? cause) =>
        About(
            job,
            vertex,
            $"the commit on {worker.Info.Name} was interrupted, "
                + (vertex.Stage.Plan.MayRepeat ? "as were those before it." : "and a commit never runs twice.")
                + " Each output is either as it was or complete.",
            cause
        );

    public static JobError CommitCanceled(JobManager job, Vertex vertex) =>
        About(job, vertex, "the job was canceled, and its commit was interrupted. Each output is either as it was or complete.");

    public static JobError Overdue(JobManager job, Vertex vertex, Worker worker) =>
        About(job, vertex, $"it was stopped on {worker.Info.Name}, because it still ran long after the job was canceled.");

    public static JobError Unreadable(JobManager job, Vertex vertex, Worker holder, string reason) =>
        About(
            job,
            vertex,
            $"its output was lost again and again, last on {holder.Info.Name}. Check the workers' scratch folders, "
                + $"and that they can reach each other. {reason}"
        );

    public static JobError DatasetLost(JobManager job, Vertex vertex) =>
        About(
            job,
            vertex,
            "every worker that held a partition of a materialized table or an uploaded collection was lost. Materialize the table again, "
                + "or run the query again."
        );

    public static JobError SourceChanged(JobManager job, Vertex vertex) =>
        About(job, vertex, "the source had to be listed again, and had changed. Run the job again once nothing writes to its input.");

    public static JobError DeliveredRowsChanged(JobManager job, Vertex vertex) =>
        About(
            job,
            vertex,
            "rows had to be computed again, and differ from those that were already delivered. "
                + "Use functions that always give the same result, or materialize the query first."
        );

    public static JobError CommittedRowsChanged(JobManager job, Vertex vertex) =>
        About(
            job,
            vertex,
            "rows had to be computed again, and differ from those that were already committed. "
                + "Use functions that always give the same result."
        );

    public static JobError NoWorkers(JobManager job, TimeSpan waited) =>
        new(
            $"Job {job.Id} failed: the cluster has had no usable worker for {waited.TotalMinutes} minutes. Start one with 'dryad worker'.",
            null,
            null
        );

    public static JobError WorkersMissing(JobManager job, Vertex[] stranded)
    {
        string[] missing = [.. stranded.SelectMany(vertex => vertex.Workers!.Names).Distinct()];
        return About(
            job,
            stranded[0],
            missing.Length == 0
                ? "it reads splits together that lie on different workers. Repartition one of its sources first."
                : $"some of its splits can be read only on {Listed(missing)}, and the cluster has no such worker. "
                    + "Start it with 'dryad worker --name', or correct the source's Locations. 'dryad workers' lists the workers."
        );

        static string Listed(string[] names) =>
            string.Join(", ", names.Order(StringComparer.Ordinal).Take(MostNames).Select(name => $"'{name}'"))
            + (names.Length > MostNames ? $" and {names.Length - MostNames} more" : "");
    }

    public static JobError UnknownDataset(JobManager job) =>
        new(
            $"Job {job.Id} failed: it reads a materialized table that was disposed, or that the cluster no longer has. "
                + "Materialize it again.",
            null,
            null
        );

    public static JobError TooManyPartitions(JobManager job, Stage stage, int most) =>
        new(
            $"{stage.Plan.Name} failed: it asks for {stage.Buckets} partitions, and the limit is {most}. "
                + $"Ask for fewer, or leave the count out. (Job {job.Id}.)",
            null,
            null
        );

    public static JobError Defect(JobManager job, string what) =>
        new($"Job {job.Id} failed on a defect in DryadNet, please report it: {what}.", null, null);

    private static JobError About(JobManager job, Vertex vertex, string why, Failure? cause = null) =>
        new($"{vertex.Stage.Plan.Name} failed: {why} (Job {job.Id}, vertex {vertex.Name}.)", vertex.Name, cause);
}
