using DryadNet.Execution;
using DryadNet.Jobs;
using DryadNet.Protocol;
using DryadNet.Vertex;
using DryadNet.Watching;

namespace DryadNet.Remote;

/// <summary>A job on a cluster, as its client sees it.</summary>
internal sealed class RemoteJob(RemoteSession session, string id, JobPlan plan, string scratchDirectory, IJobObserver? observer)
    : IRunningJob
{
    private readonly TaskCompletionSource<JobEnd> _end = new(TaskCreationOptions.RunContinuationsAsynchronously);
    private readonly TaskCompletionSource<JobOutcome> _outcome = new(TaskCreationOptions.RunContinuationsAsynchronously);

    public string Id => id;

    public IJobObserver? Observer => observer;

    public JobStatus Status { get; set; } = new() { Id = id };

    public Task<JobOutcome> Completion => _outcome.Task;

    /// <summary>Called once the head has taken the job.</summary>
    public void Watch(IProgress<JobStatus>? progress)
    {
        if (progress is null && observer is null)
        {
            _end.Task.ContinueWith(
                end => Complete(end.Result),
                CancellationToken.None,
                TaskContinuationOptions.ExecuteSynchronously,
                TaskScheduler.Default
            );
        }
        else
        {
            new ProgressReporter(progress, observer, () => Status, _end.Task, Abort).Start(Complete);
        }
    }

    public void Cancel() => Abort(null);

    public IEnumerable<RowSegment> Results(CancellationToken cancellationToken)
    {
        using CancellationTokenRegistration registration = cancellationToken.Register(Cancel);
        using var reader = new ResultStream(session, id, scratchDirectory, cancellationToken);
        try
        {
            while (!_end.Task.IsCompleted && reader.NextAsync().GetAwaiter().GetResult() is { } rows)
            {
                yield return rows;
            }
        }
        finally
        {
            if (!reader.IsAtEnd)
            {
                Cancel();
            }
        }
    }

    public void End(JobEnd end)
    {
        Status = end.Status;
        JobError? error = end.Error is { EndsWithCommand: true } kept
            ? kept with
            {
                Message = $"{kept.Message} --head {session.Head.Address.Origin}",
            }
            : end.Error;
        _end.TrySetResult(end with { Error = error });
    }

    /// <summary>Only the workers can look at the outputs, and they are out of reach.</summary>
    public void Fail(string message)
    {
        JobError error = new JobError(message, null, null).Telling(OutputStatus.Of(plan, _ => CommitState.Unknown));
        End(new JobEnd(Status with { State = JobState.Failed }, error, null));
    }

    private void Complete(JobEnd end) => _outcome.SetResult(JobOutcome.Of(id, end));

    private void Abort(JobError? error)
    {
        if (!_end.Task.IsCompleted)
        {
            session.Tell(HeadMethods.Cancel, new CancelRequest(id, error));
        }
    }
}
