using System.Diagnostics;
using Grpc.Core;

namespace DryadNet.Protocol;

/// <summary>
/// Keeps a lease at the head alive, on a thread and a connection of its own so that no transfer delays it. A head that is silent may
/// only be paused, so the lease counts as lost only when a head disowns it or the restart time has passed.
/// </summary>
internal sealed class Heartbeat : IDisposable
{
    private const int BeatsPerLease = 6;

    private readonly CancellationTokenSource _stop = new();

    // Misses are counted, not timed, so that a process that was itself suspended asks the head before it gives up.
    private volatile int _misses;

    /// <param name="head">Where the lease is held.</param>
    /// <param name="lease">The lease.</param>
    /// <param name="lost">Called once if the head no longer knows the lease, or has not answered for its term and its restart time.</param>
    /// <param name="silent">Called at every beat while <see cref="IsHeadSilent"/>.</param>
    public Heartbeat(ServerAddress head, Lease lease, Action lost, Action? silent = null) =>
        new Thread(() => Run(head, lease, lost, silent)) { IsBackground = true, Name = "DryadNet heartbeat" }.Start();

    /// <summary>Whether the head has not answered for a whole term.</summary>
    public bool IsHeadSilent => _misses >= BeatsPerLease;

    /// <summary>Whether the head has been silent for the restart time too.</summary>
    public bool HasGivenUp { get; private set; }

    public void Dispose() => _stop.Cancel();

    private void Run(ServerAddress head, Lease lease, Action lost, Action? silent)
    {
        TimeSpan interval = lease.Term / BeatsPerLease;
        Connection? connection = null;
        Task? beat = null;
        TimeSpan spent = TimeSpan.Zero;
        while (!HasGivenUp && !_stop.Token.WaitHandle.WaitOne(spent < interval ? interval - spent : TimeSpan.Zero))
        {
            long started = Stopwatch.GetTimestamp();
            connection ??= new Connection(head);

            // A beat that is late is not given up, since its answer still shows that the head is there.
            beat ??= connection.CallAsync(HeadMethods.Renew, lease, _stop.Token);
            try
            {
                (_misses, beat) = beat.Wait(interval) ? (0, null) : (_misses + 1, beat);
            }
            catch (AggregateException failed) when (failed.InnerException is RpcException { StatusCode: StatusCode.NotFound })
            {
                break;
            }
            catch (AggregateException)
            {
                (_misses, beat) = (_misses + 1, null);
            }

            if (IsHeadSilent)
            {
                HasGivenUp = (_misses - BeatsPerLease) * interval >= lease.RestartTime;
                silent?.Invoke();
                if (_misses % BeatsPerLease == 0)
                {
                    // A machine that lost its power closes no connection, so its successor is found only by connecting anew.
                    connection.Dispose();
                    (connection, beat) = (null, null);
                }
            }

            spent = Stopwatch.GetElapsedTime(started);
        }

        connection?.Dispose();
        if (!_stop.IsCancellationRequested)
        {
            lost();
        }
    }
}
