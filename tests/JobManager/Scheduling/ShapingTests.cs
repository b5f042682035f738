using DryadNet.Jobs;
using static DryadNet.Scheduling.Tests.PlanBuilder;
using static DryadNet.Scheduling.Tests.TestScheduler;

namespace DryadNet.Scheduling.Tests;

public sealed class ShapingTests
{
    private const long MB = 1 << 20;

    private readonly TestScheduler _local = new(workers: 1, slots: 2, isCluster: false);
    private readonly PlanBuilder _plan = new();

    [Theory]
    [InlineData(1, 100, null, 1)]
    [InlineData(8, 100, null, 2)]
    [InlineData(64, MB, null, 4)]
    [InlineData(256, MB, null, 8)]
    [InlineData(1024, 4 * MB, null, 16)]
    [InlineData(64, MB, 2 * MB, 32)]
    public void Vertices_FollowSizeAndSlots_AndAreEqual(int partitions, long bytes, long? partitionBytes, int vertices)
    {
        _plan.Settings = new JobSettings { PartitionBytes = partitionBytes };
        _plan.Map(_local.Upload(Sizes(partitions, bytes)));

        _local.Submit(_plan);

        int each = partitions / vertices;
        Assert.Equal(
            Enumerable.Range(0, vertices).Select(v => (v * each, each)),
            _local.Finish().Select(a => (a.Spec.FirstPartition, a.Spec.PartitionCount))
        );
    }

    [Theory]
    [InlineData(1000, false, null, 1)]
    [InlineData(1000, true, null, 8)]
    [InlineData(1000, false, 5, 5)]
    [InlineData(2 * MB, false, null, 8)]
    [InlineData(100 * MB, false, null, 100)]
    [InlineData(long.MaxValue, false, null, 512)]
    public void BucketCount_FollowsTheInput_UnlessItIsFixed(long bytes, bool mayExpand, int? count, int expected)
    {
        _plan.Map(
            From(_plan.Add(stage => stage with { Shuffle = _plan.Group(count), MayExpand = mayExpand }, _local.Upload(Sizes(1, bytes))))
        );

        _local.Submit(_plan);

        Assert.Equal(expected, _local.Running[0].Spec.Buckets);
    }

    [Fact]
    public void BucketCount_CountsAProducerThatIsStillFarOff_AndIsToldToWhatPreparesIt()
    {
        PartitionGroupId group = _plan.Group();
        StageId list = _plan.Add(StageRole.List);
        StageId sample = _plan.Add(stage => stage with { Prepares = group }, From(list));
        StageId far = _plan.Shuffle(group, From(_plan.Map(From(list))), Whole(sample));
        StageId near = _plan.Shuffle(group, _local.Upload(Sizes(1)));
        _plan.Map(From(far), From(near));

        _local.Submit(_plan);
        _local.Succeed(Assert.Single(_local.Running), Sizes(10, 4 * MB));
        _local.Finish(sizes: spec => Sizes(spec.Stage == sample ? spec.PartitionCount : spec.Buckets ?? spec.PartitionCount));

        Assert.Equal(
            [(sample, 41), (far, 41), (near, 41)],
            _local.Started.Where(a => a.Spec.Buckets > 0).Select(a => (a.Spec.Stage, a.Spec.Buckets)).Distinct().OrderBy(x => x.Stage.Value)
        );
        Assert.Equal(JobState.Succeeded, _local.End.Status.State);
    }

    [Fact]
    public void Prefix_OfAHugeRange_StartsWithSingleSplits_AndSkipsTheRest()
    {
        StageId prefix = _plan.Add(stage => stage with { PrefixRows = 5 }, From(_plan.Add(StageRole.List)));
        _plan.Map(Whole(prefix));
        _local.Submit(_plan);
        _local.Succeed(_local.Running[0], Sizes(65_536, 1L << 49));
        (StartAttempt first, StartAttempt second) = (_local.Running[0], _local.Running[1]);

        _local.Succeed(first);

        Assert.Equal((1, 1), (first.Spec.PartitionCount, second.Spec.PartitionCount));
        Assert.Contains(new CancelAttempt(second.Worker, second.Spec.Id), _local.Commands);
        Assert.Equal(first.Spec.Id.Output, Assert.Single(_local.Running[^1].Spec.Inputs[0].Outputs).Output);
        Assert.Equal(4, _local.Started.Count());
    }

