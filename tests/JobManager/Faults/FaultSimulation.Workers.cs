using DryadNet.Jobs;

namespace DryadNet.Scheduling.Tests;

// What the virtual workers do with their commands.
internal sealed partial class FaultSimulation
{
    private readonly HashSet<OutputId> _endedAttempts = [];
    private int _failures;

    /// <summary>How the attempts that read pipes ended.</summary>
    public HashSet<AttemptOutcome> PipedOutcomes { get; } = [];

    private static IEnumerable<OutputLocation> PipesOf(AttemptSpec spec) =>
        spec.Inputs.SelectMany(input => input.Pipes.Select(index => input.Outputs[index]));

    private static PartitionSize[] SizesOf(long[][] partitions, long rowBytes) =>
        [.. partitions.Select(rows => new PartitionSize(rows.Length, rowBytes * rows.Length))];

    private StageRole RoleOf(AttemptSpec spec) => _clients[spec.Id.Job].Job.Plan.Stages[spec.Stage.Value].Role;

    private Failure Injected() => new("Injected", $"Injected failure {++_failures}.", null);

    private void Start(FaultyWorker worker, AttemptSpec spec)
    {
        worker.Running.Add(spec.Id, spec);
        Assert.InRange(worker.Running.Count, 1, worker.Info.Slots);
        Client client = _clients[spec.Id.Job];
        if (RoleOf(spec) == StageRole.Cleanup && !worker.IsForgotten && IsLinked(worker))
        {
            Assert.Single(
                _workers
                    .Where(w => !w.IsForgotten && !w.IsDead && IsLinked(w) && (!w.IsLate || w == worker))
                    .SelectMany(w => w.Running.Keys),
                id => id.Job == spec.Id.Job && (!worker.IsLate || id == spec.Id)
            );
        }

        double seconds = _isCluster && Happens(0.5) ? _healsAt - Now : Random.NextDouble() * worker.Slowdown;
        After(seconds / 2, () => Tell(worker, new AttemptProgressed(spec.Id, 0.5)));
        After(seconds, () => EndOncePipesHave(worker, spec, client));
    }

    private void EndOncePipesHave(FaultyWorker worker, AttemptSpec spec, Client client)
    {
        if (worker.IsDead || !worker.Running.ContainsKey(spec.Id))
        {
            return;
        }

        // A pipe can also break while its producer goes on.
        if (PipesOf(spec).Any(pipe => !Find(pipe.Worker).IsDead && !_endedAttempts.Contains(pipe.Output)) && !(_isCluster && Happens(0.2)))
        {
            After(0.1, () => EndOncePipesHave(worker, spec, client));
            return;
        }

        End(worker, Compute(worker, spec, client));
    }

    private void End(FaultyWorker worker, AttemptReport report)
    {
        if (!worker.IsDead && worker.Running.Remove(report.Attempt, out AttemptSpec spec))
        {
            _endedAttempts.Add(report.Attempt.Output);
            PipedOutcomes.UnionWith(PipesOf(spec).Select(_ => report.Outcome));
            worker.Reports.Add(report.Attempt.Output, report);
            Tell(worker, new AttemptEnded(report));
        }
    }

