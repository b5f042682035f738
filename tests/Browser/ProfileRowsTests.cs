using System.Text.Json.Nodes;
using DryadNet.Jobs;
using DryadNet.Monitoring;

namespace DryadNet.Browser.Tests;

/// <summary>The rows into and out of each operator, against those of LINQ to Objects.</summary>
[Collection(nameof(Monitored))]
public sealed class ProfileRowsTests(Monitored shared) : IDisposable
{
    private const int Rows = 3000;

    private static readonly long[] Numbers = [.. Enumerable.Range(0, Rows).Select(n => (long)n)];

    /// <summary>For each kind of operator: how its line starts, and a query of two sources that ends with it.</summary>
    private static readonly Dictionary<string, Func<IQueryable<long>, IQueryable<long>, IQueryable>> Queries = new()
    {
        ["Where"] = (a, _) => a.Where(n => n % 7 == 0),
        ["Where with a call"] = (a, _) => a.Where(n => Same(n) % 7 == 0),
        ["Select"] = (a, _) => a.Select(n => Same(n)),
        ["Map"] = (a, _) => a.Map(n => n + 1),
        ["SelectMany"] = (a, _) => a.SelectMany(n => Enumerable.Range(0, (int)(n % 4))),
        ["OfType"] = (a, _) => a.Select(n => n % 3 == 0 ? (object)n : "").OfType<long>(),
        ["GroupBy"] = (a, _) => a.GroupBy(n => n % 17).Select(group => group.Sum()),
        ["GroupBy with whole groups"] = (a, _) => a.GroupBy(n => n % 17).Select(group => string.Join(",", group)),
        ["CountBy"] = (a, _) => a.CountBy(n => n % 19),
        ["DistinctBy"] = (a, _) => a.DistinctBy(n => n % 23),
        ["OrderBy"] = (a, _) => a.OrderBy(n => n % 23),
        ["Join"] = (a, b) => a.Join(b, n => n % 100, m => m / 2, (n, m) => n + m),
        ["LeftJoin"] = (a, b) => a.LeftJoin(b, n => n % 300, m => m / 2, (n, m) => n + m),
        ["GroupJoin"] = (a, b) => a.GroupJoin(b, n => n, m => m / 2, (n, group) => n + group.Count()),
        ["RightJoin"] = (a, b) => a.RightJoin(b, n => n % 100, m => m, (n, m) => n + m),
        ["Join by a merge"] = (a, b) => a.OrderBy(n => n).Join(b.OrderBy(m => m), n => n, m => m, (n, m) => n + m),
        ["Distinct"] = (a, _) => a.Select(n => n % 29).Distinct(),
        ["AggregateBy"] = (a, _) => a.AggregateBy(n => n % 31, 0L, (sum, n) => sum + n),
        ["Window"] = (a, _) => a.OrderBy(n => n).Window(n => n % 5, row => row.Rank),
        ["MapAsync"] = (a, _) => a.MapAsync((n, _) => ValueTask.FromResult(n)),
        ["MapBatches"] = (a, _) => a.MapBatches(10, batch => batch.Take(1).Concat(batch).Skip(1)),
        ["HashPartition"] = (a, _) => a.HashPartition(n => n % 5, 3),
        ["Concat"] = (a, b) => a.Concat(b),
        ["Union"] = (a, b) => a.Union(b),
        ["Intersect"] = (a, b) => a.Intersect(b),
        ["Except"] = (a, b) => a.Except(b),
        ["Zip"] = (a, b) => a.Zip(b, (n, m) => n + m),
        ["Skip"] = (a, _) => a.Skip(1234),
        ["Take"] = (a, _) => a.Take(1234),
        ["TakeWhile"] = (a, _) => a.TakeWhile(n => n < 77),
        ["SkipWhile"] = (a, _) => a.SkipWhile(n => n < 77),
        ["TakeLast"] = (a, _) => a.TakeLast(77),
        ["Reverse"] = (a, _) => a.Reverse(),
        ["Chunk"] = (a, _) => a.Chunk(7),
        ["Apply"] = (a, _) => a.Apply(rows => rows.Where(n => n % 2 == 0)),
        ["Where with a subquery"] = (a, b) => a.Where(n => b.Any(m => m == n * 3)),
    };

    private readonly LocalJobs _jobs = new();

    public static TheoryData<string> Kinds => [.. Queries.Keys];

    public void Dispose() => _jobs.Dispose();

