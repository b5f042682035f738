using DryadNet.Jobs;
using DryadNet.Replaying;
using DryadNet.Scheduling;

namespace DryadNet.Coordination;

/// <summary>A submitted job, as its owner sees it. Thread-safe.</summary>
internal sealed class JobHandle(EventLoop loop, int number, string id)
{
    private readonly TaskCompletionSource<JobEnd> _end = new(TaskCreationOptions.RunContinuationsAsynchronously);
    private readonly Lock _gate = new();
    private TaskCompletionSource<ResultPiece?>? _piece;
    private Action<JobEnd>? _onEnd;
    private int _wanted;

    public int Number => number;

    public string Id => id;

    public JobStatus Status => loop.StatusOf(number) ?? _end.Task.Result.Status;

    /// <summary>The figures to show while the job's end waits for the journal to be synced. Used under the loop's lock.</summary>
    public JobStatus? LastStatus { get; set; }

    /// <summary>Ends, without throwing, once no attempt runs and all but the job's dataset is freed.</summary>
    public Task<JobEnd> Completion => _end.Task;

    /// <summary>Once the job has ended, the attempt that it failed of, if that was asked for.</summary>
    public HeldAttempt? Failed { get; set; }

    /// <summary>Called on the loop whenever <see cref="ReadResultAsync"/> may have been answered, for a reader that waits for more.</summary>
    public Action? OnAnswer { get; set; }

    /// <summary>Stops the job: as failed if there is an error, and otherwise as canceled.</summary>
    public void Abort(JobError? error = null) => loop.Post(new JobAborted(number, error));

    /// <summary>
    /// A piece of the result, counted from 0, or null once the job has ended, which asking for the piece after the last lets it do.
    /// Asking frees the pieces before. If a piece cannot be read, post <see cref="OutputLost"/> and ask for it again: it comes
    /// back with the same rows, or the job fails, unless you say that you used none of them. One request may be open at a time.
    /// </summary>
    public Task<ResultPiece?> ReadResultAsync(int index, bool isUntouched = false)
    {
        var piece = new TaskCompletionSource<ResultPiece?>(TaskCreationOptions.RunContinuationsAsynchronously);
        lock (_gate)
        {
            if (_end.Task.IsCompleted)
            {
                return Task.FromResult<ResultPiece?>(null);
            }

            _piece?.TrySetCanceled();
            (_piece, _wanted) = (piece, index);
        }

        loop.Post(new ResultRequested(number, index, isUntouched));
        return piece.Task;
    }

    /// <summary>
    /// Has a quick action called at the job's end, on the loop, so that it need not wait for the thread pool. It must not throw.
    /// </summary>
    public void OnEnd(Action<JobEnd> action)
    {
        lock (_gate)
        {
            if (_end.Task.IsCompleted)
            {
                action(_end.Task.Result);
            }
            else
            {
                _onEnd += action;
            }
        }
    }

    internal void Deliver(int index, ResultPiece piece)
    {
        lock (_gate)
        {
            if (index == _wanted)
            {
                _piece?.TrySetResult(piece);
                OnAnswer?.Invoke();
            }
        }
    }

    internal void Finish(JobEnd end)
    {
        lock (_gate)
        {
            if (_end.TrySetResult(end))
            {
                _piece?.TrySetResult(null);
                OnAnswer?.Invoke();
                _onEnd?.Invoke(end);
            }
        }
    }
}
