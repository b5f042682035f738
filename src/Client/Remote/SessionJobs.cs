using DryadNet.Protocol;

namespace DryadNet.Remote;

/// <summary>The jobs of a session whose end the client still waits for. Thread-safe.</summary>
/// <param name="acknowledge">Tells the head that it may forget the job with this id.</param>
internal sealed class SessionJobs(Action<string> acknowledge)
{
    private readonly Lock _gate = new();
    private readonly Dictionary<string, RemoteJob> _jobs = [];

    public string[] Ids()
    {
        lock (_gate)
        {
            return [.. _jobs.Keys];
        }
    }

    public void Add(RemoteJob job)
    {
        lock (_gate)
        {
            _jobs.Add(job.Id, job);
        }
    }

    public void Remove(RemoteJob job)
    {
        lock (_gate)
        {
            _jobs.Remove(job.Id);
        }
    }

    /// <summary>Notes that the head has taken the job.</summary>
    /// <exception cref="OperationCanceledException">The link has broken since, so the next head must be asked too.</exception>
    public void Accept(RemoteJob job, HeadLink link)
    {
        lock (_gate)
        {
            link.Broken.ThrowIfCancellationRequested();
            job.IsAccepted = true;
            if (job.HasEnded)
            {
                acknowledge(job.Id);
            }
        }
    }

    /// <inheritdoc cref="RemoteJob.EndIfCanceled"/>
    public void EndCanceled()
    {
        lock (_gate)
        {
            Array.ForEach([.. _jobs.Values], job => job.EndIfCanceled());
        }
    }

    /// <summary>Fails each job for which there is a reason.</summary>
    public void Fail(Func<RemoteJob, string?> reasonFor)
    {
        lock (_gate)
        {
            foreach (RemoteJob job in _jobs.Values.ToArray())
            {
                if (reasonFor(job) is { } reason)
                {
                    _jobs.Remove(job.Id);
                    job.Fail($"{reason} Unless the job was already committing, its outputs are as they were. Run it again.");
                }
            }
        }
    }

    public void Handle(SessionEvent happened)
    {
        lock (_gate)
        {
            switch (happened)
            {
                case JobProgressed progressed when _jobs.GetValueOrDefault(progressed.Status.Id) is { HasEnded: false } job:
                    job.Status = progressed.Status;
                    break;
                case AttemptSummarized attempt when _jobs.GetValueOrDefault(attempt.JobId) is { HasEnded: false } job:
                    job.Observer?.Add(attempt.Summary);
                    break;
                case JobEnded { End: var end }:
                    _jobs.Remove(end.Status.Id, out RemoteJob? ended);
                    ended?.End(end);

                    // While a submission is still on its way, the head must remember the job, or it would run it again.
                    if (ended is not { IsAccepted: false })
                    {
                        acknowledge(end.Status.Id);
                    }

                    break;
            }
        }
    }
}
