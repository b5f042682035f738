using DryadNet.Jobs;

namespace DryadNet.Scheduling.Model;

/// <summary>
/// Starts a vertex that gathers rows while its producers still run, joined to them by pipes. A gang forms only when each unfinished
/// producer has a slot and one more is wanted by nobody. Producers never wait for the consumer, so a gang cannot deadlock.
/// </summary>
/// <remarks>
/// The consumer's end counts only once the very attempts that it reads have won. If one of them fails, is lost, is reset or is beaten
/// by a copy, the consumer is stopped without blame, and runs again from finished outputs. So lineage never meets a pipe.
/// </remarks>
internal sealed class Gangs(JobManager job)
{
    /// <summary>Bounds the cost of an event, which looks at every member of an open gang.</summary>
    private const int MostProducers = 64;

    private readonly List<Stage> _consumers = job.Graph.Stages.FindAll(MayConsume);
    private readonly List<Gang> _open = [];

    public bool AnyOpen => _open.Count > 0;

    /// <summary>Whether the stage's attempts write to pipes. All do or none, so that their fingerprints can be compared.</summary>
    public static bool WritesPipes(Stage stage) =>
        stage.Plan is { Streams: true, Role: StageRole.Intermediate, Shuffle: null, PrefixRows: null }
        && stage.Job.Settings.Choices.Pipes
        && stage.Consumers is [var only]
        && HasOneVertexWhateverTheSizes(only.Consumer);

    /// <summary>Forms the gangs that fit the slots which no queued vertex took.</summary>
    public void Form()
    {
        for (int i = 0; i < _consumers.Count && !job.IsStopping && job.Cluster.Workers.Free.Count > 0; i++)
        {
            Stage stage = _consumers[i];
            if (
                !stage.IsShaped
                && RunningProducers(stage) is { Count: > 0 } producers
                && job.Placer.FreeWorkerNear(producers[0].Worker) is { } worker
            )
            {
                job.Graph.ShapeEarly(stage);
                job.Attempts.Start(stage.Vertices[0], worker);
                Attempt consumer = stage.Vertices[0].Attempt!;
                consumer.ProgressScale = 0;
                _open.Add(new Gang(consumer, producers));
            }
        }
    }

    /// <summary>True if the report must wait for the attempt's producers. The attempt keeps its slot meanwhile.</summary>
    public bool Holds(Attempt attempt, AttemptReport report)
    {
        foreach (Gang gang in _open)
        {
            if (gang.Consumer == attempt)
            {
                gang.Report ??= report;
                job.Touch();
                return true;
            }
        }

        return false;
    }

    /// <summary>Ends the gangs whose producers have all won, or of which a member is out.</summary>
    public void Settle()
    {
        for (int i = _open.Count - 1; i >= 0; i--)
        {
            Gang gang = _open[i];
            bool isBroken =
                gang.HasLostPipe
                || gang.Consumer.Worker.IsDraining
                || gang.Producers.Exists(producer => producer.Vertex.Attempt != producer && !HasWon(producer));
            if (isBroken || !gang.IsConsumerAwaited || gang.Producers.TrueForAll(HasWon))
            {
                End(gang, isBroken);

                // That may have reset the members of others.
                i = _open.Count;
            }
        }
    }

    /// <summary>Breaks up a gang whose consumer has a slot that another job wants, or a copy of the vertex that it may be waiting for.</summary>
    public void Yield(Predicate<Worker> isWanted)
    {
        if (_open.Find(gang => isWanted(gang.Consumer.Worker)) is { } gang)
        {
            End(gang, isBroken: true);
        }
    }

    private static bool HasWon(Attempt producer) => producer.Vertex.Output?.Id == producer.Spec.Id.Output;

    private static bool MayConsume(Stage stage) =>
        stage.Inputs.Exists(input => Array.Exists(input.Producers, feed => feed.Stage is { } producer && WritesPipes(producer)));

    private static bool HasOneVertexWhateverTheSizes(Stage stage) =>
        stage.Plan
            is
        {
            Role: StageRole.Intermediate or StageRole.Result or StageRole.Materialize,
            Shuffle: null,
            Prepares: null,
            Acts: false,
            PrefixRows: null
        }
        && stage.Inputs.TrueForAll(input =>
            input.Kind == InputKind.Whole && Array.TrueForAll(input.Producers, feed => feed.Stage is not null)
        );

    /// <summary>The attempts that the stage waits for, or null if it waits for anything else too.</summary>
    private List<Attempt>? RunningProducers(Stage stage)
    {
        int unfinished = 0;
        foreach (InputEdge input in stage.Inputs)
        {
            foreach (Feed feed in input.Producers)
            {
                Stage producer = feed.Stage!;
                bool isReadable = producer.HasCompleted
                    ? producer.IsAvailable
                    : producer.IsShaped
                        && producer.OpenVertices <= producer.ActiveAttempts
                        && producer.GoneVertices.Count == 0
                        && WritesPipes(producer);
                if (!isReadable || (unfinished += producer.OpenVertices) > MostProducers)
                {
                    return null;
                }
            }
        }

        List<Attempt> running =
        [
            .. job.Attempts.All.Where(attempt =>
                attempt.Vertex.Attempt == attempt
                && attempt.Vertex.Copy is null
                && attempt.Vertex.Stage.Consumers is [var edge]
                && edge.Consumer == stage
            ),
        ];
        return running.Count == unfinished ? running : null;
    }

    private void End(Gang gang, bool isBroken)
    {
        _open.Remove(gang);
        Vertex vertex = gang.Consumer.Vertex;
        if (gang.IsConsumerAwaited && isBroken)
        {
            job.Attempts.AbandonAll(vertex);
            job.Placer.Enqueue(vertex);
        }
        else if (gang.IsConsumerAwaited)
        {
            job.Journal?.OnBegun(gang.Consumer);
            MeasureProgressByRealRows(gang);
        }

        if (gang.Report is { } report)
        {
            job.OnEnded(report);
        }
    }

    private void MeasureProgressByRealRows(Gang gang)
    {
        InputSpec[] inputs = gang.Consumer.Spec.Inputs;
        double real = inputs.Sum(input => (double)input.Rows) + gang.Producers.Sum(producer => (double)producer.Vertex.Total.Rows);
        gang.Consumer.ProgressScale = inputs.Sum(input => (double)input.RowsForProgress()) / Math.Max(real, 1);

        // So that the time for which it waited is not taken for a stall.
        gang.Consumer.Report(1.0 / InputSpec.RowsOfPipes, job.Cluster.Now);
    }

    private sealed record Gang(Attempt Consumer, List<Attempt> Producers)
    {
        public AttemptReport? Report { get; set; }

        /// <summary>Whether a pipe broke off, which says nothing about the output that its producer goes on to finish.</summary>
        public bool HasLostPipe =>
            Report is { Outcome: AttemptOutcome.LostInput, Lost: { } lost }
            && Producers.Exists(producer => producer.Spec.Id.Output == lost.Output);

        /// <summary>False once it was stopped, or its worker lost.</summary>
        public bool IsConsumerAwaited => Consumer.Vertex.Attempt == Consumer;
    }
}
