using System.Diagnostics;
using Grpc.Core;

namespace DryadNet.Protocol;

/// <summary>Keeps a lease at the head alive, on a thread and a connection of its own so that no transfer delays it.</summary>
internal sealed class Heartbeat : IDisposable
{
    private const int BeatsPerLease = 6;

    private readonly CancellationTokenSource _stop = new();

    /// <param name="head">Where the lease is held.</param>
    /// <param name="lease">The lease.</param>
    /// <param name="lost">Called once if the head no longer knows the lease, or has not answered for its whole term.</param>
    public Heartbeat(ServerAddress head, Lease lease, Action lost) =>
        new Thread(() => Run(head, lease, lost)) { IsBackground = true, Name = "DryadNet heartbeat" }.Start();

    public void Dispose() => _stop.Cancel();

    private void Run(ServerAddress head, Lease lease, Action lost)
    {
        TimeSpan interval = lease.Term / BeatsPerLease;
        Connection? connection = null;
        Task? beat = null;

        // Misses are counted, not timed, so that a process that was itself suspended asks the head before it gives up.
        int misses = 0;
        TimeSpan spent = TimeSpan.Zero;
        while (misses < BeatsPerLease && !_stop.Token.WaitHandle.WaitOne(spent < interval ? interval - spent : TimeSpan.Zero))
        {
            long started = Stopwatch.GetTimestamp();
            connection ??= new Connection(head);

            // A beat that is late is not given up, since its answer still shows that the head is there.
            beat ??= connection.CallAsync(HeadMethods.Renew, lease, _stop.Token);
            try
            {
                (misses, beat) = beat.Wait(interval) ? (0, null) : (misses + 1, beat);
            }
            catch (AggregateException failed)
            {
                (misses, beat) = (
                    failed.InnerException is RpcException { StatusCode: StatusCode.NotFound } ? BeatsPerLease : misses + 1,
                    null
                );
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
