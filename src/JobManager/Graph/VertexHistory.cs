using DryadNet.Jobs;

namespace DryadNet.Scheduling.Model;

/// <summary>What went wrong with a vertex. Most have none.</summary>
internal sealed class VertexHistory
{
    public int Failures { get; set; }

    public Failure? LastFailure { get; set; }

    /// <summary>Where it failed, latest last.</summary>
    public List<Worker> FailedOn { get; } = [];

    /// <summary>Where it failed, or left an output that could not be read.</summary>
    public List<Worker> Avoids { get; } = [];

    public int WorkerLosses { get; set; }

    /// <summary>Outputs that could not be read, and attempts that stopped unasked.</summary>
    public int Mishaps { get; set; }

    /// <summary>For a commit: its attempts that ended unexpectedly, each of which may have changed an output.</summary>
    public int InterruptedCommits { get; set; }

    public int Copies { get; set; }

    public bool RunsAlone { get; set; }

    /// <summary>In a prefix stage: what was thrown after the rows of its output, and where.</summary>
    public (Failure Failure, Worker Worker)? Deferred { get; set; }

    /// <summary>Whether <see cref="Deferred"/> is not to be retried, and ends the stage's output.</summary>
    public bool IsDeferredFinal { get; set; }

    /// <summary>Why it is <see cref="VertexState.Failed"/>.</summary>
    public JobError? Error { get; set; }
}
