namespace DryadNet.Jobs;

/// <summary>What the vertex that cleans up after a job found.</summary>
/// <param name="Commits">For each output, whether the job committed it.</param>
/// <param name="Problems">What it could not remove, as warnings.</param>
internal sealed record CleanupReport(CommitState[] Commits, string[] Problems);
