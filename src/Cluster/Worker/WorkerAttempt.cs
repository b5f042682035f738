using System.Diagnostics.CodeAnalysis;
using DryadNet.Jobs;
using DryadNet.Protocol;

namespace DryadNet.Cluster;

/// <summary>
/// One attempt in the daemon: get the job's files, fetch the remote inputs, have a vertex host run it, and keep its output.
/// </summary>
[SuppressMessage("Design", "CA1001", Justification = "Its token source has no timer to free, and may be cancelled at any time.")]
internal sealed class WorkerAttempt(RunAttempt order, WorkerJob job, InputFetcher fetcher, HostPool hosts, OutputFiles outputs)
{
    /// <summary>The share of an attempt's progress that stands for fetching, if it has remote input.</summary>
    private const double FetchShare = 0.2;

    private readonly CancellationTokenSource _cancellation = new();
    private readonly TaskCompletionSource _ended = new(TaskCreationOptions.RunContinuationsAsynchronously);
    private readonly FetchProgress _fetch = new();
    private volatile HostedAttempt? _hosted;

    public string Name => order.Spec.AttemptName();

    public string JobId => job.Package.Id;

    public Task Ended => _ended.Task;

    public bool IsCommitting => order.IsCommit && _hosted is not null;

    public double Progress =>
        _fetch.Share is { } fetched ? (FetchShare * fetched) + ((1 - FetchShare) * (_hosted?.Progress ?? 0)) : _hosted?.Progress ?? 0;

    public void Cancel() => _ = _cancellation.CancelAsync();

    /// <summary>Never throws.</summary>
    public async Task<AttemptReport> RunAsync()
    {
        AttemptId id = order.Spec.Id;
        try
        {
            string path = outputs.NewPath(id.Output);
            if (order.Spec.WritesPipe)
            {
                outputs.StartGrowing(id.Output, path);
            }

            await job.FetchFilesAsync().WaitAsync(_cancellation.Token);
            using Spool spool = fetcher.NewSpool();
            LocalPiece?[][] inputs = await fetcher.FetchAsync(order.Spec.Inputs, job, spool, _fetch, _cancellation.Token);
            _cancellation.Token.ThrowIfCancellationRequested();
            HostedAttempt hosted = _hosted = hosts.Start(
                job.Order,
                new ExecuteAttempt(order.Spec, inputs, path) { RelayPath = fetcher.RelayFor(order.Spec.Inputs) }
            );
            using CancellationTokenRegistration registration = _cancellation.Token.Register(hosted.Interrupt);
            AttemptExecuted executed = await hosted.Ended;
            if (executed.Index is { } index)
            {
                outputs.Add(id.Output, new OutputFile(path, index));
            }
            else
            {
                PrivateFiles.Remove(path);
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
