using DryadNet.Jobs;
using DryadNet.Simulation;
using static DryadNet.Scheduling.Tests.PlanBuilder;

namespace DryadNet.Scheduling.Tests;

/// <summary>Eight hash partitions on four workers of two slots. One has six times the rows, and every row takes the same time.</summary>
public sealed class SkewTests
{
    public enum Quirk
    {
        None,

        /// <summary>A batch counts as done as soon as it is read.</summary>
        ReadsAhead,

        /// <summary>Only the small partitions begin with a quick step that counts as a fifth of their progress.</summary>
        SmallOnesStartAhead,

        /// <summary>The rows of the heavy partition are short, so it has no more bytes than the others.</summary>
        ShortRows,
    }

    [Theory]
    [InlineData(Quirk.None, 30)]
    [InlineData(Quirk.ReadsAhead, 30)]
    [InlineData(Quirk.SmallOnesStartAhead, 2)]
    [InlineData(Quirk.ShortRows, 30)]
    public void HeavyPartition_GetsACopyOnlyOnASlowWorker(Quirk quirk, double longestSeconds) =>
        Assert.All(
            Enumerable.Range(0, 40),
            seed =>
            {
                Assert.Equal(0, new SkewedStage(seed, quirk, longestSeconds, slowdown: 1).Run().SpeculativeAttempts);
                Assert.NotEqual(0, new SkewedStage(seed, quirk, longestSeconds, slowdown: 15).Run().SpeculativeAttempts);
            }
        );

    private sealed class SkewedStage(int seed, Quirk quirk, double longestSeconds, double slowdown)
        : VirtualCluster(SchedulerOptions.Cluster, seed)
    {
        private const int BatchRows = 2048;

        private readonly HashSet<AttemptId> _running = [];
        private int _rows;
        private double _secondsPerRow;
        private WorkerId? _heavyWorker;
        private JobEnd _end;

        public JobStatus Run()
        {
            _rows = Random.Next(1000, 20_000);
            _secondsPerRow = 0.5 * Math.Pow(2 * longestSeconds, Random.NextDouble()) / _rows;
            for (int worker = 0; worker < 4; worker++)
            {
                Post(new WorkerJoined(new WorkerInfo(new WorkerId(worker), $"w{worker}", "r", 2)));
            }

            var plan = new PlanBuilder();
            plan.Map(From(plan.Shuffle(plan.Group(8))));
            Every(0.05, 0, () => Post(new Ticked()));
            Post(new JobSubmitted(1, "j1", plan.Build()));
            Assert.True(RunUntil(() => _end is not null, 3600));
            return _end.Status;
        }

        protected override void Execute(Command command)
        {
            switch (command)
            {
                case StartAttempt { Spec.Buckets: not null } shuffle:
                    _running.Add(shuffle.Spec.Id);
                    PartitionSize heavy = new(6 * _rows, (quirk == Quirk.ShortRows ? 8 : 48) * _rows);
                    After(0, () => Succeed(shuffle.Spec, [heavy, .. Enumerable.Repeat(new PartitionSize(_rows, 8 * _rows), 7)]));
                    break;
                case StartAttempt start:
                    Start(start);
                    break;
                case CancelAttempt cancel when _running.Remove(cancel.Attempt):
                    After(0, () => Post(new AttemptEnded(new AttemptReport(cancel.Attempt, AttemptOutcome.Canceled))));
                    break;
                case FinishJob finish:
                    _end = finish.End;
                    break;
            }
        }

        private void Start(StartAttempt start)
        {
            long rows = start.Spec.Inputs[0].Rows;
            _running.Add(start.Spec.Id);
            _heavyWorker ??= rows > _rows ? start.Worker : null;
            double begun = Now + (0.15 * Random.NextDouble());
            double seconds = rows * _secondsPerRow * RandomFactor(0.03) * (start.Worker == _heavyWorker ? slowdown : 1);
            void Report()
            {
                if (_running.Contains(start.Spec.Id))
                {
                    Post(new AttemptProgressed(start.Spec.Id, Now < begun ? 0 : Reported((Now - begun) / seconds, rows)));
                    After(0.1, Report);
                }
            }

            After(0.1 * Random.NextDouble(), Report);
            After(begun - Now + seconds, () => Succeed(start.Spec, TestScheduler.Sizes(start.Spec.PartitionCount)));
        }

        private double Reported(double done, long rows) =>
            quirk switch
            {
                Quirk.ReadsAhead => Math.Min((Math.Floor(done * rows / BatchRows) + 1) * BatchRows / rows, 1),
                Quirk.SmallOnesStartAhead when rows == _rows => 0.2 + (0.8 * done),
                _ => done,
            };

        private void Succeed(AttemptSpec spec, PartitionSize[] sizes)
        {
            if (_running.Remove(spec.Id))
            {
                Post(new AttemptEnded(new AttemptReport(spec.Id, AttemptOutcome.Succeeded) { Result = new() { Partitions = sizes } }));
            }
        }
    }
}
