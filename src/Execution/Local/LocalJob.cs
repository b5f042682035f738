using DryadNet.Coordination;
using DryadNet.Jobs;
using DryadNet.Vertex;

namespace DryadNet.Execution;

/// <summary>A job in this process, as its client sees it.</summary>
internal sealed class LocalJob : IRunningJob
{
    private readonly TaskCompletionSource<JobOutcome> _outcome = new(TaskCreationOptions.RunContinuationsAsynchronously);
    private readonly JobHandle _handle;
    private readonly LocalWorker _worker;
    private readonly LiveResult? _live;
    private readonly LocalKeeper? _keeper;

    public LocalJob(JobHandle handle, LocalWorker worker, JobSubmission submission, LiveResult? live, LocalKeeper? keeper)
    {
        _handle = handle;
        _worker = worker;
        _keeper = keeper;
        _live = live;
        handle.OnAnswer = live is null ? null : live.Wake;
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
            for (int index = 0; !_handle.Completion.IsCompleted; index++)
            {
                foreach (RowSegment rows in Piece(index))
                {
                    if (_handle.Completion.IsCompleted || cancellationToken.IsCancellationRequested)
                    {
                        yield break;
                    }

                    yield return rows;
                }
            }
        }
        finally
        {
            _live?.EndRead();
            Cancel();
        }
    }

    /// <summary>What one vertex gives while it runs, and then what it leaves as its output.</summary>
    private IEnumerable<RowSegment> Piece(int index)
    {
        Task<ResultPiece?> ended = _handle.ReadResultAsync(index);
        while (_live?.Read(index, ended) is { } rows)
        {
            yield return rows;
        }

        if (ended.GetAwaiter().GetResult() is not { } piece || _worker.Outputs.Pin(piece.Location.Output) is not { } output)
        {
            // Only the end of the job frees a piece that the client has not passed.
            _handle.Completion.Wait();
            yield break;
        }

        try
        {
            foreach (RowStore rows in output.Partitions.Take(piece.PartitionCount).OfType<RowStore>())
            {
                yield return rows;
            }
        }
        finally
        {
            _worker.Outputs.Unpin(piece.Location.Output);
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