    [Theory]
    [MemberData(nameof(Kinds))]
    public void EachKindOfOperator_GivesTheRowsOfLinqToObjects(string kind)
    {
        using DryadContext context = _jobs.Open(new() { Parallelism = 2, PartitionBytes = 4 << 10 });
        int expected = Queries[kind](Numbers.AsQueryable(), Numbers[..400].AsQueryable()).Cast<object>().Count();

        foreach (object _ in Queries[kind](context.Range(0, Rows, 3), context.Range(0, 400, 2))) { }

        OperatorProfile[] lines = Array.FindAll(Counted(), line => line.Operator?.StartsWith(kind.Split(' ')[0] + "(") == true);
        Assert.NotEmpty(lines);
        Assert.Equal(expected, lines[^1].RowsOut);
        Assert.Contains(lines, line => line.RowsIn.Contains(Rows) || kind is "Concat" or "Union" or "Take" or "TakeWhile" or "Zip");
        Assert.Equal($"{expected} > {expected}", Flow("return to the client"));
    }

    [Theory]
    [InlineData(256 << 20)]
    [InlineData(256 << 10)]
    public void ChainOfOperators_CountsItsRows_AndEachHasItsOwnMemoryAndSpills(long memory)
    {
        using DryadContext context = _jobs.Open(
            new()
            {
                MemoryBytes = memory,
                Parallelism = 2,
                PartitionBytes = 64 << 10,
            }
        );

        _ = context
            .Range(0, 60_000, 4)
            .Where(n => n % 3 == 0)
            .SelectMany(n => new[] { n, n + 1 })
            .Join(context.Range(0, 30_000, 3), n => n, m => m, (n, m) => n + m)
            .GroupBy(n => n / 6)
            .Select(group => group.Sum())
            .OrderByDescending(sum => sum)
            .ToArray();

        OperatorProfile[] lines = Counted();
        Assert.Equal("60000 > 20000", Flow("filter: Where"));
        Assert.Equal("20000 > 40000", Flow("unnest"));
        Assert.Equal(20_000, Assert.Single(lines, line => line.Kind == OperatorKind.Join).RowsOut);
        Assert.Equal(10_000, lines.Last(line => line.Action.Contains("aggregate")).RowsOut);
        Assert.Equal("10000 > 10000", Flow("return to the client"));
        Assert.Equal(memory < 1 << 20, _jobs.Last.Status.BytesSpilled > 0);
        Assert.Equal(_jobs.Last.Status.BytesSpilled, _jobs.Operators.Sum(line => line.SpilledBytes));
        Assert.All(lines.Where(line => line.Action is "filter" or "unnest"), line => Assert.Equal(0, line.PeakBytes + line.SpilledBytes));
        Assert.All(
            lines.Where(line => line.Kind == OperatorKind.Join || line.Action.Contains("aggregate [") || line.Action.StartsWith("sort")),
            line => Assert.InRange(line.PeakBytes, 1, memory)
        );
    }

    [Fact]
    public void SortBeyondMemory_HasItsSpillsAndItsMemory()
    {
        using DryadContext context = _jobs.Open(
            new()
            {
                MemoryBytes = 4 << 20,
                Parallelism = 1,
                PartitionBytes = 1 << 30,
            }
        );

        using DryadTable<long> sorted = context.Range(0, 400_000, 1).OrderBy(n => -n).Materialize();

        OperatorProfile sort = Assert.Single(Counted(), line => line.Action.StartsWith("sort"));
        Assert.Equal("400000 > 400000", Flow("sort by"));
        Assert.InRange(sort.SpilledBytes, 400_000 * 8, 400_000 * 64);
        Assert.InRange(sort.PeakBytes, 256 << 10, 4 << 20);
    }

    [Fact]
    public void BroadcastInput_CountsOnce_AndAnInputThatIsReadTwice_CountsForEachPlace()
    {
        using DryadContext context = _jobs.Open(new() { Parallelism = 2, PartitionBytes = 1 << 10 });
        IQueryable<long> large = context.Range(0, 40_000, 4);

        Assert.Equal(20_000, large.Join(context.From([0L, 1L, 9L]), n => n % 4, m => m, (n, _) => n).Count());
        Assert.Equal([3, 40_000], Assert.Single(Counted(), line => line.Kind == OperatorKind.Join).RowsIn.Order());

        using DryadContext adaptive = _jobs.Open(new() { Parallelism = 2 });
        IQueryable<long> Unknown(int count) => adaptive.From(Gate.Numbers(40_000).Where(n => n < count));
        Assert.Equal(20_000, Unknown(40_000).Join(Unknown(100), n => n % 200, m => m, (n, m) => n + m).Count());
        Assert.Equal("40000 100 > 20000", Flow("join on"));

        using DryadTable<long> table = large.HashPartition(n => n, 4).Materialize();
        Assert.Equal(40_000, table.Join(table, n => n, m => m, (n, _) => n).Count());
        Assert.Equal("40000 40000 > 40000", Flow("join on"));
    }

