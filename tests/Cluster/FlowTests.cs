namespace DryadNet.Cluster.Tests;

/// <summary>Pipes between running vertices.</summary>
[Collection(nameof(SharedCluster))]
public sealed class FlowTests(SharedCluster shared)
{
    private const int Rows = 100_000;

    private readonly TestCluster _cluster = shared.Cluster;

    public static TheoryData<string> Targets => ["threads", "threads with little memory", "workers"];

    [Theory]
    [MemberData(nameof(Targets))]
    public void Consumer_ReadsWhileItsProducersRun_InOrder_AndMayReadAgain(string target)
    {
        using DryadContext context = Connect(target);
        Gate gate = _cluster.NewGate();
        Task<string[]> job = Eventually.Start(() =>
            context
                .Range(0, Rows, 2)
                .Select(n => $"row {gate.Hold(n, n % (Rows / 2) == (Rows / 2) - 1)} of a text too long to lie in its row")
                .Apply(rows => MarkingFirst(gate, rows).Concat(rows))
                .ToArray()
        );

        Eventually.Holds(() => gate.Marks("read").Length > 0, "the consumer to get a row");
        gate.Open();

        IEnumerable<string> once = Gate.Numbers(Rows).Select(n => $"row {n} of a text too long to lie in its row");
        Assert.Equal(once.Concat(once), job.Outcome());
        Assert.Single(gate.Marks("read"));
    }

    [Theory]
    [MemberData(nameof(Targets))]
    public void ProducerThatFailsMidway_RunsItsConsumerAgain_EvenIfThatSwallowedTheBreak(string target)
    {
        JobStatus status = null;
        using DryadContext context = Connect(target, new Watcher<JobStatus>(latest => status = latest));
        Gate gate = _cluster.NewGate();
        Task<long[]> job = Eventually.Start(() =>
            context
                .Range(0, Rows, 1)
                .Select(n => n == Rows - 1 ? ThrowOnce(gate, n) : n)
                .Apply(rows => UntilAnError(MarkingFirst(gate, rows)))
                .ToArray()
        );

        Eventually.Holds(() => gate.Marks("read").Length > 0, "the consumer to get a row");
        gate.Open();

        Assert.Equal(Gate.Numbers(Rows), job.Outcome());
        Assert.Equal((2, 1), (gate.Marks("read").Length, status.FailedAttempts));
        _cluster.AssertNothingLeft();
    }

    [Fact]
    public void CorrelatedSubquery_WithAnEmptyInnerSide_DoesNotEvaluateTheOuterKey()
    {
        using var context = DryadContext.Local(TestCluster.Predictable with { Parallelism = 8 });
        var inner = context.Range(0, 10, 1).Where(m => m < 0);

        int[] counts = [.. context.Range(0, 3, 1).Apply(rows => rows).Select(n => inner.Count(m => m == 10 / n))];

        Assert.Equal([0, 0, 0], counts);
    }

    private static IEnumerable<T> MarkingFirst<T>(Gate gate, IEnumerable<T> rows) =>
        rows.Select((row, index) => index == 0 ? gate.Mark("read", row) : row);

    private static long ThrowOnce(Gate gate, long row) =>
        gate.Marks("thrown").Length > 0 ? row : throw new InvalidOperationException($"{gate.Mark("thrown", gate.Hold(row))}");

    internal static List<long> UntilAnError(IEnumerable<long> rows)
    {
        List<long> read = [];
        try
        {
            foreach (long row in rows)
            {
                read.Add(row);
            }
        }
        catch (Exception)
        {
            // As careless code would.
        }

        return read;
    }

    private DryadContext Connect(string target, IProgress<JobStatus> progress = null)
    {
        DryadOptions options = TestCluster.Predictable with { Progress = progress };
        return target == "workers"
            ? _cluster.Connect(options)
            : DryadContext.Local(options with { Parallelism = 3, MemoryBytes = target == "threads" ? null : 1 << 20 });
    }
}
