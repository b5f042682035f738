using DryadNet.Execution;
using DryadNet.Watching;

namespace DryadNet;

/// <summary>A job that was submitted.</summary>
public sealed class DryadJob
{
    private readonly Func<JobStatus> _status;
    private readonly Action _cancel;
    private readonly Task<JobStatus> _completion;

    /// <param name="status">Gives the latest figures.</param>
    /// <param name="cancel">Asks the job to stop.</param>
    /// <param name="completion">Ends with the job, and throws what <see cref="Wait"/> is to throw.</param>
    internal DryadJob(Func<JobStatus> status, Action cancel, Task<JobStatus> completion)
    {
        _status = status;
        _cancel = cancel;
        _completion = completion;
    }

    internal DryadJob(IRunningJob job)
        : this(() => job.Status, job.Cancel, Conclude(job.Completion)) { }

    /// <summary>The job's figures at this moment.</summary>
    public JobStatus Status => _status();

    /// <summary>Asks the job to stop, and returns at once. A job that has ended stays as it is.</summary>
    public void Cancel() => _cancel();

    /// <summary>Waits for the job's end. The token ends the wait, not the job.</summary>
    /// <exception cref="DryadJobException">The job failed.</exception>
    /// <exception cref="OperationCanceledException">The job or the wait was cancelled.</exception>
    public JobStatus Wait(CancellationToken cancellationToken = default) => WaitAsync(cancellationToken).GetAwaiter().GetResult();

    /// <inheritdoc cref="Wait"/>
    public Task<JobStatus> WaitAsync(CancellationToken cancellationToken = default) => _completion.WaitAsync(cancellationToken);

    private static async Task<JobStatus> Conclude(Task<JobOutcome> completion)
    {
        JobOutcome ended = await completion.ConfigureAwait(false);
        TerminalProgress.Refresh();
        return ended.OrThrow(CancellationToken.None).Status;
    }
}
