using System.Text;
using System.Text.Json.Nodes;
using DryadNet.Jobs;
using DryadNet.Monitoring;
using DryadNet.Recording;

namespace DryadNet.Browser.Tests;

/// <summary>The rows into and out of each step, as the event log has them.</summary>
[Collection(nameof(Monitored))]
public sealed class StepRowsTests(Monitored shared) : IDisposable
{
    private readonly LocalJobs _jobs = new();

    public void Dispose() => _jobs.Dispose();

    [Theory]
    [InlineData(256 << 20)]
    [InlineData(256 << 10)]
    public void EachOperator_CountsItsRows_AlsoWhenItSpills(long memory)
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

        StepRows[] steps = Steps();
        Assert.Equal("60000 > 20000", Flow(steps, "filter: Where"));
        Assert.Equal("20000 > 40000", Flow(steps, "unnest"));
        Assert.Equal(20_000, Assert.Single(steps, step => step.Step.Contains("join on")).RowsOut);
        Assert.Equal(10_000, steps.Last(step => step.Step.Contains("aggregate")).RowsOut);
        Assert.Equal("10000 > 10000", Flow(steps, "return to the client"));
        Assert.Equal(memory < 1 << 20, _jobs.Last.Status.BytesSpilled > 0);
        Assert.All(
            _jobs.Last.Stages.Where(stage => stage.Plan.RowCounters is not null),
            stage => AssertOutputIsWritten(StepRows.Of(stage)[^1])
        );
    }

    [Fact]
    public void BroadcastInput_CountsOnce_AndAnInputThatIsReadTwice_CountsForEachPlace()
    {
        using DryadContext context = _jobs.Open(new() { Parallelism = 2, PartitionBytes = 1 << 10 });
        IQueryable<long> large = context.Range(0, 40_000, 4);

        Assert.Equal(20_000, large.Join(context.From([0L, 1L, 9L]), n => n % 4, m => m, (n, _) => n).Count());
        Assert.Equal([3, 40_000], Assert.Single(Steps(), step => step.Step.Contains("join on")).RowsIn.Order());

        using DryadContext adaptive = _jobs.Open(new() { Parallelism = 2 });
        IQueryable<long> Unknown(int count) => adaptive.From(Gate.Numbers(40_000).Where(n => n < count));
        Assert.Equal(20_000, Unknown(40_000).Join(Unknown(100), n => n % 200, m => m, (n, m) => n + m).Count());
        Assert.Equal("40000 100 > 20000", Flow(Steps(), "join on"));

        using DryadTable<long> table = large.HashPartition(n => n, 4).Materialize();
        Assert.Equal(40_000, table.Join(table, n => n, m => m, (n, _) => n).Count());
        Assert.Equal("40000 40000 > 40000", Flow(Steps(), "join on"));
    }

    [Fact]
    public void Estimate_IsTheOneThatExplainPrints()
    {
        using DryadContext context = _jobs.Open();
        IQueryable<int> query = context
            .From(Enumerable.Range(0, 3000).ToArray())
            .Join(context.From([1, 2, 3]), n => n, m => m, (n, _) => n);

        Assert.Equal([1, 2, 3], query.ToArray());

        StepRows join = Assert.Single(Steps(), step => step.Step.Contains("join on"));
        Assert.Equal(3, join.RowsOut);
        Assert.Contains($"{join.Step} (about {join.Cells()[^1]} row", query.Explain());
    }

    [Fact]
    public void ApplyAndEarlyStops_AreCounted()
    {
        using DryadContext context = _jobs.Open();

        Assert.Equal(50, context.Range(0, 100, 1).Apply(rows => rows.Where(n => n % 2 == 0)).Count());
        Assert.Equal("100 > 50", Flow(Steps(), "apply"));
        Assert.Equal(7, context.Range(0, 100, 1).TakeWhile(n => n < 7).ToArray().Length);
        Assert.Equal(7, Steps().First(step => step.Step.StartsWith("stop early")).RowsOut);
    }

    [Fact]
    public async Task OnACluster_ARetriedVertexCountsOnce_InDryadJobAndInTheBrowser()
    {
        using DryadContext context = shared.Cluster.Connect();
        string mark = shared.Cluster.Folder["failed-once"];

        Assert.Equal(250, context.Range(0, 1000, 4).Where(n => FailOnce(n, mark) % 4 == 0).Count());

        JsonNode job = JsonNode.Parse(ChildProcess.Succeed(ChildProcess.Dryad("job", "last", "--json"), shared.Cluster.Variables));
        JsonNode filter = Assert.Single(job["steps"].AsArray(), step => ((string)step["step"]).StartsWith("filter"));
        Assert.Equal((1, 1000, 250), ((int)job["failedAttempts"], (int)filter["rowsIn"][0], (int)filter["rowsOut"]));
        Assert.Matches(
            @"\ns\d +1,000 +250 .*filter: Where",
            ChildProcess.Succeed(ChildProcess.Dryad("job", "last"), shared.Cluster.Variables)
        );
        Microsoft.Playwright.IPage page = await shared.OpenAsync($"/jobs/{job["id"]}/stages/{filter["stage"]}");
        Assert.Matches(@"1,000\s+250", await page.GetByLabel("Steps").Locator("tr", new() { HasText = "filter" }).InnerTextAsync());
    }

    [Fact]
    public void LogOfTheFirstRelease_HasStepsWithoutRows()
    {
        StepRows step = Assert.Single(StepRows.Of(Read("events-v1.jsonl").Stages[0]));

        Assert.Equal(["", "", ""], step.Cells());
        Assert.StartsWith("compute value", step.Step);
    }

    [Fact]
    public void Fixture_GivesRowsBesideEstimates() =>
        Assert.Equal(
            ["read a collection||1,200|1,000", "filter: Where(x => x > 0)|1,200|30|330", "return to the client|30|30|"],
            StepRows.Of(Read("events-v1-rows.jsonl").Stages[0]).Select(step => string.Join('|', [step.Step, .. step.Cells()]))
        );

    private static long FailOnce(long n, string mark)
    {
        if (n == 900 && !File.Exists(mark))
        {
            File.WriteAllText(mark, "");
            throw new IOException("Once.");
        }

        return n;
    }

    private static void AssertOutputIsWritten(StepRows output) => Assert.Equal(output.RowsOut, Assert.Single(output.RowsIn));

    private static RecordedJob Read(string fixture)
    {
        string text = File.ReadAllText(Path.Combine(TestEnvironment.RepositoryRoot, "tests", "Browser", "Fixtures", fixture));
        return RecordedJob.Read(new StoredLog(Encoding.UTF8.GetBytes(text), IsBeingWritten: false));
    }

    private static string Flow(StepRows[] steps, string text)
    {
        StepRows step = Assert.Single(steps, step => step.Step.Contains(text));
        return $"{string.Join(' ', step.RowsIn)} > {step.RowsOut}";
    }

    private StepRows[] Steps() => [.. _jobs.Last.Stages.SelectMany(StepRows.Of).Where(step => step.RowsOut is not null)];
}