    private AttemptReport Compute(FaultyWorker worker, AttemptSpec spec, Client client)
    {
        if (worker.FailsEverything || Happens(1))
        {
            AttemptOutcome[] outcomes =
            [
                AttemptOutcome.Failed,
                AttemptOutcome.Crashed,
                AttemptOutcome.CrashedAlone,
                AttemptOutcome.Canceled,
            ];
            client.Failures++;
            return new AttemptReport(spec.Id, worker.FailsEverything ? AttemptOutcome.Failed : outcomes[Random.Next(4)])
            {
                Failure = Injected(),
            };
        }

        foreach (OutputLocation location in spec.Inputs.SelectMany(input => input.Outputs))
        {
            if (Find(location.Worker).Read(location.Output) is null)
            {
                Losses += PipesOf(spec).Contains(location) && !_endedAttempts.Contains(location.Output) ? 1 : 0;
                Assert.True(_isCluster || PipesOf(spec).Contains(location), "An output was freed while an attempt could read it.");
                _unreadable.Add(location.Output);
                return new AttemptReport(spec.Id, AttemptOutcome.LostInput)
                {
                    Lost = location,
                    Failure = new Failure("Lost", "Injected loss.", null),
                };
            }
        }

        StagePlan stage = client.Job.Plan.Stages[spec.Stage.Value];
        long[][] output = client.Job.Run(new Work(spec, [.. spec.Inputs.Select(Fetch)], Random));
        Failure deferred = null;
        if (spec.PrefixRows is not null && Array.FindIndex(output, rows => rows.Contains(RandomJob.Poison)) is >= 0 and int poisoned)
        {
            output = [.. output[..poisoned], [.. output[poisoned].TakeWhile(row => row != RandomJob.Poison)]];
            deferred = new Failure("Poison", "A row beyond the prefix was needed.", null);
            if (output.All(rows => rows.Length == 0) && spec.FirstPartition % 2 == 0)
            {
                return new AttemptReport(spec.Id, AttemptOutcome.Failed) { Failure = deferred };
            }
        }

        if (stage.Role == StageRole.Commit)
        {
            Commit(client, output[0]);
            if (stage.MayRepeat && Happens(3))
            {
                client.Failures++;
                return new AttemptReport(spec.Id, AttemptOutcome.CrashedAlone) { Failure = Injected() };
            }
        }

        client.Cleanups += stage.Role == StageRole.Cleanup ? 1 : 0;
        worker.Outputs.Add(spec.Id.Output, output);

        // Combining makes rows smaller, so that trees grow.
        PartitionSize[] sizes = SizesOf(
            output,
            spec.Program == "combine" ? 300
                : stage.Combiner is null ? 1000
                : 600
        );
        ulong fingerprint = output.Aggregate(
            1UL,
            (hash, rows) => rows.Aggregate(hash * 1_000_003, (h, row) => (h * 8191) + (ulong)row + 1)
        );
        NoteSuccess(spec, fingerprint);
        return new AttemptReport(spec.Id, AttemptOutcome.Succeeded)
        {
            Result = new VertexResult
            {
                Partitions = sizes,
                Fingerprint = fingerprint,
                DeferredFailure = deferred,
            },
        };
    }

    /// <summary>Only a commit that is safe to repeat may run twice, with the same rows, and the head's death alone is no reason.</summary>
    private void Commit(Client client, long[] rows)
    {
        if (client.HasCommitted)
        {
            Assert.True(client.Job.RepeatsCommit && Losses + client.Failures > 0, "An output was committed twice.");
            Assert.Equal(client.Rows, rows);
            return;
        }

        client.HasCommitted = true;
        client.Rows.AddRange(rows);
        Check(client);
    }

    private long[][] Fetch(InputSpec input) =>
        [
            .. from run in input.Runs
            from partition in Enumerable.Range(run.FirstPartition, run.PartitionCount)
            select input
                .Outputs.Skip(run.FirstOutput)
                .Take(run.OutputCount)
                .SelectMany(at => Find(at.Worker).Read(at.Output)[partition])
                .ToArray(),
        ];

    private void Free(FaultyWorker worker, OutputLocation location)
    {
        bool wasHeld = worker.Outputs.Remove(location.Output);
        worker.Damaged.Remove(location.Output);
        if (location.Output.Job != 0 && RoleOf(_started[location.Output].Spec) != StageRole.Commit)
        {
            worker.Reports.Remove(location.Output);
        }

        if (!_isCluster)
        {
            Assert.True(wasHeld, "An output was freed twice.");
            Assert.DoesNotContain(
                location,
                worker.Running.Values.SelectMany(spec => spec.Inputs.SelectMany(input => input.Outputs).Except(PipesOf(spec)))
            );
        }
    }

    private void Copy(FaultyWorker worker, CopyOutput copy)
    {
        if (worker.IsDead || !IsLinked(worker))
        {
            return;
        }

        long[][] output = Find(copy.From.Worker).Read(copy.From.Output);
        CopyOutcome outcome =
            output is null ? CopyOutcome.SourceLost
            : worker.FailsEverything ? CopyOutcome.Refused
            : CopyOutcome.Copied;
        Losses += outcome == CopyOutcome.Refused ? 1 : 0;
        if (outcome == CopyOutcome.Copied)
        {
            Assert.Equal(copy.PartitionCount, output.Length);
            worker.Outputs[copy.From.Output] = output;
        }

        Tell(worker, new CopyEnded(copy.From, copy.To, outcome));
    }
}
