using DryadNet.Protocol;
using Microsoft.Extensions.Logging;

namespace DryadNet.Cluster;

/// <summary>Answers the head's calls about submitted programs, and gives the programs to workers. Thread-safe.</summary>
/// <remarks>
/// Each poll of a worker lists everything that it holds, and the orders are worked out anew from that list and the table. So a lost
/// answer or a restart of the head needs no handling of its own. A program is given to one worker process and never to another.
/// If that process stops polling for a lease, the program fails.
/// </remarks>
internal sealed class ProgramService : IDisposable
{
    // A restarted head may take a while to become reachable, as behind a Kubernetes Service.
    private const int LeasesAfterRestart = 4;
    private const int PollsPerLease = 6;
    private static readonly TimeSpan BusyPollTime = TimeSpan.FromMilliseconds(500);
    private static readonly TimeSpan IdlePollTime = TimeSpan.FromSeconds(3);

    private readonly Lock _gate = new();
    private readonly Dictionary<Guid, Expected> _runners = [];
    private readonly ProgramTable _table;
    private readonly LeaseTable _leases;
    private readonly ILogger _log;
    private TaskCompletionSource _changed = new(TaskCreationOptions.RunContinuationsAsynchronously);
    private bool _disposed;

    public ProgramService(ProgramTable table, LeaseTable leases, ILogger log)
    {
        (_table, _leases, _log) = (table, leases, log);
        lock (_gate)
        {
            foreach (Guid runner in table.Unfinished().Select(program => program.Record.Runner).OfType<Guid>().Distinct())
            {
                Expect(runner, null, LeasesAfterRestart);
            }
        }
    }

    public void Map(RpcRoutes routes, Func<string[]> platforms)
    {
        routes.Unary(ProgramMethods.ListPlatforms, _ => platforms());
        routes.Unary(ProgramMethods.SubmitProgram, Submit);
        routes.Unary(ProgramMethods.ListPrograms, _ => Locked(_table.List));
        routes.Unary(ProgramMethods.GetProgram, View);
        routes.Unary(ProgramMethods.CancelProgram, name => Cancel(name.Id));
        routes.Unary(ProgramMethods.Poll, PollAsync);
    }

    /// <summary>Passes on a job's submission, after noting which program it belongs to.</summary>
    public SubmitRequest Admit(SubmitRequest request) =>
        request.Package.SubmittedProgram is null
            ? request
            : Locked(() =>
            {
                _table.AddJob(request.Package);
                return request;
            });

    public SubmitReply Submit(ProgramSpec spec) => Changing(() => _table.Submit(spec));

    public ProgramView View(ProgramQuery query) =>
        Locked(() =>
        {
            StoredProgram program = _table.Get(query.Id);
            return new ProgramView(
                program.Record.Describe(),
                program.Jobs,
                query.OutputOffset is { } offset ? program.Output.Read(offset) : []
            );
        });

    public ProgramSummary Cancel(string id) =>
        Changing(() =>
        {
            StoredProgram program = _table.Get(id);
            ProgramSummary before = program.Record.Describe();
            _table.Cancel(program);
            return before;
        });

    public async Task<RunnerOrders> PollAsync(RunnerReport report, CancellationToken call)
    {
        Lease lease = Locked(() => Accept(report));
        TimeSpan hold = report.Programs is [] ? IdlePollTime : BusyPollTime;
        Task timeUp = Task.Delay(TimeSpan.FromTicks(Math.Min(hold.Ticks, lease.Term.Ticks / PollsPerLease)), call);
        while (true)
        {
            Task changed = Locked(() => _changed.Task);
            if (call.IsCancellationRequested)
            {
                Withdraw(report.Runner, lease);
                call.ThrowIfCancellationRequested();
            }

            RunnerOrders orders = Locked(() => OrdersFor(report, lease));
            if (orders is not { Start: [], Stop: [], Forget: [] } || timeUp.IsCompletedSuccessfully)
            {
                return orders;
            }

            await Task.WhenAny(changed, timeUp);
        }
    }

    /// <summary>From now on no program is given up, so that those that run carry on with the next head.</summary>
    public void Dispose() => Locked(() => _disposed = true);

    private T Locked<T>(Func<T> work)
    {
        lock (_gate)
        {
            try
            {
                return work();
            }
            catch (Exception exception) when (exception is IOException or UnauthorizedAccessException)
            {
                _log.ProgramsNotStored(exception.Message);
                throw Calls.Aborted($"The head cannot keep its programs in its state folder: {exception.Message}");
            }
        }
    }

    /// <summary>Makes a change, and has the waiting polls look again.</summary>
    private T Changing<T>(Func<T> change) =>
        Locked(() =>
        {
            _changed.SetResult();
            _changed = new TaskCompletionSource(TaskCreationOptions.RunContinuationsAsynchronously);
            return change();
        });

