using DryadNet.Jobs;
using DryadNet.Protocol;

namespace DryadNet.Monitoring;

/// <summary>Chooses the jobs that <c>dryad jobs</c> and the job browser list.</summary>
/// <param name="Text">Words that must all occur somewhere in what is known of a job, in any case.</param>
/// <param name="State">The state that a job must have. Running includes queued.</param>
internal sealed record JobFilter(string? Text = null, JobState? State = null)
{
    public bool Admits(JobSummary job) => StandsForQuery(job) && HasState(job.Status.State) && HasWords(job);

    public bool Admits(ProgramSummary program) =>
        Admits(new JobSummary(new JobStatus { Id = program.Id, State = program.State }, program.Program, program.Submitted, program.Error));

    /// <summary>A helper job is listed only in place of its query: until the query has a job of its own, or if the query failed in it.</summary>
    private static bool StandsForQuery(JobSummary job) =>
        job.Purpose switch
        {
            JobPurpose.Statistics => job.Status.State <= JobState.Running,
            JobPurpose.Columns => job.Status.State != JobState.Succeeded,
            JobPurpose.Fetch => job.Status.State == JobState.Failed,
            _ => true,
        };

    private bool HasState(JobState state) => State is null || state == State || (state, State) is (JobState.Queued, JobState.Running);

    private bool HasWords(JobSummary job)
    {
        string[] words = Text?.Split(' ', StringSplitOptions.RemoveEmptyEntries) ?? [];
        string known =
            words.Length == 0 ? "" : $"{job.Status.Id} {job.Name} {job.Program} {job.Origin?.Caller} {job.Data()} {job.Cause} {job.Error}";
        return Array.TrueForAll(words, word => known.Contains(word, StringComparison.OrdinalIgnoreCase));
    }
}
