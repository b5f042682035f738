using DryadNet.Jobs;

namespace DryadNet.Scheduling.Model;

/// <summary>
/// Keeps a job's outputs consistent with each other. An output that is lost is computed again when a vertex about to start needs it,
/// and that vertex's own inputs in turn when it is about to start. If the new rows differ from the old, everything computed from
/// the old ones is reset, so no element is lost or doubled even where the user's code is random.
/// </summary>
internal sealed class Lineage(JobManager job)
{
    /// <summary>Tells the producers of a stage that has just been shaped who reads them, and each vertex where its input lies.</summary>
    public void Link(Stage stage)
    {
        foreach (InputEdge input in stage.Inputs)
        {
            if (input.Shuffle is not null || input.Kind == InputKind.Whole)
            {
                continue;
            }

            foreach (Vertex vertex in stage.Vertices)
            {
                foreach (Piece piece in input.PiecesOf(vertex))
                {
                    if (!input.IsBarrier && piece is Vertex producer)
                    {
                        (producer.Readers ??= new List<Vertex>(1)).Add(vertex);
                    }

                    // A split only names its data, so where it lies is of no account.
                    if (
                        job.Cluster.Options.IsCluster
                        && piece is not Vertex { Stage.Role: StageRole.List }
                        && BytesPerPartition(piece) > BytesPerPartition(vertex.Home)
                    )
                    {
                        vertex.Home = piece;
                    }
                }
            }
        }
    }

    /// <summary>
    /// Whether the stages that all the stage's vertices depend on are whole. What they have lost is queued, if that is asked for.
    /// </summary>
    public bool AreBarriersOpen(Stage stage, bool recompute)
    {
        bool open = true;
        foreach (InputEdge input in stage.Inputs)
        {
            for (int i = 0; input.IsBarrier && i < input.Producers.Length; i++)
            {
                if (input.Producers[i].Stage is { IsAvailable: false } producer)
                {
                    open = false;
                    if (recompute && producer.GoneVertices.Count > 0)
                    {
                        producer.GoneVertices.ToList().ForEach(job.Placer.Enqueue);
                    }
                }
            }
        }

        return open;
    }

    /// <summary>
    /// Whether the rest of the vertex's inputs can be read. If not and it is asked for, they are queued and the vertex waits.
    /// </summary>
    public bool AreInputsReady(Vertex vertex, bool recompute)
    {
        bool ready = true;
        foreach (InputEdge input in vertex.Stage.Inputs)
        {
            foreach (Piece piece in input.IsBarrier && !input.ReadsDataset ? default : input.PiecesOf(vertex))
            {
                if (piece is Vertex { State: not (VertexState.Done or VertexState.Skipped) } producer)
                {
                    ready = false;
                    if (recompute && producer.State == VertexState.Gone)
                    {
                        job.Placer.Enqueue(producer);
                    }
                }
                else if (piece.Output is { Holders.Length: 0 })
                {
                    ready = false;
                    if (recompute)
                    {
                        job.Fail(JobErrors.DatasetLost(job, vertex));
                    }
                }
            }
        }

        if (!ready && recompute)
        {
            vertex.Stage.SetState(vertex, VertexState.Waiting);
        }

        return ready;
    }

    /// <summary>Makes the attempt its vertex's winner. False if its output cannot be used, which fails the job.</summary>
    public bool Accept(Attempt attempt, VertexResult result)
    {
        Vertex vertex = attempt.Vertex;
        Stage stage = vertex.Stage;
        if (Objection(vertex, result) is { } error)
        {
            job.Fail(error);
            return false;
        }

        job.Journal?.OnAccepted(attempt, result);

        // Whatever was worked out from its earlier output is out of date.
        job.Cluster.Outputs.Version += vertex.IsCounted || stage.HasCompleted ? 1 : 0;
        stage.Record(vertex, result);
        vertex.Output = job.Cluster.Outputs.Add(
            attempt.Spec.Id.Output,
            result.Partitions.Length,
            [attempt.Worker],
            vertex,
            stage.Role == StageRole.Materialize
        );
        stage.SetState(vertex, VertexState.Done);
        if (result.DeferredFailure is not null || vertex.History is not null)
        {
            vertex.EnsureHistory().Deferred = result.DeferredFailure is { } failure ? (failure, attempt.Worker) : null;
        }

        ulong? earlier = vertex.Fingerprint;
        ulong ending = (result.EndsSequence ? 1UL : 0) + (result.DeferredFailure is null ? 0 : 2UL);
        vertex.Fingerprint = unchecked(result.Fingerprint + (((4 * (ulong)vertex.Total.Rows) + ending) * 0x9E3779B97F4A7C15));
        if (earlier is null)
        {
            stage.Prefix?.Note(vertex);
        }
        else if (earlier != vertex.Fingerprint)
        {
            ResetDependents(vertex);
        }

        for (int i = 0; i < vertex.Readers?.Count; i++)
        {
            if (vertex.Readers[i].State == VertexState.Waiting)
            {
                job.Placer.Enqueue(vertex.Readers[i]);
            }
        }

        return true;
    }