    [Fact]
    public void Estimate_IsTheOneThatExplainPrints()
    {
        using DryadContext context = _jobs.Open();
        IQueryable<int> query = context
            .From(Enumerable.Range(0, 3000).ToArray())
            .Join(context.From([1, 2, 3]), n => n, m => m, (n, _) => n);

        Assert.Equal([1, 2, 3], query.ToArray());

        OperatorProfile join = Assert.Single(Counted(), line => line.Kind == OperatorKind.Join);
        Assert.Equal(3, join.RowsOut);
        Assert.Contains($"{join.Text()} (about {join.EstimateText()} row", query.Explain());
    }

    [Fact]
    public void OnACluster_ARetriedVertexCountsOnce_InDryadJobAndItsJson()
    {
        using DryadContext context = shared.Cluster.Connect();
        string mark = shared.Cluster.Folder["failed-once"];

        Assert.Equal(250, context.Range(0, 1000, 4).Where(n => FailOnce(n, mark) % 4 == 0).Count());

        (JsonNode job, JsonNode filter) = LastOnCluster();
        Assert.Equal((1, 1000, 250), ((int)job["failedAttempts"], (int)filter["rowsIn"][0], (int)filter["rowsOut"]));
        Assert.Matches(
            @"\ns\d .* 1,000 +250 .*filter: Where",
            ChildProcess.Succeed(ChildProcess.Dryad("job", "last"), shared.Cluster.Variables)
        );
    }

    [Fact]
    public void OnACluster_AVertexThatWasCopiedCountsOnce()
    {
        using DryadContext context = shared.Cluster.Connect(new() { Speculation = new() });
        string mark = shared.Cluster.Folder["stalled-once"];

        Assert.Equal(250, context.Range(0, 1000, 8).Where(n => StallOnce(n, mark) % 4 == 0).Count());

        (JsonNode job, JsonNode filter) = LastOnCluster();
        Assert.True((int)job["speculativeAttempts"] > 0);
        Assert.Equal((1000, 250), ((int)filter["rowsIn"][0], (int)filter["rowsOut"]));
    }

    [Fact]
    public void WithoutProfiling_TheCodeCountsNothing_AndTheLogHasNoFigures()
    {
        using DryadContext context = _jobs.Open(new() { ProfileOperators = false });
        IQueryable<long> query = context.Range(0, 100).Where(n => n % 2 == 0);

        Assert.Equal(50, query.ToArray().Length);

        Assert.DoesNotContain("RowCounts", query.Explain(ExplainFormat.Code));
        Assert.False(new JobProfile(_jobs.Last).HasFigures);
        Assert.Contains(_jobs.Operators, line => line is { Action: "filter", RowsOut: null });
    }

    private static long Same(long n) => n;

    private static long FailOnce(long n, string mark)
    {
        if (n == 900 && !File.Exists(mark))
        {
            File.WriteAllText(mark, "");
            throw new IOException("Once.");
        }

        return n;
    }

    /// <summary>The first attempt to reach the row waits there until its copy has come by, so both count the rows before it.</summary>
    private static long StallOnce(long n, string mark)
    {
        if (n == 990)
        {
            bool isCopy = File.Exists(mark);
            File.WriteAllText(isCopy ? mark + ".copy" : mark, "");
            while (!File.Exists(mark + ".copy"))
            {
                Thread.Sleep(20);
            }
        }

        return n;
    }

    private (JsonNode Job, JsonNode Filter) LastOnCluster()
    {
        JsonNode job = JsonNode.Parse(ChildProcess.Succeed(ChildProcess.Dryad("job", "last", "--json"), shared.Cluster.Variables));
        return (job, Assert.Single(job["operators"].AsArray(), line => (string)line["action"] == "filter"));
    }

    private string Flow(string text)
    {
        OperatorProfile line = Assert.Single(Counted(), line => line.Text().Contains(text));
        return $"{string.Join(' ', line.RowsIn)} > {line.RowsOut}";
    }

    private OperatorProfile[] Counted() => Array.FindAll(_jobs.Operators, line => line.RowsOut is not null);
}
