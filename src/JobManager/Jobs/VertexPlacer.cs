using DryadNet.Jobs;

namespace DryadNet.Scheduling.Model;

/// <summary>
/// Chooses which queued vertex of a job starts next, and where: on the worker that holds its input, or else in that rack.
/// </summary>
internal sealed class VertexPlacer(JobManager job)
{
    // Long enough for a worker to restart.
    private static readonly TimeSpan LongestWaitForNamedWorker = TimeSpan.FromSeconds(10);

    private readonly List<Stage> _stages = [];
    private TimeSpan? _missingSince;
    private int _enqueued;

    public bool HasQueuedVertices => _stages.Count > 0;

    /// <summary>Queues the vertices of a stage that has just been shaped.</summary>
    public void EnqueueAll(Stage stage)
    {
        bool startsInOrder = stage.Prefix is not null || stage.Role == StageRole.Result;
        stage.Queue.Fill(stage.Vertices, byLocation: job.Cluster.Options is { IsCluster: true, PrefersLocalInput: true } && !startsInOrder);
        List(stage);
    }

    public void Enqueue(Vertex vertex)
    {
        vertex.Stage.SetState(vertex, VertexState.Queued);
        vertex.Stage.Queue.Add(vertex);
        _enqueued++;
        List(vertex.Stage);
    }

    public void Clear() => _stages.Clear();

    /// <summary>This worker if it has a free slot, or else any that has.</summary>
    public Worker? FreeWorkerNear(Worker worker) =>
        worker is { HasFreeSlot: true, IsSlow: false } && job.Retries.Distrust(null, worker) == 0 ? worker : FreeWorker(null);

    /// <summary>Whether a queued vertex lacks nothing but a slot, and could have one on this worker.</summary>
    public bool Wants(Worker worker) =>
        _stages.Exists(stage =>
            MayStart(stage, recompute: false)
            && stage
                .Queue.Choosy.Append(stage.Queue.First())
                .Any(vertex =>
                    vertex is { State: VertexState.Queued }
                    && vertex.Index < LimitOf(stage)
                    && job.Retries.Distrust(vertex, worker) == 0
                    && job.Lineage.AreInputsReady(vertex, recompute: false)
                )
        );

    public bool TryStart()
    {
        int enqueued;
        do
        {
            // Looking at a vertex may queue the lost ones that it needs, in a stage that was already passed.
            enqueued = _enqueued;
            for (int i = 0; i < _stages.Count && enqueued == _enqueued && job.HasQueuedVertices; i++)
            {
                Stage stage = _stages[i];
                if (stage.Queue.Retries.Count > 0)
                {
                    stage.Queue.Retries.RemoveAll(vertex => vertex.State != VertexState.Queued);
                }

                if (stage.Queue.IsEmpty)
                {
                    stage.Queue.IsListed = false;
                    _stages.RemoveAt(i--);
                }
                else if (TryStart(stage))
                {
                    return true;
                }
            }
        } while (enqueued != _enqueued);

        return false;
    }

    /// <summary>Fails the job once it has waited long enough for a vertex whose workers are all absent.</summary>
    public void FailIfWorkersStayMissing()
    {
        List<Worker> present = job.Cluster.Workers.Usable;
        Vertex[] stranded =
        [
            .. _stages.SelectMany(stage =>
                stage.Queue.Choosy.Where(vertex =>
                    vertex is { State: VertexState.Queued, Workers: { } named }
                    && vertex.Index < LimitOf(stage)
                    && !present.Exists(named.Include)
                )
            ),
        ];
        _missingSince = stranded.Length == 0 ? null : _missingSince ?? job.Cluster.Now;
        if (job.Cluster.Now - _missingSince >= LongestWaitForNamedWorker)
        {
            job.Fail(JobErrors.WorkersMissing(job, stranded));
        }
    }

    private void List(Stage stage)
    {
        if (!stage.Queue.IsListed)
        {
            // Earlier stages go first: later ones may be waiting for them.
            int index = _stages.Count;
            while (index > 0 && _stages[index - 1].Plan.Id.Value > stage.Plan.Id.Value)
            {
                index--;
            }

            stage.Queue.IsListed = true;
            _stages.Insert(index, stage);
        }
    }

    private bool MayStart(Stage stage, bool recompute) =>
        !CallShares.AreTaken(stage)
        && job.Lineage.AreBarriersOpen(stage, recompute)
        && (stage.Role != StageRole.Commit || job.Graph.MayCommit);

    private int LimitOf(Stage stage) =>
        Math.Min(stage.Prefix?.Limit ?? int.MaxValue, stage.Role == StageRole.Result ? job.Cursor!.Limit : int.MaxValue);

    private bool TryStart(Stage stage)
    {
        if (!MayStart(stage, recompute: true))
        {
            return false;
        }

        int limit = LimitOf(stage);
        foreach (Vertex choosy in stage.Queue.Choosy.ToArray())
        {
            if (choosy.Index < limit && FreeWorker(choosy) is { } other && job.Lineage.AreInputsReady(choosy, recompute: true))
            {
                job.Attempts.Start(choosy, other);
                return true;
            }
        }

        while (stage.Queue.First() is { } first && first.Index < limit && FreeWorker(null) is { } free)
        {
            Worker worker = free;
            Vertex vertex = stage.Queue.FirstOn(free) ?? NearInput(first, ref worker);
            if (job.Lineage.AreInputsReady(vertex, recompute: true))
            {
                job.Attempts.Start(vertex, worker);
                return true;
            }
        }

        return false;
    }

    /// <summary>
    /// For a free worker that holds no queued vertex's input: sends the first vertex to its own if that is free too, or finds one nearby.
    /// </summary>
    private Vertex NearInput(Vertex first, ref Worker worker)
    {
        if (!job.Cluster.Options.PrefersLocalInput || first.Home?.Output is not { } input)
        {
            return first;
        }

        foreach (Worker holder in input.Holders)
        {
            if (holder is { HasFreeSlot: true, IsSlow: false } && job.Retries.Distrust(null, holder) == 0)
            {
                worker = holder;
                return first;
            }
        }

        return first.Stage.Queue.FirstIn(worker.Info.Rack) ?? first;
    }

    /// <summary>A free worker that is trusted as much as any, since waiting for a good worker beats failing on a bad one.</summary>
    private Worker? FreeWorker(Vertex? vertex)
    {
        WorkerTable workers = job.Cluster.Workers;
        int least = int.MaxValue;
        for (int i = 0; i < workers.Usable.Count && least > 0; i++)
        {
            least = Math.Min(least, job.Retries.Distrust(vertex, workers.Usable[i]));
        }

        if (least == RetryPolicy.Barred)
        {
            return null;
        }

        Worker? slow = null;
        for (LinkedListNode<Worker>? node = workers.Free.First; node is not null; node = node.Next)
        {
            if (job.Retries.Distrust(vertex, node.Value) != least)
            {
                continue;
            }

            if (!node.Value.IsSlow)
            {
                return node.Value;
            }

            slow ??= node.Value;
        }

        return slow ?? (job.Slots.MayBorrow && workers.Usable.Count > 0 ? workers.Usable[0] : null);
    }
}