    [Theory]
    [InlineData(15, false, JobState.Succeeded)]
    [InlineData(25, true, JobState.Succeeded)]
    [InlineData(25, false, JobState.Failed)]
    public void DeferredFailure_CountsOnlyIfTheRowsBeforeItAreTooFew(int wanted, bool firstEndsSequence, JobState expected)
    {
        _plan.Settings = new JobSettings { PartitionBytes = 1, MaxAttempts = 1 };
        _plan.Map(Whole(_plan.Add(stage => stage with { PrefixRows = wanted }, _local.Upload(Sizes(3)))));
        _local.Submit(_plan);

        _local.Succeed(_local.Running[1], new VertexResult { Partitions = Sizes(1), DeferredFailure = new Failure("Boom", "boom", null) });
        _local.Succeed(Assert.Single(_local.Running), new VertexResult { Partitions = Sizes(1), EndsSequence = firstEndsSequence });
        _local.Finish();

        Assert.Equal(expected, _local.End.Status.State);
        Assert.Empty(_local.Stored);
    }

    [Fact]
    public void LocalOutput_IsFreedWhenItsLastReaderEnds()
    {
        StageId first = _plan.Map(_local.Upload(Sizes(2)));
        _plan.Map(From(_plan.Shuffle(_plan.Group(2), From(first))));
        _local.Submit(_plan);
        List<StartAttempt> producers = _local.Finish(first);

        Command freed = Assert.Single(_local.Succeed(_local.Running[1]));

        Assert.Equal(producers[1].Spec.Id.Output, ((FreeOutput)freed).Location.Output);
    }

    [Theory]
    [InlineData(1000, true)]
    [InlineData(30 * MB, false)]
    public void Join_BroadcastsOnlyASmallBuildSide(long buildBytes, bool broadcasts)
    {
        (StageId probe, StageId build, StageId join) = Join();

        Assert.All(_local.Running, attempt => Assert.Equal(build, attempt.Spec.Stage));
        _local.Finish(build, _ => Sizes(4, buildBytes / 4));

        Assert.All(_local.Finish(probe), attempt => Assert.Equal(broadcasts ? null : 4, attempt.Spec.Buckets));
        Assert.All(_local.Finish(join), attempt => Assert.Equal(broadcasts, attempt.Spec.Inputs[1].IsWhole));
        Assert.Equal(broadcasts, _local.End.Status.Stages[probe.Value].RecordsShuffled == 0);
    }

    [Fact]
    public void Join_SplitsAHeavyPartitionByProducer_AndEachPartReadsTheSameBuildPartition()
    {
        (StageId probe, StageId build, StageId join) = Join();
        _local.Finish(build, _ => Sizes(4, 8 * MB));
        List<StartAttempt> producers = _local.Finish(probe, _ => [.. Sizes(1, MB), .. Sizes(1, 100 * MB), .. Sizes(2, MB)]);

        AttemptSpec[] specs = [.. _local.Finish(join).Select(attempt => attempt.Spec)];

        AttemptSpec[] parts = [.. specs.Where(spec => spec.Inputs[1].Runs[0].FirstPartition == 1)];
        Assert.InRange(parts.Length, 3, 8);
        Assert.Equal(
            producers.Select(attempt => attempt.Spec.Id.Output),
            parts.SelectMany(spec => spec.Inputs[0].Outputs).Select(at => at.Output)
        );
        Assert.Equal(
            Enumerable.Range(0, parts.Length + 3),
            specs.SelectMany(spec => Enumerable.Range(spec.FirstPartition, spec.PartitionCount))
        );
    }

