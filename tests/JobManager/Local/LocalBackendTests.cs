using System.Collections.Concurrent;
using System.Globalization;
using DryadNet.Execution;
using DryadNet.Jobs;
using DryadNet.Vertex;
using static DryadNet.Scheduling.Tests.PlanBuilder;
using static DryadNet.Scheduling.Tests.ScriptedJob;

namespace DryadNet.Scheduling.Tests;

public sealed class LocalBackendTests : IDisposable
{
    private readonly LocalBackend _backend = new(new DryadOptions { Parallelism = 2 });
    private readonly ScriptedJob _job = new();

    public void Dispose() => _backend.Dispose();

    [Theory]
    [InlineData(0, null)]
    [InlineData(1, null)]
    [InlineData(40, null)]
    [InlineData(40, 100L)]
    public async Task Shuffle_GroupsEveryRowInSourceOrder_AndLeavesNothing(int partitions, long? partitionBytes)
    {
        _job.Plan.Settings = new JobSettings { PartitionBytes = partitionBytes };
        StageId shuffle = _job.Define(
            _job.Plan.Shuffle(_job.Plan.Group(7), From(_job.Source(partitions))),
            context =>
                Enumerable
                    .Range(0, context.Buckets.Value)
                    .Select(b => Partitions(context).SelectMany(p => Read(context, p)).Where(x => x % 7 == b))
        );
        _job.Select(StageRole.Result, From(shuffle), x => x);

        IRunningJob running = _job.Submit(_backend);

        Assert.Equal(
            Enumerable.Range(0, 10 * partitions).Select(x => (long)x).OrderBy(x => x % 7),
            Read(running.Results(default)).ToList()
        );
        JobStatus status = (await running.Completion).Status;
        Assert.Equal((JobState.Succeeded, 1.0, 10L * partitions), (status.State, status.Progress, status.RecordsShuffled));
        Assert.Equal(0, _job.LiveOutputs);
    }

    [Fact]
    public void NumberedUnionAndWholeInputs_SeeTheRightRows()
    {
        StageId a = _job.Source(3),
            b = _job.Source(2);
        _job.Define(
            _job.Plan.Add(StageRole.Result, Numbered(a, b, a), Whole(b)),
            context =>
                Partitions(context)
                    .Select(p =>
                        new[]
                        {
                            context.Inputs[0].RowsBefore(p),
                            context.Inputs[0].TotalRows,
                            Read(context, p).First(),
                            Read(context, p, 1).Sum(),
                        }
                    )
        );

        long[] firsts = [0, 10, 20, 0, 10, 0, 10, 20];
        Assert.Equal(
            firsts.SelectMany((first, p) => new[] { 10L * p, 80, first, 190 }),
            Read(_job.Submit(_backend).Results(default)).ToList()
        );
    }

    [Fact]
    public async Task Dataset_OutlivesItsJob_AndIsFreedAfterItsLastReader()
    {
        DatasetId uploaded = _backend.Upload(
            _job.Write(
                [
                    [1, 2],
                    [],
                    [3],
                ]
            ),
            default
        );
        StageId stage = _job.Select(StageRole.Materialize, From(uploaded), x => 10 * x);
        JobOutcome outcome = await _job.Submit(_backend).Completion;
        _backend.Free(uploaded);
        DatasetId table = _job.Plan.Build().Stages[stage.Value].Dataset.Value;
        var reader = new ScriptedJob();
        reader.Select(StageRole.Result, From(table), x => x + 1);
        IRunningJob reading = reader.Submit(_backend);
        _backend.Free(table);

        Assert.Equal([2, 0, 1], outcome.Dataset.Select(size => size.Rows));
        Assert.Equal([11, 21, 31], Read(reading.Results(default)).ToList());
        await reading.Completion;
        Assert.Equal(0, _job.LiveOutputs);
        Assert.Contains("disposed", (await reader.Submit(_backend).Completion).Error.Message);
    }

    [Fact]
    public async Task Exception_IsRetried_ThenFailsTheJobWithOperatorAndCause_AndCleanupRuns()
    {
        var thrown = new FormatException("Not a number.");
        bool cleaned = false;
        _job.Select(StageRole.Result, From(_job.Source(1)), _ => throw thrown);
        _job.Define(
            _job.Plan.Add(StageRole.Cleanup),
            _ =>
            {
                cleaned = true;
                return [];
            }
        );

        IRunningJob running = _job.Submit(_backend);

        Assert.Empty(running.Results(default));
        JobOutcome outcome = await running.Completion;
        Assert.Same(thrown, outcome.Error.InnerException);
        Assert.StartsWith("Select(x => f(x)) failed at in.txt:7: Not a number.", outcome.Error.Message);
        Assert.Equal(
            ("j1", "s1.v0", 4, true, 0),
            (outcome.Error.JobId, outcome.Error.VertexId, outcome.Status.FailedAttempts, cleaned, _job.LiveOutputs)
        );
    }

    [Fact]
    public async Task Exception_ThatPasses_IsForgiven()
    {
        int calls = 0;
        _job.Select(StageRole.Result, From(_job.Source(1)), x => ++calls <= 3 ? throw new IOException() : x);

        IRunningJob running = _job.Submit(_backend);

        Assert.Equal(45, Read(running.Results(default)).Sum());
        Assert.Equal(3, (await running.Completion).Status.FailedAttempts);
    }

