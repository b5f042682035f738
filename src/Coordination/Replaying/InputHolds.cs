using DryadNet.Jobs;
using DryadNet.Scheduling;

namespace DryadNet.Replaying;

/// <summary>The last attempt of the vertex that made its job fail. Its inputs stay until <paramref name="Release"/> is called.</summary>
internal sealed record HeldAttempt(AttemptSpec Spec, StageRole Role, Action Release)
{
    /// <summary>Why it must not run again, or null.</summary>
    public string? Refusal => Role is StageRole.Commit ? "it commits the job's outputs, which a replay never touches." : null;
}

/// <summary>
/// Puts off freeing what a failed attempt read, until its vertex has succeeded or it is known whether it is what its job failed of.
/// The event loop calls it under its lock.
/// </summary>
/// <param name="gate">The event loop's lock.</param>
/// <param name="free">Frees a copy of an output.</param>
internal sealed class InputHolds(Lock gate, Action<FreeOutput> free)
{
    private readonly Dictionary<int, Job> _jobs = [];

    // Made at the first failure, so that other programs never compile it.
    private Dictionary<OutputId, Hold>? _holds;
    private bool _isLoss;

    public void Watch(JobSubmitted job) => _jobs.Add(job.Job, new Job(job.Plan));

    public void OnStarted(AttemptSpec attempt) => _jobs.GetValueOrDefault(attempt.Id.Job)?.Running[attempt.Id.Serial] = attempt;

    /// <summary>Called before the scheduler handles the event.</summary>
    public void Observe(SchedulerEvent happened)
    {
        // A copy that is given up as bad must go at once, since a good one may be put in its place.
        _isLoss = happened is OutputLost or CopyEnded or AttemptEnded { Report.Outcome: AttemptOutcome.LostInput };
        if (
            happened is not AttemptEnded { Report: var report }
            || !_jobs.TryGetValue(report.Attempt.Job, out Job? job)
            || !job.Running.Remove(report.Attempt.Serial, out AttemptSpec? attempt)
        )
        {
            return;
        }

        bool hasFailed = !_isLoss && (report.Failure ?? report.Result?.DeferredFailure) is not null;
        AttemptSpec? earlier = null;
        if (hasFailed || report.Outcome == AttemptOutcome.Succeeded)
        {
            job.Failed.Remove(attempt.Vertex, out earlier);
        }

        if (hasFailed)
        {
            Take(job.Failed[attempt.Vertex] = attempt);
        }

        if (earlier is not null)
        {
            Release(earlier);
        }
    }

    /// <summary>Frees the copy now, or once it is no longer held.</summary>
    public void Free(FreeOutput command)
    {
        if (_holds is null || _isLoss || !TryPutOff(command))
        {
            free(command);
        }
    }

    /// <summary>Lets go of all that was held for the job, except for the attempt that it failed of.</summary>
    public HeldAttempt? Finish(FinishJob finish)
    {
        if (!_jobs.Remove(finish.Job, out Job? job))
        {
            return null;
        }

        AttemptSpec? cause = null;
        if (finish.End.Error is { VertexId: { } vertex, Cause: not null })
        {
            job.Failed.Remove(vertex, out cause);
        }

        foreach (AttemptSpec other in job.Failed.Values)
        {
            Release(other);
        }

        return cause is null ? null : new HeldAttempt(cause, job.Plan.Stages[cause.Stage.Value].Role, () => Release(cause));
    }

    private static IEnumerable<OutputId> InputsOf(AttemptSpec attempt) =>
        KitWriter.PiecesOf(attempt).Select(piece => piece.Location.Output).Distinct();

    private bool TryPutOff(FreeOutput command)
    {
        Hold? hold = _holds!.GetValueOrDefault(command.Location.Output);
        hold?.PutOff.Add(command);
        return hold is not null;
    }

    private void Take(AttemptSpec attempt)
    {
        _holds ??= [];
        foreach (OutputId output in InputsOf(attempt))
        {
            (_holds.GetValueOrDefault(output) ?? (_holds[output] = new Hold())).Holders++;
        }
    }

    private void Release(AttemptSpec attempt)
    {
        lock (gate)
        {
            foreach (OutputId output in InputsOf(attempt))
            {
                if (--_holds![output].Holders == 0 && _holds.Remove(output, out Hold? hold))
                {
                    hold.PutOff.ForEach(free);
                }
            }
        }
    }

    private sealed class Job(JobPlan plan)
    {
        public JobPlan Plan => plan;

        public Dictionary<int, AttemptSpec> Running { get; } = [];

        /// <summary>By vertex.</summary>
        public Dictionary<string, AttemptSpec> Failed { get; } = [];
    }

    private sealed class Hold
    {
        public int Holders { get; set; }

        public List<FreeOutput> PutOff { get; } = [];
    }
}
