using DryadNet.Jobs;
using DryadNet.Protocol;
using DryadNet.Scheduling;
using Grpc.Core;
using Microsoft.Extensions.Logging;

namespace DryadNet.Cluster;

/// <summary>Admits workers, and turns what they say into the scheduler's events.</summary>
internal sealed class WorkerGate(ClusterPool pool, LeaseTable leases, ClusterToken token, ILogger log)
{
    /// <summary>Gives the workers of the head that ran before one lease to return, and then lets the recovered jobs go on.</summary>
    public async Task AwaitReturnsAsync()
    {
        leases.Grant(terms: 1, () => GiveUp(_ => true, "it did not return after the head's restart"));
        await pool.Reassembled;
        pool.Loop.Post(new RecoveryEnded());
    }

    public async Task ServeAsync(IAsyncStreamReader<WorkerEvent> events, IServerStreamWriter<WorkerOrder> orders, CancellationToken call)
    {
        if (!await events.MoveNext(call) || events.Current is not WorkerArrived { Slots: > 0 } arrival)
        {
            throw new RpcException(new Status(StatusCode.InvalidArgument, "A worker must first say who it is."));
        }

        await Reachability.CheckAsync(arrival, pool.Describe(), log, call);
        var expired = new TaskCompletionSource(TaskCreationOptions.RunContinuationsAsynchronously);
        using var ending = CancellationTokenSource.CreateLinkedTokenSource(call);
        using var worker = new WorkerLink(Admit(arrival), arrival with { Holdings = null }, token);
        Lease lease = leases.Grant(terms: 1, expired.SetResult);
        worker.Orders.Send(new Welcome(worker.Id, lease));
        pool.Add(worker, arrival.Holdings);
        pool.Lost.Forget(arrival.Name);
        if (arrival.Holdings is { } held)
        {
            log.WorkerIsBack(arrival.Name, held.Outputs.Length, held.Running.Length);
        }
        else
        {
            log.WorkerJoined(arrival.Name, arrival.Peer.Url, arrival.Slots);

            // One address has one worker, so there is no need to wait for the one that had it before.
            GiveUp(earlier => earlier.Peer.Url == arrival.Peer.Url, "it has restarted");
        }

        Task sending = worker.Orders.PumpAsync(orders, ending.Token);
        Task receiving = ReceiveAsync(worker, events, ending.Token);
        await Task.WhenAny(sending, receiving, expired.Task);
        leases.Revoke(lease);
        if (!pool.IsHandingOver)
        {
            pool.Remove(worker.Id);
        }

        if (worker.IsDismissed)
        {
            log.WorkerLeft(arrival.Name);

            // Hanging up first could reset the stream ahead of the dismissal.
            await receiving.WaitAsync(lease.Term, call).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
        }
        else if (!pool.IsClosing && !pool.IsHandingOver)
        {
            string reason = expired.Task.IsCompleted ? $"it sent no heartbeat for {lease.Term.TotalSeconds} s" : "its connection ended";
            pool.Lost.Add(arrival, reason);
            log.WorkerLost(arrival.Name, reason);
        }

        await ending.CancelAsync();
        await Task.WhenAll(sending, receiving);
    }

    private WorkerId Admit(WorkerArrived arrival) =>
        arrival.Holdings is not { Worker: var id } ? new WorkerId(pool.NextNumber())
        : pool.Roster.Admit(id, arrival.Peer.Membership) ? id
        : throw Calls.NotFound("The head has given this worker up, or was restarted with another state folder.");

    private void GiveUp(Func<WorkerArrived, bool> condition, string reason)
    {
        foreach (MemberRecord absent in pool.Roster.GiveUp(condition))
        {
            pool.Remove(absent.Id);
            pool.Lost.Add(absent.Arrival, reason);
            log.WorkerLost(absent.Arrival.Name, reason);
        }
    }

    private async Task ReceiveAsync(WorkerLink worker, IAsyncStreamReader<WorkerEvent> events, CancellationToken ending)
    {
        try
        {
            while (await events.MoveNext(ending))
            {
                Post(worker, events.Current);
            }
        }
        catch (Exception exception) when (Calls.HasEnded(exception)) { }
    }

    private void Post(WorkerLink worker, WorkerEvent happened)
    {
        switch (happened)
        {
            case AttemptReported ended:
                pool.Loop.Post(new AttemptEnded(ended.Report));
                break;
            case AttemptsAdvanced advanced:
                Array.ForEach(advanced.Attempts, attempt => pool.Loop.Post(new AttemptProgressed(attempt.Attempt, attempt.Progress)));
                break;
            case CopyReported copy:
                pool.Loop.Post(
                    new CopyEnded(
                        copy.From,
                        worker.Id,
                        copy.IsStored ? CopyOutcome.Copied
                            : copy.IsSourceLost ? CopyOutcome.SourceLost
                            : CopyOutcome.Refused
                    )
                );
                break;
            case DrainRequested:
                pool.Drain(worker);
                break;
        }
    }
}
