using DryadNet.Jobs;

namespace DryadNet.Scheduling.Model;

/// <summary>A job's stages and what joins them. It has a stage shaped once the stages that it reads have completed.</summary>
internal sealed class JobGraph
{
    private readonly JobManager _job;
    private readonly StageShaper _shaper;
    private readonly List<Stage> _shapeable = [];
    private readonly List<Stage> _sinks = [];
    private readonly List<Dataset> _datasets = [];
    private bool _hasNews = true;

    public JobGraph(JobManager job, JobPlan plan)
    {
        _job = job;
        foreach (StagePlan stagePlan in plan.Stages)
        {
            var stage = new Stage(job, stagePlan, stagePlan.Id.ToString(), Stages.Count);
            foreach (StageInput input in stagePlan.Inputs)
            {
                Connect(stage, input);
            }

            Stages.Add(stage);
        }

        foreach (Stage stage in Stages)
        {
            if (stage.Role == StageRole.Cleanup)
            {
                Cleanups.Add(stage);
                continue;
            }

            if (stage.UnfinishedProducers == 0)
            {
                _shapeable.Add(stage);
            }

            if (stage.Consumers.Count == 0 || stage.Role is StageRole.Result or StageRole.Materialize or StageRole.Commit)
            {
                _sinks.Add(stage);
            }
        }

        _shaper = new StageShaper(job, plan, Stages);
    }

    /// <summary>Those of the plan, by id, and then the levels of aggregation trees.</summary>
    public List<Stage> Stages { get; } = [];

    public List<Stage> Cleanups { get; } = [];

    /// <summary>Whether everything that the job is for has been done.</summary>
    public bool IsComplete
    {
        get
        {
            foreach (Stage stage in _sinks)
            {
                bool done = stage.Role == StageRole.Result ? _job.Cursor!.IsAtEnd : stage.HasCompleted && stage.OpenVertices == 0;
                if (!done || (stage.Role == StageRole.Materialize && stage.CopyingOutputs > 0))
                {
                    return false;
                }
            }

            return true;
        }
    }

    /// <summary>Whether no vertex is left that could still fail or change what a commit would show.</summary>
    public bool MayCommit =>
        Stages.TrueForAll(stage => stage.Role is StageRole.Commit or StageRole.Cleanup || (stage.HasCompleted && stage.OpenVertices == 0));

    /// <summary>A commit that may have changed an output, and has not run to its end since.</summary>
    public Vertex? InterruptedCommit =>
        _sinks.Find(stage => stage is { HasCompleted: false, Vertices: [{ History.InterruptedCommits: > 0 }] })?.Vertices[0];

    public void ShapeReadyStages()
    {
        while (_hasNews && !_job.IsStopping)
        {
            _hasNews = false;
            Stage[] candidates = [.. _shapeable];
            _shapeable.Clear();
            foreach (Stage stage in candidates)
            {
                if (_shaper.TryShape(stage))
                {
                    _job.Journal?.OnShaped(stage);
                    Begin(stage);
                }
                else
                {
                    _shapeable.Add(stage);
                }
            }
        }
    }

    /// <summary>Gives the consumer of a gang its one vertex, for which no sizes are needed.</summary>
    public void ShapeEarly(Stage stage)
    {
        stage.Inputs.ForEach(input => input.Bind());
        stage.Shape([new Vertex(stage, 0, 1, 0)]);
        _job.Journal?.OnShaped(stage);
        Begin(stage);
    }

    public void Restore(StageShaped shape)
    {
        Stage stage = Stages[shape.Stage];
        _shapeable.Remove(stage);
        _shaper.Restore(stage, shape);
        Begin(stage);
    }

    public void Restore(TreeLevelAdded added)
    {
        // No tree grows during a replay, so the stage below has already let its consumers go on.
        Stage below = Stages[added.Below];
        foreach (InputEdge edge in below.Consumers)
        {
            edge.Consumer.UnfinishedProducers++;
            _shapeable.Remove(edge.Consumer);
        }

        Vertex[][] groups = Array.ConvertAll(added.Groups, group => Array.ConvertAll(group, index => below.Vertices[index]));
        AddLevel(below, AggregationTree.Insert(below, added.IsByRack ? TreeLevel.Rack : TreeLevel.Worker, groups));
    }

