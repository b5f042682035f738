using System.Diagnostics.CodeAnalysis;
using DryadNet.Jobs;
using DryadNet.Protocol;

namespace DryadNet.Cluster;

/// <summary>
/// One attempt in the daemon: get the job's files, locate the inputs, have a vertex host run it, and keep its output.
/// </summary>
[SuppressMessage("Design", "CA1001", Justification = "Its token source has no timer to free, and may be cancelled at any time.")]
internal sealed class WorkerAttempt(RunAttempt order, WorkerJob job, InputLocator inputs, HostPool hosts, WorkerOutputs outputs)
{
    private readonly CancellationTokenSource _cancellation = new();
    private readonly TaskCompletionSource _ended = new(TaskCreationOptions.RunContinuationsAsynchronously);
    private volatile HostedAttempt? _hosted;

    public string Name => order.Spec.AttemptName();

    public string JobId => job.Package.Id;

    public Task Ended => _ended.Task;

    public bool IsCommitting => order.IsCommit && _hosted is not null;

    public double Progress => _hosted?.Progress ?? 0;

    public void Cancel() => _ = _cancellation.CancelAsync();

    /// <summary>Never throws.</summary>
    public async Task<AttemptReport> RunAsync()
    {
        AttemptId id = order.Spec.Id;
        try
        {
            GrowingOutput? pipe = order.Spec.WritesPipe ? outputs.StartGrowing(id.Output) : null;
            await job.FetchFilesAsync().WaitAsync(_cancellation.Token);
            InputSources[] sources = await Task.WhenAll(
                order.Spec.Inputs.Select(input => inputs.LocateAsync(input, job, _cancellation.Token))
            );
            _cancellation.Token.ThrowIfCancellationRequested();
            ChannelSpace space = outputs.NewSpace(id.Output);
            HostedAttempt hosted = _hosted = hosts.Start(job.Order, new ExecuteAttempt(order.Spec, sources, space, inputs.Patience), pipe);
            using CancellationTokenRegistration registration = _cancellation.Token.Register(hosted.Interrupt);
            AttemptExecuted executed = await hosted.Ended;
            if (executed.Output is { } output)
            {
                outputs.Add(id.Output, output);
            }
            else
            {
                outputs.Free(space);
                job.DoubtFiles();
            }

            return executed.Report;
        }
        catch (Exception exception)
        {
            return _cancellation.IsCancellationRequested ? new AttemptReport(id, AttemptOutcome.Canceled)
                : exception is ChannelLostException lost
                    ? new AttemptReport(id, AttemptOutcome.LostInput) { Lost = lost.Location, Failure = Failure.From(lost) }
                : new AttemptReport(id, AttemptOutcome.Failed) { Failure = Failure.From(exception) };
        }
        finally
        {
            outputs.StopGrowing(id.Output);
            _ended.SetResult();
        }
    }
}
