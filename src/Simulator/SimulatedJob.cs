using DryadNet.Jobs;

namespace DryadNet.Simulation;

/// <summary>A scenario's job: its plan, and the sizes that its attempts write.</summary>
internal sealed class SimulatedJob(Scenario scenario)
{
    public const double Megabyte = 1 << 20;
    private const string Combiner = "combine";
    private const int RowBytes = 100;

    // Attempts that write the same sizes share the array, as the scheduler never changes one.
    private readonly Dictionary<(int Stage, int Count, long Bytes, bool IsShuffle), PartitionSize[]> _sizes = [];

    public static DatasetId DatasetOf(int input) => new(new Guid(input, 0, 0, new byte[8]));

    public static PartitionSize SizeOf(double bytes) => new((long)Math.Ceiling(bytes / RowBytes), (long)Math.Ceiling(bytes));

    public static JobPlan Plan(Scenario scenario)
    {
        var producers = new Dictionary<string, Producer>();
        var stages = new List<StagePlan>();
        var groups = new List<PartitionGroup>();
        void Name(string name, Producer producer) =>
            ScenarioFile.Require(producers.TryAdd(name, producer), $"two things are named '{name}'");

        StageInput Input(string name, InputKind kind) =>
            name is not null && producers.TryGetValue(name, out Producer found)
                ? new StageInput([found], kind)
                : throw ScenarioFile.Invalid($"no input or earlier stage is named '{name}'");

        foreach ((int index, InputModel input) in scenario.Inputs.Index())
        {
            Name(input.Name, new Producer(null, DatasetOf(index)));
        }

        foreach ((int index, StageModel model) in scenario.Stages.Index())
        {
            string[] names = model.Reads ?? [index == 0 ? scenario.Inputs[0].Name : stages[^1].Name];
            StageInput[] reads = [.. names.Select(name => Input(name, InputKind.Partitioned))];
            if (model.Shuffle is { } shuffle)
            {
                groups.Add(new PartitionGroup(shuffle.CountOn(scenario.MachineCount)));
            }

            stages.Add(
                new StagePlan
                {
                    Id = new StageId(index),
                    Name = model.Name,
                    Program = "stage",
                    Inputs = [.. reads, .. model.ReadsWhole.Select(name => Input(name, InputKind.Whole))],
                    Shuffle = model.Shuffle is null ? null : new PartitionGroupId(groups.Count - 1),
                    Streams = model.KeyMegabytes is null,
                    Combiner = model.KeyMegabytes is null ? null : Combiner,
                    Join = reads.Length > 1 ? Join(model, reads, stages) : null,
                }
            );
            Name(model.Name, new Producer(new StageId(index), null));
        }

        var speculation = new SpeculationOptions
        {
            Policy = scenario.Policy switch
            {
                SimulatedPolicy.None => SpeculationPolicy.None,
                SimulatedPolicy.Hadoop => SpeculationPolicy.ProgressThreshold,
                _ => SpeculationPolicy.Late,
            },
            Cap = scenario.Cap,
            SlowNodeThreshold = scenario.SlowNodeThreshold,
            SlowTaskThreshold = scenario.SlowTaskThreshold,
            MinRuntime = scenario.MinRuntimeSeconds is { } seconds ? TimeSpan.FromSeconds(seconds) : null,
        };

        var choices = new RunTimeChoices
        {
            Pipes = scenario.Pipes,
            AggregationTrees = scenario.AggregationTrees,
            ForceBroadcast = scenario.Broadcast,
        };

        // With the smallest size to aim for, each partition is a vertex of its own, like a task in the papers.
        return new JobPlan(
            [.. stages],
            [.. groups],
            new JobSettings
            {
                Speculation = speculation,
                Choices = choices,
                PartitionBytes = 1,
            }
        );
    }

    public StageModel ModelOf(AttemptSpec spec) => scenario.Stages[spec.Stage.Value];

    public PartitionSize[] Written(AttemptSpec spec, double inputBytes)
    {
        StageModel model = ModelOf(spec);
        bool isCombiner = spec.Program == Combiner;
        double bytes = isCombiner ? inputBytes : inputBytes * model.OutputRatio;
        if (model.KeyMegabytes * Megabyte is { } keys)
        {
            // Keys are drawn evenly, and each of a combiner's inputs holds a key at most once.
            int parts = isCombiner ? spec.Inputs[0].Outputs.Length : 0;
            bytes = keys * (1 - (isCombiner ? Math.Pow(Math.Max(1 - (bytes / parts / keys), 0), parts) : Math.Exp(-bytes / keys)));
        }

        (int Stage, int Count, long Bytes, bool IsShuffle) key = (
            spec.Stage.Value,
            spec.Buckets ?? spec.PartitionCount,
            (long)bytes,
            isCombiner || spec.Buckets is not null
        );
        if (!_sizes.TryGetValue(key, out PartitionSize[]? sizes))
        {
            double[] weights =
            [
                .. Enumerable.Range(0, key.Count).Select(partition => key.IsShuffle ? model.Shuffle!.WeightOf(partition) : 1),
            ];
            double unit = bytes / weights.Sum();
            _sizes[key] = sizes = [.. weights.Select(weight => SizeOf(weight * unit))];
        }

        return sizes;
    }

    /// <summary>Puts the two shuffles that a stage reads in one group.</summary>
    private static AdaptiveJoin Join(StageModel model, StageInput[] reads, List<StagePlan> stages)
    {
        if (
            reads is not [{ Producers: [{ Stage: { } probe }] }, { Producers: [{ Stage: { } build }] }]
            || probe == build
            || stages[probe.Value].Shuffle is null
            || stages[build.Value].Shuffle is null
        )
        {
            throw ScenarioFile.Invalid($"'{model.Name}' may read one thing, or join two stages that shuffle");
        }

        stages[build.Value] = stages[build.Value] with { Shuffle = stages[probe.Value].Shuffle };
        return new AdaptiveJoin(ProbeInput: 0, BuildInput: 1);
    }
}
