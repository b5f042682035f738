using System.Diagnostics.CodeAnalysis;
using DryadNet.Execution;
using DryadNet.Jobs;
using DryadNet.Protocol;
using DryadNet.Vertex;
using DryadNet.Watching;

namespace DryadNet.Remote;

/// <summary>A job on a cluster, as its client sees it.</summary>
[SuppressMessage("Design", "CA1001", Justification = "Its token source has no timer to free, and may be cancelled at any time.")]
internal sealed class RemoteJob(RemoteSession session, string id, JobPlan plan, string scratchDirectory, IJobObserver? observer)
    : IRunningJob
{
    private readonly TaskCompletionSource<JobEnd> _end = new(TaskCreationOptions.RunContinuationsAsynchronously);
    private readonly TaskCompletionSource<JobOutcome> _outcome = new(TaskCreationOptions.RunContinuationsAsynchronously);
    private readonly CancellationTokenSource _givenUp = new();
    private volatile CancelRequest? _cancellation;

    public string Id => id;

    /// <summary>Whether a head has said that it took the job.</summary>
    public bool IsAccepted { get; set; }

    public bool HasEnded => _end.Task.IsCompleted;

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
        using var reader = new ResultStream(session, id, scratchDirectory, cancellationToken, _givenUp.Token);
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
        if (HasEnded)
        {
            return;
        }

        Status = end.Status;
        JobError? error = end.Error is { EndsWithCommand: true } kept
            ? kept with
            {
                Message = $"{kept.Message} --head {session.Address.Origin}",
            }
            : end.Error;
        _end.TrySetResult(end with { Error = error });
    }

    /// <summary>Only the workers can look at the outputs, and they are out of reach.</summary>
    public void Fail(string message)
    {
        JobError error = new JobError(message, null, null).Telling(OutputStatus.Of(plan, _ => CommitState.Unknown));
        End(new JobEnd(Status with { State = JobState.Failed }, error, null));
        _ = _givenUp.CancelAsync();
    }

    /// <summary>Ends a job that was told to stop while the head is away, so that its caller need not wait for the head.</summary>
    public void EndIfCanceled()
    {
        if (_cancellation is not { } request || HasEnded)
        {
            return;
        }

        if (request.Error is null && OutputStatus.Of(plan, _ => CommitState.Unknown) is null)
        {
            End(new JobEnd(Status with { State = JobState.Canceled }, null, null));
            _ = _givenUp.CancelAsync();
        }
        else
        {
            Fail(request.Error?.Message ?? $"Job {id} was cancelled while {session.Address} was away. It stops when the head is back.");
        }
    }

    private void Complete(JobEnd end) => _outcome.SetResult(JobOutcome.Of(id, end));

    private void Abort(JobError? error)
    {
        // A session that has ended is about to fail its jobs with the reason, which a cancel would hide.
        if (!_end.Task.IsCompleted && !session.Ended.IsCancellationRequested)
        {
            session.Tell(HeadMethods.Cancel, _cancellation = new CancelRequest(id, error));
            if (session.IsHeadAway)
            {
                EndIfCanceled();
            }
        }
    }
}