    [Theory]
    [InlineData(MB, "s0 s0w s0r s1")]
    [InlineData(32 * MB, "s0 s1")]
    public void AggregationTree_GrowsByWorkerAndRack_WhileItMakesTheDataSmaller(long bucketBytes, string stages)
    {
        var cluster = new TestScheduler(workers: 4, workersPerRack: 2);
        _plan.Settings = new JobSettings { PartitionBytes = 64 * MB };
        _plan.Map(
            From(_plan.Add(stage => stage with { Shuffle = _plan.Group(2), Combiner = "combine" }, cluster.Upload(Sizes(8, 64 * MB))))
        );
        cluster.Submit(_plan);

        List<StartAttempt> attempts = cluster.Finish(sizes: spec => Sizes(spec.Buckets ?? spec.PartitionCount, bucketBytes));

        Assert.Equal(stages, string.Join(' ', attempts.Select(a => a.Spec.Vertex.Split('.')[0]).Distinct()));
        Assert.All(
            attempts.Where(a => a.Spec.Vertex[2] != 'r' && a.Spec.Stage.Value == 0),
            a => Assert.All(a.Spec.Inputs[0].Outputs, at => Assert.Equal(a.Worker, at.Worker))
        );
        Assert.All(
            attempts.Where(a => a.Spec.Vertex[2] == 'r'),
            a => Assert.All(a.Spec.Inputs[0].Outputs, at => Assert.Equal(a.Worker.Value / 2, at.Worker.Value / 2))
        );
    }

    [Fact]
    public void ConsumersOfAShuffle_ShareOneListOfProducers()
    {
        _plan.Settings = new JobSettings { PartitionBytes = 1 };
        StageId consumer = _plan.Map(From(_plan.Shuffle(_plan.Group(50), _local.Upload(Sizes(50)))));
        _local.Submit(_plan);

        List<AttemptSpec> specs = [.. _local.Finish().Select(attempt => attempt.Spec).Where(spec => spec.Stage == consumer)];

        Assert.Equal(50, specs.Count);
        Assert.Single(specs.Select(spec => spec.Inputs[0].Outputs).Distinct());
    }

    [Fact]
    public void TenThousandStagesInARow_RunWithoutRecursion()
    {
        StageId last = _plan.Add(StageRole.List);
        for (int i = 0; i < 10_000; i++)
        {
            last = _plan.Map(From(last));
        }

        _local.Submit(_plan);
        _local.Succeed(_local.Running[0], Sizes(0));

        Assert.Equal(JobState.Succeeded, _local.End.Status.State);
    }

    [Fact]
    public void Slots_GoToTheJobThatHasFewest()
    {
        var cluster = new TestScheduler(workers: 4);
        _plan.Settings = new JobSettings { PartitionBytes = 1 };
        _plan.Map(cluster.Upload(Sizes(20)));
        cluster.Submit(_plan);
        cluster.Submit(_plan);
        Assert.Equal(JobState.Queued, cluster.Scheduler.StatusOf(2, cluster.Now).State);

        cluster.Running.ToList().ForEach(attempt => cluster.Succeed(attempt));

        Assert.Equal([1, 1, 2, 2], cluster.Running.Select(attempt => attempt.Spec.Id.Job).Order());
    }

    private (StageId Probe, StageId Build, StageId Join) Join()
    {
        PartitionGroupId group = _plan.Group(4);
        StageId probe = _plan.Shuffle(group, _local.Upload(Sizes(8, 100 * MB))),
            build = _plan.Shuffle(group, _local.Upload(Sizes(1)));
        StageId join = _plan.Add(stage => stage with { Join = new AdaptiveJoin(0, 1) }, From(probe), From(build));
        _local.Submit(_plan);
        return (probe, build, join);
    }
}