    public void ShapeCleanups()
    {
        foreach (Stage stage in Cleanups)
        {
            stage.Shape([new Vertex(stage, 0, 1, 0)]);
            _job.Placer.EnqueueAll(stage);
        }
    }

    /// <summary>Lets the stage's consumers go on, if this is the first time that it has no open vertex.</summary>
    public void NoteIfCompleted(Stage stage)
    {
        if (stage.HasCompleted || stage.OpenVertices > 0)
        {
            return;
        }

        stage.HasCompleted = _hasNews = true;
        if (stage.Plan.Combiner is not null && AggregationTree.Grow(stage) is { } level)
        {
            AddLevel(stage, level);
            return;
        }

        foreach (InputEdge edge in stage.Consumers)
        {
            if (--edge.Consumer.UnfinishedProducers == 0 && !edge.Consumer.IsShaped)
            {
                _shapeable.Add(edge.Consumer);
            }
        }
    }

    /// <summary>Turns the outputs of the stages that materialize into datasets, and returns them with the partitions of the last.</summary>
    public (StoredDataset[] Datasets, PartitionSize[]? Sizes) KeepDatasets()
    {
        StoredDataset[] datasets = [];
        PartitionSize[]? sizes = null;
        foreach (Stage stage in _sinks)
        {
            if (stage.Role == StageRole.Materialize)
            {
                (StoredDataset dataset, sizes) = Keep(stage);
                datasets = [.. datasets, dataset];
            }
        }

        return (datasets, sizes);
    }

    /// <summary>Frees every output that the job still has, and lets go of its datasets. No attempt may be running.</summary>
    public void FreeAll()
    {
        foreach (Stage stage in Stages)
        {
            foreach (Vertex vertex in stage.Vertices)
            {
                _job.Lineage.FreeOutput(vertex);
            }
        }

        foreach (Dataset dataset in _datasets)
        {
            _job.Cluster.Datasets.Unpin(dataset);
        }

        _datasets.Clear();
    }

    private (StoredDataset, PartitionSize[]) Keep(Stage stage)
    {
        var pieces = new Piece[stage.Vertices.Length];
        var sizes = new PartitionSize[stage.Vertices is [.., var last] ? last.FirstPartition + last.PartitionCount : 0];
        foreach (Vertex vertex in stage.Vertices)
        {
            pieces[vertex.Index] = new Piece
            {
                PartitionCount = vertex.PartitionCount,
                Sizes = vertex.Sizes,
                Output = vertex.Output,
            };
            vertex.Sizes.CopyTo(sizes, vertex.FirstPartition);
            vertex.Output?.Producer = null;
            vertex.Output = null;
        }

        return (_job.Cluster.Datasets.Add(stage.Plan.Dataset!.Value, pieces), sizes);
    }

    private void AddLevel(Stage below, Stage level)
    {
        Stages.Add(level);
        _job.Journal?.OnLevelAdded(below, level);
        Begin(level);
    }

    private void Begin(Stage stage)
    {
        _job.Lineage.Link(stage);
        _job.Placer.EnqueueAll(stage);
        _job.Reclaimer?.OnShaped(stage);
        _job.Settle(stage);
    }

    private void Connect(Stage stage, StageInput input)
    {
        var feeds = new Feed[input.Producers.Length];
        var edge = new InputEdge(stage, input.Kind, feeds);
        stage.Inputs.Add(edge);
        for (int i = 0; i < feeds.Length; i++)
        {
            if (input.Producers[i].Stage is { } id)
            {
                feeds[i] = new Feed(Stages[id.Value], null);
                Stages[id.Value].Consumers.Add(edge);
                stage.UnfinishedProducers++;
            }
            else if (_job.Cluster.Datasets.Pin(input.Producers[i].Dataset!.Value) is { } dataset)
            {
                feeds[i] = new Feed(null, dataset);
                _datasets.Add(dataset);
            }
            else
            {
                feeds[i] = new Feed(null, new Dataset(default, []));
                _job.Fail(JobErrors.UnknownDataset(_job));
            }
        }
    }
}
