using DryadNet.Jobs;
using DryadNet.Protocol;

namespace DryadNet.Cluster;

/// <summary>An attempt that was given to a vertex host.</summary>
internal sealed class HostedAttempt(HostProcess host, AttemptId id, JobPackage package, GrowingOutput? pipe)
{
    private readonly TaskCompletionSource<AttemptExecuted> _ended = new(TaskCreationOptions.RunContinuationsAsynchronously);

    public AttemptId Id => id;

    public JobPackage Package => package;

    /// <summary>Its output so far, if other attempts read that while it runs.</summary>
    public GrowingOutput? Pipe => pipe;

    /// <summary>Ends once none of the attempt's code runs any more.</summary>
    public Task<AttemptExecuted> Ended => _ended.Task;

    public double Progress { get; set; }

    public bool IsInterrupted { get; set; }

    /// <summary>Whether it has had its time to stop, and has not.</summary>
    public bool IsStuck { get; set; }

    public void Interrupt() => _ = host.InterruptAsync(this);

    public void End(AttemptExecuted executed) => _ended.SetResult(executed);
}
