using DryadNet.Jobs;

namespace DryadNet.Scheduling.Model;

/// <summary>The attempts of one job that hold a slot.</summary>
internal sealed class AttemptTable(JobManager job)
{
    private readonly Dictionary<int, Attempt> _attempts = [];
    private int _lastSerial;
    private int _commits;
    private int _waiting;

    public int Count => _attempts.Count;

    /// <summary>Those that do not wait for the client.</summary>
    public int Working => Count - _waiting;

    public Dictionary<int, Attempt>.ValueCollection All => _attempts.Values;

    public bool HasStartedAny => _lastSerial > 0;

    public bool HasStartedCommit { get; private set; }

    public bool IsCommitting => _commits > 0;

    public Attempt? Find(AttemptId id) => _attempts.GetValueOrDefault(id.Serial);

    /// <summary>Starts a queued vertex, or a copy of a running one. Its inputs must be available.</summary>
    public void Start(Vertex vertex, Worker worker)
    {
        Stage stage = vertex.Stage;
        var inputs = new InputSpec[stage.Inputs.Count];
        for (int i = 0; i < inputs.Length; i++)
        {
            inputs[i] = stage.Inputs[i].Describe(vertex, worker);
        }

        job.Journal?.OnSerialTaken(_lastSerial + 1);
        var attempt = new Attempt(vertex, worker, SpecOf(vertex, ++_lastSerial, inputs, CallShares.For(vertex)), job.Cluster.Now);
        Add(attempt);
        job.Chronicle?.OnStarted(attempt);
        if (Array.TrueForAll(inputs, input => input.Pipes.Length == 0))
        {
            // The consumer of a gang is journaled later, once the outputs that it reads are accepted.
            job.Journal?.OnBegun(attempt);
        }

        bool isPiece = stage is { Role: StageRole.Result, Prefix: null, Consumers.Count: 0 } && !job.Cursor!.WasHandedOut(vertex);
        job.Cluster.Emit(new StartAttempt(worker.Id, attempt.Spec) { ResultPiece = isPiece ? vertex.Index : null });
    }

    /// <summary>Adds an attempt that an earlier head started. Where it reads its inputs is no longer known.</summary>
    public Attempt Restore(Vertex vertex, Worker worker, AttemptBegun begun)
    {
        var attempt = new Attempt(vertex, worker, SpecOf(vertex, begun.Serial, [], begun.Calls), job.Cluster.Now) { IsRestored = true };
        Add(attempt);
        return attempt;
    }

    /// <summary>An earlier head may have used the serials up to this one.</summary>
    public void SkipSerials(int last) => _lastSerial = last;

    public void Move(Attempt attempt, Worker worker)
    {
        job.Cluster.Workers.Vacate(attempt);
        attempt.Worker = worker;
        job.Cluster.Workers.Occupy(attempt);
    }

    public void CancelIfAbandoned(Attempt attempt)
    {
        if (attempt.IsAbandoned && !attempt.Worker.IsGone)
        {
            job.Cluster.Emit(new CancelAttempt(attempt.Worker.Id, attempt.Spec.Id));
        }
    }

    public void SetWaiting(Attempt? attempt, bool isWaiting)
    {
        if (attempt is null || attempt.IsWaiting == isWaiting)
        {
            return;
        }

        attempt.IsWaiting = isWaiting;
        _waiting += isWaiting ? 1 : -1;
        if (isWaiting)
        {
            job.Cluster.Workers.Vacate(attempt);
        }
        else
        {
            job.Cluster.Workers.Occupy(attempt);
        }
    }

    /// <summary>Frees the attempt's slot. If it had a copy, that takes its place.</summary>
    public void End(Attempt attempt)
    {
        SetWaiting(attempt, false);
        Vertex vertex = attempt.Vertex;
        if (!attempt.IsAbandoned)
        {
            vertex.Attempt = vertex.Attempt == attempt ? vertex.Copy : vertex.Attempt;
            vertex.Copy = null;
        }

        vertex.Stage.Figures.LastEnd = job.Cluster.Now;
        _attempts.Remove(attempt.Spec.Id.Serial);
        Tally(attempt, -1);
        job.Cluster.Workers.Vacate(attempt);
    }

    public void AbandonAll(Vertex vertex)
    {
        Abandon(vertex.Attempt);
        Abandon(vertex.Copy);
        vertex.Attempt = vertex.Copy = null;
    }

    public void AbandonAll()
    {
        foreach (Attempt attempt in _attempts.Values)
        {
            AbandonAll(attempt.Vertex);
        }
    }

    private void Abandon(Attempt? attempt)
    {
        if (attempt is not null)
        {
            attempt.IsAbandoned = true;
            CancelIfAbandoned(attempt);
        }
    }

    private AttemptSpec SpecOf(Vertex vertex, int serial, InputSpec[] inputs, int? calls)
    {
        Stage stage = vertex.Stage;
        return new AttemptSpec
        {
            Id = new AttemptId(job.Number, serial),
            Stage = stage.Plan.Id,
            Vertex = vertex.Name,
            Program = stage.Plan.Program,
            FirstPartition = vertex.FirstPartition,
            PartitionCount = vertex.InputPartitions,
            Inputs = inputs,
            Buckets = stage.Buckets,
            PrefixRows = stage.Plan.PrefixRows,
            Calls = calls,
            JobHasFailed = job.Outcome.HasFailed,
            WritesPipe = Gangs.WritesPipes(stage),
            Alone = vertex.History?.RunsAlone == true,
        };
    }

    private void Add(Attempt attempt)
    {
        (Vertex vertex, Stage stage) = (attempt.Vertex, attempt.Vertex.Stage);
        if (vertex.Attempt is null)
        {
            vertex.Attempt = attempt;
            stage.SetState(vertex, VertexState.Running);
        }
        else
        {
            vertex.Copy = attempt;
            vertex.EnsureHistory().Copies++;
            stage.Figures.SpeculativeAttempts++;
        }

        stage.Figures.FirstStart ??= attempt.Started;
        _attempts.Add(attempt.Spec.Id.Serial, attempt);
        Tally(attempt, 1);
        job.Cluster.Workers.Occupy(attempt);
    }

    private void Tally(Attempt attempt, int change)
    {
        Vertex vertex = attempt.Vertex;
        vertex.Stage.CallsInUse += change * (attempt.Spec.Calls ?? 0);
        vertex.ActiveAttempts += change;
        vertex.Stage.ActiveAttempts += change;
        _commits += vertex.Stage.Role == StageRole.Commit ? change : 0;
        HasStartedCommit |= IsCommitting;
    }
}