    [Fact]
    public async Task LeavingTheResultEarly_CancelsTheJob_HavingRunLittle()
    {
        int rows = 0;
        _job.Plan.Settings = new JobSettings { PartitionBytes = 80 };
        _job.Select(StageRole.Result, From(_job.Source(1000)), x => x + (0 * Interlocked.Increment(ref rows)));

        IRunningJob running = _job.Submit(_backend);

        Assert.Equal(0, Read(running.Results(default)).First());
        Assert.Equal(JobState.Canceled, (await running.Completion).Status.State);
        Assert.InRange(rows, 10, 40);
        Assert.Equal(0, _job.LiveOutputs);
    }

    [Fact]
    public async Task Cancel_WhileTheClientHoldsASegment_KeepsItReadable()
    {
        _job.Select(StageRole.Result, From(_job.Source(8)), x => x);
        IRunningJob running = _job.Submit(_backend);
        using IEnumerator<RowSegment> results = running.Results(default).GetEnumerator();
        Assert.True(results.MoveNext());

        running.Cancel();
        await running.Completion;

        Assert.Equal(45, Read([results.Current]).Sum());
        Assert.False(results.MoveNext());
        Assert.Equal(0, _job.LiveOutputs);
    }

    [Fact]
    public async Task Dispose_CancelsRunningAttempts_AndFreesDatasets()
    {
        using var started = new ManualResetEventSlim();
        _job.Define(
            _job.Plan.Add(
                StageRole.Result,
                From(
                    _backend.Upload(
                        _job.Write(
                            [
                                [1],
                            ]
                        ),
                        default
                    )
                )
            ),
            context =>
            {
                started.Set();
                context.Cancellation.WaitHandle.WaitOne();
                throw new OperationCanceledException();
            }
        );
        IRunningJob running = _job.Submit(_backend);
        started.Wait();

        _backend.Dispose();

        Assert.Equal((JobState.Canceled, 0), ((await running.Completion).Status.State, _job.LiveOutputs));
        Assert.Throws<ObjectDisposedException>(() => _job.Submit(_backend));
    }

    [Fact]
    public void QueriesInsideLambdasAndLoops_DoNotDeadlock()
    {
        using var backend = new LocalBackend(new DryadOptions { Parallelism = 1 });
        long Sum(int depth)
        {
            var job = new ScriptedJob();
            job.Select(StageRole.Result, From(job.Source(1)), x => depth > 0 && x == 0 ? Task.Run(() => Sum(depth - 1)).Result : x);
            return Read(job.Submit(backend).Results(default)).Sum();
        }

        _job.Plan.Settings = new JobSettings { PartitionBytes = 80 };
        _job.Select(StageRole.Result, From(_job.Source(5)), x => x);

        Assert.All(_job.Submit(backend).Results(default), _ => Assert.Equal(3 * 45, Sum(2)));
    }

    [Fact]
    public void Slots_AllWorkAtOnce_AndNoMore()
    {
        using var both = new Barrier(2);
        var threads = new ConcurrentDictionary<Thread, bool>();
        _job.Plan.Settings = new JobSettings { PartitionBytes = 80 };
        StageId map = _job.Select(
            StageRole.Intermediate,
            From(_job.Source(6)),
            x =>
            {
                threads[Thread.CurrentThread] = true;
                Assert.True(x % 10 > 0 || both.SignalAndWait(TimeSpan.FromMinutes(1)));
                return x;
            }
        );
        _job.Select(StageRole.Result, From(map), x => x);

        Assert.Equal(60, Read(_job.Submit(_backend).Results(default)).Count());
        Assert.Equal([false, false], threads.Keys.Select(thread => thread.IsThreadPoolThread));
    }

    [Fact]
    public void Attempts_RunUnderTheJobsCulture()
    {
        _job.Plan.Settings = new JobSettings { Culture = "de-DE" };
        _job.Select(StageRole.Result, From(_job.Source(1)), _ => CultureInfo.CurrentCulture.Name == "de-DE" ? 1 : 0);

        Assert.Equal(10, Read(_job.Submit(_backend).Results(default)).Sum());
    }

    [Fact]
    public async Task Progress_SeesARunningAttempt_AndTheEndBeforeCompletion()
    {
        using var seen = new ManualResetEventSlim();
        JobStatus last = null;
        _job.Define(
            _job.Plan.Add(StageRole.Materialize),
            context =>
            {
                context.Progress = 0.5;
                seen.Wait();
                return
                [
                    [1],
                ];
            }
        );

        await _job.Submit(
            _backend,
            new Watcher<JobStatus>(status =>
            {
                if ((last = status) is { State: JobState.Running, Progress: 0.5 })
                {
                    seen.Set();
                }
            })
        ).Completion;

        Assert.Equal(JobState.Succeeded, last.State);
    }

    [Fact]
    public void Options_ThatMakeNoSense_AreRefusedByName()
    {
        static string Refusal(DryadOptions options) => Assert.ThrowsAny<ArgumentException>(() => OptionChecks.Validate(options)).Message;

        Assert.StartsWith("Parallelism", Refusal(new() { Parallelism = 0 }));
        Assert.StartsWith("MemoryBytes", Refusal(new() { MemoryBytes = -1 }));
        Assert.StartsWith("PartitionBytes", Refusal(new() { PartitionBytes = 0 }));
        Assert.StartsWith("MaxAttempts", Refusal(new() { MaxAttempts = 0 }));
        Assert.StartsWith("ScratchDirectory", Refusal(new() { ScratchDirectory = "" }));
        Assert.StartsWith("Speculation.Cap", Refusal(new() { Speculation = new() { Cap = double.NaN } }));
    }
}