    private Lease Expect(Guid runner, RunnerReport? report, int terms)
    {
        if (_runners.TryGetValue(runner, out Expected? known))
        {
            _leases.Revoke(known.Lease);
        }

        var expected = new Expected(report is null ? null : report with { Programs = [] });
        expected.Lease = _leases.Grant(terms, () => GiveUp(runner, expected));
        _runners[runner] = expected;
        return expected.Lease;
    }

    /// <summary>A worker that hung up is draining or dead, so no program should wait for it to be chosen.</summary>
    private void Withdraw(Guid runner, Lease lease)
    {
        lock (_gate)
        {
            if (_runners.GetValueOrDefault(runner) is { } expected && expected.Lease == lease)
            {
                expected.Report = null;
            }
        }
    }

    private void GiveUp(Guid runner, Expected expired)
    {
        lock (_gate)
        {
            if (_disposed || _runners.GetValueOrDefault(runner) != expired)
            {
                return;
            }

            _runners.Remove(runner);
            try
            {
                foreach (StoredProgram program in ProgramsOf(runner))
                {
                    string error = $"Its worker {program.Record.Worker} was lost. It is not run again, since it may have had effects.";
                    _table.End(program, new ProgramEnd(null, error));
                }
            }
            catch (Exception exception) when (exception is IOException or UnauthorizedAccessException)
            {
                _log.ProgramsNotStored(exception.Message);
                Expect(runner, null, terms: 1);
            }
        }
    }

    private StoredProgram[] ProgramsOf(Guid runner) => Array.FindAll(_table.Unfinished(), program => program.Record.Runner == runner);

    private Lease Accept(RunnerReport report)
    {
        Lease lease = Expect(report.Runner, report, terms: 1);
        foreach (StoredProgram program in ProgramsOf(report.Runner))
        {
            if (Array.Find(report.Programs, held => held.Id == program.Id) is { } reported)
            {
                Store(program, reported.Output);
                if (reported.End is { } end)
                {
                    _table.End(program, end);
                }
            }
        }

        return lease;
    }

    /// <summary>Output that does not fit on the disk is dropped, so that the worker still gets its orders.</summary>
    private void Store(StoredProgram program, PrintedPiece[] output)
    {
        try
        {
            program.Output.Append(output);
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException)
        {
            _log.ProgramsNotStored(exception.Message);
        }
    }

    private RunnerOrders OrdersFor(RunnerReport report, Lease lease)
    {
        // A later poll of the same worker has overtaken this one, whose list is out of date.
        if (_runners.GetValueOrDefault(report.Runner)?.Lease != lease)
        {
            return new RunnerOrders(lease.Term, [], [], []);
        }

        HashSet<string> held = [.. report.Programs.Select(program => program.Id)];
        IEnumerable<string> stopping = report.Programs.Where(program => program.IsStopping).Select(program => program.Id);
        AssignNext(report);
        Dictionary<string, ProgramRecord> own = ProgramsOf(report.Runner).ToDictionary(program => program.Id, program => program.Record);
        return new RunnerOrders(
            lease.Term,
            [.. own.Values.Select(record => record.Spec).Where(spec => !held.Contains(spec.Id))],
            [.. own.Values.Where(record => record.IsCanceled).Select(record => record.Spec.Id).Except(stopping)],
            [.. held.Where(id => !own.ContainsKey(id))]
        );
    }

    /// <summary>
    /// Gives the worker the oldest waiting program that suits it, unless another suitable worker runs fewer programs. Only a worker
    /// that is polling gets one, so none goes to a worker that has just died.
    /// </summary>
    private void AssignNext(RunnerReport report)
    {
        StoredProgram[] unfinished = _table.Unfinished();
        Dictionary<Guid, int> loads = unfinished.Select(program => program.Record.Runner).OfType<Guid>().CountBy(id => id).ToDictionary();
        int LoadOf(RunnerReport runner) => loads.GetValueOrDefault(runner.Runner);
        foreach (StoredProgram program in unfinished.Where(program => program.Record.State == JobState.Queued))
        {
            // If no worker has the program's version of .NET, any tries: the runtime rolls forward, or says what is missing.
            ProgramSpec spec = program.Record.Spec;
            RunnerReport[] able =
            [
                .. _runners
                    .Values.Select(runner => runner.Report)
                    .OfType<RunnerReport>()
                    .Where(runner => runner.MostPrograms > 0 && spec.Platforms.Contains(runner.Platform)),
            ];
            RunnerReport[] best = Array.FindAll(able, runner => runner.Runtimes.Contains(spec.Runtime));
            RunnerReport[] free = Array.FindAll(best is [] ? able : best, runner => LoadOf(runner) < runner.MostPrograms);
            if (free.Any(runner => runner.Runner == report.Runner) && free.Min(LoadOf) == LoadOf(report))
            {
                _table.Assign(program, report);
                return;
            }
        }
    }

    /// <summary>A worker's lease until its next poll, and its last report if this head has had one.</summary>
    private sealed class Expected(RunnerReport? report)
    {
        public RunnerReport? Report { get; set; } = report;

        public Lease Lease { get; set; } = null!;
    }
}
