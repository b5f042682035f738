using DryadNet.Jobs;
using DryadNet.Scheduling.Model;

namespace DryadNet.Recording;

/// <summary>Tells what a job manager does, as the records of its job's log.</summary>
/// <param name="cluster">Has the time.</param>
/// <param name="add">Called on the event loop, so it only queues the record.</param>
/// <param name="age">How long the job ran before a restart of the head.</param>
internal sealed class Chronicle(ClusterState cluster, Action<LogRecord> add, TimeSpan age)
{
    /// <summary>Past this, only attempts that fail have their text recorded, so that a talkative job does not fill its log.</summary>
    private const long MostConsoleChars = 4 << 20;

    private readonly TimeSpan _submitted = cluster.Now - age;
    private long _consoleChars;

    private TimeSpan At => cluster.Now - _submitted;

    public void OnShaped(Stage stage) =>
        add(new StageRecord(At, stage.Label, stage.Plan.Name, stage.Vertices.Length, cluster.Workers.Slots, ChangesTo(stage)));

    public void OnStarted(Attempt attempt)
    {
        (Vertex vertex, AttemptSpec spec) = (attempt.Vertex, attempt.Spec);
        var inputs = new InputSummary[spec.Inputs.Length];
        for (int i = 0; i < inputs.Length; i++)
        {
            (InputEdge edge, InputSpec input) = (vertex.Stage.Inputs[i], spec.Inputs[i]);
            (int first, int count) = input.IsWhole ? (0, edge.PartitionCount) : (vertex.FirstInputPartition, vertex.InputPartitions);
            inputs[i] = new InputSummary(ProducersOf(edge), first, count, input.IsWhole, input.Rows, input.Bytes);
        }

        add(new StartRecord(At, spec.Id.Serial, spec.Vertex, attempt.Worker.Info.Name, vertex.Copy == attempt, inputs));
    }

    /// <param name="attempt">The attempt, before the job manager draws the consequences of its end.</param>
    /// <param name="report">Null if its worker was lost.</param>
    public void OnEnded(Attempt attempt, AttemptReport? report)
    {
        VertexResult? result = report?.Result;
        PartitionSize written = result is null ? default : Sizes.Sum(result.Partitions, out _);
        add(
            new EndRecord(At, attempt.Spec.Id.Serial, FateOf(attempt, report))
            {
                RowsWritten = written.Rows,
                Profile = result?.Profile,
                BytesWritten = written.Bytes,
                BytesRead = result?.BytesRead ?? 0,
                BytesSpilled = result?.BytesSpilled ?? 0,
                HeavyKey = result?.HeavyKey,
                Failure = report?.Failure ?? result?.DeferredFailure,
                Console = report?.Console is { } text ? Ration(text, report) : null,
                Splits = report?.Splits,
            }
        );
    }

    public void OnEnded(JobEnd end) => add(new StatusRecord(end.Status, end.Error));

    private string Ration(string text, AttemptReport report) =>
        (_consoleChars += text.Length) <= MostConsoleChars || (report.Failure ?? report.Result?.DeferredFailure) is not null
            ? text
            : "[left out: the job has printed more than its log keeps]";

    private static AttemptFate FateOf(Attempt attempt, AttemptReport? report) =>
        report?.Outcome switch
        {
            _ when attempt.IsAbandoned => attempt.Vertex.IsCounted ? AttemptFate.Overtaken : AttemptFate.Canceled,
            null => AttemptFate.LostWorker,
            AttemptOutcome.Succeeded => AttemptFate.Succeeded,
            AttemptOutcome.Failed => AttemptFate.Failed,
            AttemptOutcome.LostInput => AttemptFate.LostInput,
            AttemptOutcome.Crashed or AttemptOutcome.CrashedAlone => AttemptFate.Crashed,
            _ => AttemptFate.Canceled,
        };

    private static string ProducersOf(InputEdge edge)
    {
        string labels = "";
        foreach (Feed feed in edge.Producers)
        {
            labels =
                feed.Stage is null ? labels
                : labels.Length == 0 ? feed.Stage.Label
                : $"{labels}, {feed.Stage.Label}";
        }

        return labels;
    }

    private static string[] ChangesTo(Stage stage)
    {
        if (stage.Level != TreeLevel.None)
        {
            return ["Added, to shrink the partial aggregates before they cross the network."];
        }

        if (stage.Plan.Join is not { } join)
        {
            return [];
        }

        InputEdge build = stage.Inputs[join.BuildInput];
        if (build.Kind == InputKind.Whole)
        {
            return [$"Became a broadcast join, since {ProducersOf(build)} turned out small."];
        }

        int parts = stage.Vertices.Count(vertex => vertex.Producers is not null);
        return parts > 0 ? [$"Heavy partitions were split among {parts} vertices."] : [];
    }
}
