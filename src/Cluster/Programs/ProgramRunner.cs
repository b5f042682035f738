using System.Collections.Concurrent;
using DryadNet.Protocol;
using Grpc.Core;
using Microsoft.Extensions.Logging;

namespace DryadNet.Cluster;

/// <summary>
/// Runs a worker's submitted programs. It polls the head on a connection of its own, apart from the worker's membership, so the
/// programs run on while the head is away, and their output and exit codes wait for its return. Programs take no slots: one that
/// waits for its own job must not keep that job from running.
/// </summary>
internal sealed class ProgramRunner : IAsyncDisposable
{
    private const int RuntimesToLookFor = 10;
    private static readonly TimeSpan RetryInterval = TimeSpan.FromMilliseconds(250);
    private static readonly TimeSpan LeastCallTime = TimeSpan.FromSeconds(5);
    private static readonly TimeSpan MostCallTime = TimeSpan.FromSeconds(30);
    private static readonly TimeSpan FarewellTime = TimeSpan.FromSeconds(3);

    private readonly Guid _id = Guid.NewGuid();
    private readonly int[] _runtimes = [.. Enumerable.Range(Environment.Version.Major, RuntimesToLookFor).Where(Runtimes.Has)];
    private readonly ConcurrentDictionary<string, ProgramProcess> _programs = new();
    private readonly CancellationTokenSource _overdue = new();
    private readonly CancellationTokenSource _closed = new();
    private readonly WorkerOptions _options;
    private readonly string _folder;
    private readonly BlobStore _blobs;
    private readonly MemoryGuard _guard;
    private readonly Func<bool> _isJoined;
    private readonly ILogger _log;
    private readonly CancellationToken _drain;
    private readonly CancellationToken _quit;
    private readonly CancellationTokenRegistration _draining;
    private readonly Task _polling;
    private volatile bool _isClosing;

    /// <param name="options">The worker's.</param>
    /// <param name="scratch">The worker's own folder.</param>
    /// <param name="blobs">The worker's shipped files.</param>
    /// <param name="guard">Keeps programs and vertex hosts within the worker's memory.</param>
    /// <param name="isJoined">Whether the head has admitted the worker. It takes new programs only then.</param>
    /// <param name="log">The worker's.</param>
    /// <param name="drain">After this it takes no more programs, and those that it has get the drain time to end.</param>
    /// <param name="quit">After this they are killed without waiting.</param>
    public ProgramRunner(
        WorkerOptions options,
        string scratch,
        BlobStore blobs,
        MemoryGuard guard,
        Func<bool> isJoined,
        ILogger log,
        CancellationToken drain,
        CancellationToken quit
    )
    {
        _guard = guard;
        (_options, _folder, _blobs, _isJoined, _log, _drain, _quit) = (options, scratch, blobs, isJoined, log, drain, quit);
        _draining = drain.Register(() => _overdue.CancelAfter(options.DrainTime));
        _polling = Task.Run(PollAsync, CancellationToken.None);
    }

    private bool TakesPrograms => _isJoined() && !_isClosing && !_drain.IsCancellationRequested;

    /// <summary>Waits for the programs if the worker is draining, stops those that are left, and tells the head how they ended.</summary>
    public async ValueTask DisposeAsync()
    {
        _isClosing = true;
        using var impatient = CancellationTokenSource.CreateLinkedTokenSource(_overdue.Token, _quit);
        if (_drain.IsCancellationRequested && _programs.Count is > 0 and int count)
        {
            _log.AwaitingPrograms(count);
            await WaitUntilReportedAsync(impatient.Token);
        }

        StopAll(ProgramProcess.StopTime);
        await AllEndedAsync().WaitAsync(_quit).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
        StopAll(TimeSpan.Zero);
        await AllEndedAsync();
        using var farewell = new CancellationTokenSource(FarewellTime);
        await WaitUntilReportedAsync(farewell.Token);
        await _closed.CancelAsync();
        await _polling;
        await AllEndedAsync();
        await _draining.DisposeAsync();
        _overdue.Dispose();
        _closed.Dispose();
    }

    private async Task AllEndedAsync() => await Task.WhenAll(_programs.Values.Select(program => program.Ended));

    private void StopAll(TimeSpan grace)
    {
        foreach (ProgramProcess program in _programs.Values)
        {
            program.Stop($"Its worker {_options.Name} was stopped. It is not run again, since it may have had effects.", grace);
        }
    }

    private async Task WaitUntilReportedAsync(CancellationToken enough)
    {
        while (!_programs.IsEmpty && !enough.IsCancellationRequested)
        {
            await Task.Delay(RetryInterval, enough).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
        }
    }

    private async Task PollAsync()
    {
        TimeSpan callTime = LeastCallTime;
        while (!_closed.IsCancellationRequested)
        {
            try
            {
                // After a failure the connection is replaced, since it may lead to a machine that has vanished.
                using var head = new Connection(_options.Head);
                while (TakesPrograms || !_programs.IsEmpty)
                {
                    TimeSpan lease = await ExchangeAsync(head, callTime);
                    callTime = TimeSpan.FromTicks(Math.Clamp(lease.Ticks / 2, LeastCallTime.Ticks, MostCallTime.Ticks));
                }
            }
            catch (RpcException)
            {
                // The membership logs why the head is out of reach.
            }

            await Task.Delay(RetryInterval, _closed.Token).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
        }

        StopAll(TimeSpan.Zero);
    }

    /// <summary>Reports all programs, carries out the head's answer, and returns the term of the lease.</summary>
    private async Task<TimeSpan> ExchangeAsync(Connection head, TimeSpan callTime)
    {
        // A drain ends a poll that offered room at once, so that no program is given to a worker that is about to leave.
        bool takesPrograms = TakesPrograms;
        using var timeout = CancellationTokenSource.CreateLinkedTokenSource(_closed.Token, takesPrograms ? _drain : default);
        timeout.CancelAfter(callTime);
        ProgramReport[] held = [.. _programs.Values.Select(program => program.Report())];
        RunnerOrders orders = await head.CallAsync(
            ProgramMethods.Poll,
            new RunnerReport(_id, _options.Name, Platforms.Current, _runtimes, takesPrograms ? _options.Slots : 0, held),
            timeout.Token
        );
        Array.ForEach(held, report => _programs[report.Id].Output.Acknowledge(report.Output));
        Array.ForEach(orders.Start, spec => _programs[spec.Id] = new ProgramProcess(spec, _options, _folder, _blobs, _guard));
        Array.ForEach(orders.Stop, id => _programs[id].Stop("It was canceled.", ProgramProcess.StopTime));
        foreach (string id in orders.Forget)
        {
            if (_programs.TryRemove(id, out ProgramProcess? program))
            {
                program.Stop("The head gave it up.", TimeSpan.Zero);
            }
        }

        return orders.Lease;
    }
}