    public void OnOutputGone(Vertex vertex)
    {
        Stage stage = vertex.Stage;
        bool isNeeded =
            stage.Role == StageRole.Materialize
            || stage.Consumers.Exists(edge => !edge.Consumer.IsShaped)
            || (stage.Role == StageRole.Result && !job.Cursor!.WasHandedOut(vertex));
        if (isNeeded)
        {
            job.Placer.Enqueue(vertex);
        }
        else
        {
            stage.SetState(vertex, VertexState.Gone);
        }
    }

    public void FreeOutput(Vertex vertex)
    {
        if (vertex.Output is { } output)
        {
            vertex.Output = null;
            job.Cluster.Outputs.Free(output);
        }
    }

    /// <summary>Stops a vertex and forgets its rows.</summary>
    public void Discard(Vertex vertex)
    {
        job.Attempts.AbandonAll(vertex);
        FreeOutput(vertex);
        vertex.Fingerprint = null;
    }

    public void Skip(Vertex vertex)
    {
        Discard(vertex);
        vertex.Sizes = [];
        vertex.Stage.SetState(vertex, VertexState.Skipped);
        job.Reclaimer?.OnIdle(vertex);
    }

    private static double BytesPerPartition(Piece? piece) =>
        piece switch
        {
            null => 0,
            Vertex vertex => (double)vertex.Total.Bytes / vertex.PartitionCount,
            _ => piece.SizeAt(0).Bytes,
        };

    private JobError? Objection(Vertex vertex, VertexResult result)
    {
        (Stage stage, int partitions) = (vertex.Stage, result.Partitions.Length);
        if (stage.Role == StageRole.List)
        {
            bool isSame = partitions == vertex.PartitionCount && SplitLocations.Of(result).SequenceEqual(vertex.SplitLocations);
            return vertex.IsCounted && !isSame ? JobErrors.SourceChanged(job, vertex) : null;
        }

        int expected = stage.BucketSizes?.Length ?? vertex.PartitionCount;
        bool isUnread = stage.Consumers.Count == 0 && stage.Role is not (StageRole.Result or StageRole.Materialize);
        return partitions == expected || (partitions < expected && stage.Prefix is not null) || isUnread
            ? null
            : JobErrors.Defect(job, $"{vertex.Name} wrote {partitions} partitions instead of {expected}");
    }

    private void ResetDependents(Vertex changed)
    {
        // The rows that a commit reads name staged files, so they differ with every attempt. A repeated commit can take either set.
        if (changed.Stage.Consumers is [{ Consumer.Plan.MayRepeat: true }])
        {
            return;
        }

        job.Warn(
            $"{changed.Stage.Plan.Name} gave other rows when it ran again, so what was computed from them ran again too. "
                + "Functions that always give the same result avoid this."
        );
        var stages = new List<Stage>();
        var pending = new Stack<Vertex>([changed]);
        while (pending.TryPop(out Vertex? vertex))
        {
            IEnumerable<Vertex> dependents = vertex.Readers ?? [];
            if (!stages.Contains(vertex.Stage))
            {
                stages.Add(vertex.Stage);
                dependents = dependents.Concat(
                    vertex.Stage.Consumers.Where(edge => edge.IsBarrier).SelectMany(edge => edge.Consumer.Vertices)
                );
            }

            foreach (Vertex dependent in dependents)
            {
                if (Reset(dependent))
                {
                    pending.Push(dependent);
                }
            }
        }

        foreach (Stage stage in stages)
        {
            stage.Prefix?.Reset();
        }

        foreach (Stage stage in stages.Where(stage => stage != changed.Stage))
        {
            job.Settle(stage);
        }
    }

    /// <summary>True if others may have relied on what it did.</summary>
    private bool Reset(Vertex vertex)
    {
        bool hadEnded = vertex.Fingerprint is not null || vertex.State == VertexState.Failed || vertex.History?.InterruptedCommits > 0;
        if (!hadEnded && vertex.State != VertexState.Running)
        {
            return false;
        }

        if (vertex.Stage.Role == StageRole.Commit)
        {
            job.Fail(JobErrors.CommittedRowsChanged(job, vertex));
            return false;
        }

        Discard(vertex);
        job.Cursor?.OnReset(vertex);
        job.Placer.Enqueue(vertex);
        return hadEnded;
    }
}
