using System.Text.Json.Nodes;
using DryadNet.Monitoring;

namespace DryadNet.Browser.Tests;

/// <summary>Faults are made of sleeps, so that they cost as much on any machine.</summary>
[Collection(nameof(Monitored))]
public sealed class DiagnosisTests(Monitored shared) : IDisposable
{
    private readonly LocalJobs _jobs = new();

    public void Dispose() => _jobs.Dispose();

    [Fact]
    public void SkewedGroups_NameTheKey_AlsoInDryadJob()
    {
        using DryadContext context = _jobs.Open(new() { Parallelism = 4 });

        _ = context
            .Range(0, 200_000)
            .GroupBy(n => n % 10 < 7 ? "unknown" : "user" + (n % 1000))
            .Select(group => Dwell(group, 150_000))
            .ToArray();

        Finding finding = Only(FindingKind.SkewedKey);
        Assert.Equal("The key \"unknown\" is skewed", finding.Title);
        Assert.Contains("FoldBy", finding.Advice);
        Assert.Contains(
            $"Diagnosis: {finding.Title}.\n  {finding.Evidence}\n  What to do: {finding.Advice}\n",
            ChildProcess.Succeed(ChildProcess.Dryad("job", "last"), _jobs.Variables)
        );
        Assert.Matches($"\n{_jobs.Last.Id} +succeeded", ChildProcess.Succeed(ChildProcess.Dryad("jobs"), _jobs.Variables));
    }

    [Fact]
    public void SortBeyondMemory_SpillsHeavily()
    {
        using DryadContext context = _jobs.Open(
            new()
            {
                Parallelism = 2,
                MemoryBytes = 16 << 20,
                Compression = ChannelCompression.None,
            }
        );

        using DryadTable<long> sorted = context.Range(0, 3_000_000).OrderBy(n => n * 7919 % 1_000_003).Materialize();

        Assert.Contains("MemoryBytes", Only(FindingKind.HeavySpilling).Advice);
    }

    [Fact]
    public void ApplyToAllRows_IsForcedOntoOneVertex_AndAnUnoptimizedAssemblyIsNamed()
    {
        using DryadContext context = _jobs.Open(new() { Parallelism = 2 });

        _ = context
            .Range(0, 30_000)
            .Apply(rows => new[] { Dwell(rows, 15_000) })
            .Select(count => Dwell(new long[count], int.MaxValue))
            .Single();

        Assert.Matches("Apply.* needs all 30,000 rows in one place", Only(FindingKind.OneVertex).Evidence);
#if DEBUG
        Assert.Equal("DryadNet.Browser.Tests was built without optimization", Diagnosis.Of(_jobs.Last)[^1].Title);
#endif
    }

    [Fact]
    public void HealthyJobs_GetNoDiagnosis_EvenWithAFrequentKeyThatIsSummedBeforeTheShuffle()
    {
        using DryadContext context = _jobs.Open(new() { Parallelism = 4 });
        IQueryable<long> numbers = context.Range(0, 1_000_000).Where(n => n % 100_000 != 0 || !SpinWait.SpinUntil(() => false, 150));

        _ = numbers.GroupBy(n => n % 10 < 7 ? -1 : n % 1000).Select(group => group.Sum()).ToArray();
        Assert.Empty(Faults());

        _ = numbers.GroupBy(n => n % 1000).Select(group => group.ToArray().Length).OrderBy(count => count).ToArray();
        Assert.Empty(Faults());
    }

    [Fact]
    public void StragglingWorker_IsNamed_AndNoneIsOnAHealthyCluster()
    {
        using DryadContext context = shared.Cluster.Connect();
        string[] Run(string slowWorker, int vertices)
        {
            Assert.Equal(vertices, context.Range(0, vertices, vertices).Count(n => Work(slowWorker)));
            JsonNode job = JsonNode.Parse(ChildProcess.Succeed(ChildProcess.Dryad("job", "last", "--json"), shared.Cluster.Variables));
            return
            [
                .. job["diagnosis"]
                    .AsArray()
                    .Where(found => (string)found["kind"] is not ("unoptimized-assembly" or "dominant-operator" or "compiling"))
                    .Select(found => (string)found["title"]),
            ];
        }

        Assert.Empty(Run("nobody", 6));
        Assert.Equal(["worker-2 is slow"], Run("worker-2", 14));
    }

    private static int Dwell(IEnumerable<long> rows, int rowsPerSecond)
    {
        int count = rows.Count();
        Thread.Sleep(TimeSpan.FromSeconds(count / (double)rowsPerSecond));
        return count;
    }

    /// <summary>Of 14 vertices, some are left for the slow worker when it has done its first.</summary>
    private static bool Work(string slowWorker)
    {
        Thread.Sleep(Gate.Worker == slowWorker ? 4000 : 400);
        return true;
    }

    /// <summary>The findings that only say where the time went are true of any job here: it sleeps in one operator, and is compiled anew.</summary>
    private List<Finding> Faults() =>
        Diagnosis.Of(_jobs.Last).FindAll(found => found.Kind is not (FindingKind.DominantOperator or FindingKind.Compiling));

    /// <summary>These tests' own assembly is not optimized in a debug build.</summary>
    private Finding Only(FindingKind kind)
    {
        Finding finding = Assert.Single(Faults(), found => found.Kind != FindingKind.UnoptimizedAssembly);
        Assert.Equal(kind, finding.Kind);
        return finding;
    }
}
