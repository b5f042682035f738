using DryadNet.Jobs;
using DryadNet.Vertex;

namespace DryadNet.Execution;

/// <summary>A job in this process, as its client sees it.</summary>
internal sealed class LocalJob : IRunningJob
{
    private readonly TaskCompletionSource<JobOutcome> _outcome = new(TaskCreationOptions.RunContinuationsAsynchronously);
    private readonly JobHandle _handle;
    private readonly LocalWorker _worker;
    private readonly LocalKeeper? _keeper;

    public LocalJob(JobHandle handle, LocalWorker worker, JobSubmission submission, LocalKeeper? keeper)
    {
        _handle = handle;
        _worker = worker;
        _keeper = keeper;
        if (submission is { Progress: null, Observer: null })
        {
            handle.OnEnd(Complete);
        }
        else
        {
            new ProgressReporter(submission.Progress, submission.Observer, () => Status, handle.Completion, handle.Abort).Start(Complete);
        }
    }

    public JobStatus Status
    {
        get
        {
            _worker.PostProgress(_handle.Number);
            return _handle.Status;
        }
    }

    public Task<JobOutcome> Completion => _outcome.Task;

    public void Cancel() => _handle.Abort();

    public IEnumerable<RowSegment> Results(CancellationToken cancellationToken)
    {
        using CancellationTokenRegistration registration = cancellationToken.UnsafeRegister(static job => ((LocalJob)job!).Cancel(), this);
        try
        {
            for (int index = 0; _handle.ReadResultAsync(index).GetAwaiter().GetResult() is { } piece; index++)
            {
                if (_worker.Outputs.Pin(piece.Location.Output) is not { } output)
                {
                    // Only the end of the job frees a piece that the client has not passed.
                    break;
                }

                try
                {
                    for (int partition = 0; partition < piece.PartitionCount; partition++)
                    {
                        if (_handle.Completion.IsCompleted || cancellationToken.IsCancellationRequested)
                        {
                            yield break;
                        }

                        if (output.Partitions[partition] is { } rows)
                        {
                            yield return rows;
                        }
                    }
                }
                finally
                {
                    _worker.Outputs.Unpin(piece.Location.Output);
                }
            }
        }
        finally
        {
            Cancel();
        }
    }

    private void Complete(JobEnd end)
    {
        if (_handle.Failed is { } attempt)
        {
            _keeper!.Keep(attempt, end.Error!, error => Conclude(end with { Error = error }));
        }
        else
        {
            Conclude(end);
        }
    }

    private void Conclude(JobEnd end) => _outcome.TrySetResult(JobOutcome.Of(_handle.Id, end));
}
