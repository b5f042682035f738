using DryadNet.Jobs;
using static DryadNet.Scheduling.Tests.PlanBuilder;

namespace DryadNet.Scheduling.Tests;

/// <summary>What a stage's program is given: for each input, the rows of each of the attempt's partitions.</summary>
internal sealed record Work(AttemptSpec Spec, long[][][] Inputs, Random Random)
{
    public IEnumerable<int> Partitions => Enumerable.Range(0, Spec.PartitionCount);

    public long[] Whole(int input) => [.. Inputs[input].SelectMany(rows => rows)];
}

/// <summary>A random plan over real rows, with the answer that LINQ to Objects gives.</summary>
internal sealed class RandomJob
{
    /// <summary>A prefix stage throws on meeting this row, which always lies beyond the prefix.</summary>
    public const long Poison = -1;

    private readonly PlanBuilder _plan = new();
    private readonly Dictionary<StageId, Func<Work, IEnumerable<IEnumerable<long>>>> _programs = [];
    private readonly Random _random;

    public RandomJob(Random random, StageRole end, Table upload, SpeculationPolicy policy, bool gathers, bool repeatsCommit)
    {
        RepeatsCommit = repeatsCommit;
        _random = random;
        _plan.Settings = new JobSettings
        {
            PartitionBytes = random.Next(3) == 0 ? null : random.Next(2000, 20_000),
            Speculation = new SpeculationOptions { Policy = policy, MinRuntime = random.Next(2) == 0 ? null : TimeSpan.FromSeconds(1) },
        };
        List<Table> tables = [upload ?? Source()];
        for (int steps = random.Next(6); steps > 0; steps--)
        {
            tables.Add(Step(tables[^1], random.Next(3) == 0 ? Source() : tables[random.Next(tables.Count)]));
            if (gathers && random.Next(2) == 0)
            {
                tables.Add(Gather(tables[^1], random.Next(2) == 0 ? null : tables[random.Next(tables.Count)]));
            }
        }

        Answer = tables[^1];
        StageId last = Pointwise(
            stage => stage with { Role = end == StageRole.Commit ? StageRole.Intermediate : end },
            (_, rows) => rows,
            Answer.Input
        );
        if (end == StageRole.Commit)
        {
            _programs[_plan.Add(stage => stage with { Role = StageRole.Commit, MayRepeat = repeatsCommit }, Whole(last))] = work =>
                [work.Whole(0)];
            _programs[_plan.Add(stage => stage with { Role = StageRole.Cleanup, Outputs = ["out"] })] = _ => [];
        }

        JobPlan plan = _plan.Build();
        Dataset = end == StageRole.Materialize ? DatasetId.New() : null;
        Plan = plan with { Stages = plan.Stages.SetItem(last.Value, plan.Stages[last.Value] with { Dataset = Dataset }) };
    }

    public JobPlan Plan { get; }

    public Table Answer { get; }

    public DatasetId? Dataset { get; }

    public bool RepeatsCommit { get; }

    public static long[][] Partitions(Random random) =>
        [
            .. Enumerable
                .Range(0, random.Next(12))
                .Select(_ => Enumerable.Range(0, random.Next(8)).Select(_ => random.NextInt64(1000)).ToArray()),
        ];

    public long[][] Run(Work work) =>
        work.Spec.Program == "combine" ? work.Inputs[0] : [.. _programs[work.Spec.Stage](work).Select(rows => rows.ToArray())];

    private static long Key(long row) => row % 3 == 0 ? row % 7 : 0;

    private Table Step(Table a, Table b) =>
        _random.Next(8) switch
        {
            0 => new Table(
                From(Pointwise(stage => stage, (_, rows) => rows.Select(x => x + 1), a.Input)),
                [.. a.Rows.Select(x => x + 1)],
                a.IsOrdered,
                a.IsStable
            ),
            1 => new Table(
                From(Scatter(a, _plan.Group(_random.Next(2) == 0 ? null : 5), (work, _) => work.Random.Next())),
                a.Rows,
                false,
                false
            ),
            2 => new Table(From(Scatter(a, _plan.Group(_random.Next(2) == 0 ? null : 3), (_, x) => x, "combine")), a.Rows, false, false),
            3 => Union(Stored(a), Stored(b)),
            4 => Number(a),
            5 => new Table(
                From(
                    Pointwise(
                        stage => stage,
                        (work, rows) => rows.Select(x => x + work.Whole(1).Length),
                        a.Input,
                        b.Input with
                        {
                            Kind = InputKind.Whole,
                        }
                    )
                ),
                [.. a.Rows.Select(x => x + b.Rows.Length)],
                a.IsOrdered,
                a.IsStable
            ),
            6 => Join(a, b),
            _ => Take(a, _random.Next(12)),
        };

    private Table Source()
    {
        long[][] partitions = Partitions(_random);
        StageId list = _plan.Add(StageRole.List);
        _programs[list] = _ => partitions;
        return new Table(From(list), [.. partitions.SelectMany(rows => rows)], true, true);
    }

    private Table Stored(Table table) => table with { Input = From(Pointwise(stage => stage, (_, rows) => rows, table.Input)) };

    private static Table Union(Table a, Table b) =>
        new(
            a.Input with
            {
                Producers = [.. a.Input.Producers, .. b.Input.Producers],
            },
            [.. a.Rows, .. b.Rows],
            a.IsOrdered && b.IsOrdered,
            a.IsStable && b.IsStable
        );

    /// <summary>One vertex reads one table or two, from stages that may feed it through pipes.</summary>
    private Table Gather(Table first, Table second)
    {
        Table[] tables = second is null ? [first] : [first, second];
        StageId gather = _plan.Map(
            [.. tables.Select(table => Whole(Pointwise(stage => stage with { Streams = true }, (_, rows) => rows, table.Input)))]
        );
        _programs[gather] = work => [tables.SelectMany((_, input) => work.Whole(input))];
        return new Table(
            From(gather),
            [.. tables.SelectMany(table => table.Rows)],
            tables.All(table => table.IsOrdered),
            tables.All(table => table.IsStable)
        );
    }

    /// <summary>Puts each row's index, counted from the end, after it.</summary>
    private Table Number(Table table)
    {
        StageId stage = _plan.Map(table.Input with { Kind = InputKind.Numbered });
        _programs[stage] = work =>
            work.Partitions.Select(p =>
                work.Inputs[0][p].SelectMany((x, i) => new[] { x, work.Spec.Inputs[0].TotalRows - work.Spec.Inputs[0].RowsBefore[p] - i })
            );
        return table with { Input = From(stage), Rows = [.. table.Rows.SelectMany((x, i) => new[] { x, table.Rows.Length - i })] };
    }

    /// <summary>Adds to each row of the probe side how many of the build side have its key.</summary>
    private Table Join(Table probe, Table build)
    {
        PartitionGroupId group = _plan.Group();
        StageId left = Scatter(probe, group, (_, x) => Key(x)),
            right = Scatter(build, group, (_, x) => Key(x));
        StageId join = _plan.Add(stage => stage with { Join = new AdaptiveJoin(0, 1) }, From(left), From(right));
        _programs[join] = work =>
            work.Partitions.Select(p =>
                work.Inputs[0][p]
                    .Select(x => x + (work.Spec.Inputs[1].IsWhole ? work.Whole(1) : work.Inputs[1][p]).Count(y => Key(y) == Key(x)))
            );
        return new Table(From(join), [.. probe.Rows.Select(x => x + build.Rows.Count(y => Key(y) == Key(x)))], false, false);
    }

    private Table Take(Table table, int count)
    {
        bool isPoisoned = table.Rows.Length >= count;
        if (isPoisoned)
        {
            StageId poison = _plan.Add(StageRole.List);
            _programs[poison] = _ =>
                [
                    [1, Poison],
                    [Poison],
                    [2],
                ];
            table = Union(Stored(table), new Table(From(poison), [], true, true));
        }

        StageId prefix = Pointwise(stage => stage with { PrefixRows = count }, (_, rows) => rows, table.Input);
        StageId gather = _plan.Map(Whole(prefix));
        _programs[gather] = work => [work.Whole(0).Take(count).Select(x => table.IsOrdered ? x : 1)];
        return new Table(From(gather), [.. table.Rows.Take(count).Select(x => table.IsOrdered ? x : 1)], true, true);
    }

    private StageId Pointwise(Func<StagePlan, StagePlan> edit, Func<Work, long[], IEnumerable<long>> body, params StageInput[] inputs)
    {
        StageId stage = _plan.Add(edit, inputs);
        _programs[stage] = work => work.Inputs[0].Select(rows => body(work, rows));
        return stage;
    }

    private StageId Scatter(Table table, PartitionGroupId group, Func<Work, long, long> hash, string combiner = null)
    {
        StageId stage = _plan.Add(stage => stage with { Shuffle = group, Combiner = combiner }, table.Input);
        _programs[stage] = work =>
        {
            if (work.Spec.Buckets is not { } buckets)
            {
                return work.Inputs[0];
            }

            ILookup<long, long> rows = work.Whole(0).ToLookup(x => hash(work, x) % buckets);
            return Enumerable.Range(0, buckets).Select(bucket => rows[bucket]);
        };
        return stage;
    }
}

/// <param name="Input">How a stage reads it.</param>
/// <param name="Rows">What it holds.</param>
/// <param name="IsOrdered">Whether in this order.</param>
/// <param name="IsStable">Whether each partition is the same however often it is computed.</param>
internal sealed record Table(StageInput Input, long[] Rows, bool IsOrdered, bool IsStable);
