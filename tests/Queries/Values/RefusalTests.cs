namespace DryadNet.Tests.Values;

/// <summary>What cannot keep LINQ's meaning is refused before any work, by the debug context too.</summary>
public sealed class RefusalTests
{
    private static readonly Func<DryadOptions?, DryadContext>[] EngineAndDebug = [Contexts.Create, DryadContext.Debug];

    [Fact]
    public void KeysThatCompareByReference_AreRefused()
    {
        Refused(q => q.GroupBy(n => new[] { n }), "[]", "reference");
        Refused(q => q.Select(n => new List<int> { n }).Distinct(), "List", "reference");
        Refused(q => q.Join(q, a => new Holder(), b => new Holder(), (a, b) => a), nameof(Holder), "reference");
        Refused(q => q.CountBy(n => new { n, Bytes = new byte[n] }), "Bytes", "reference");
        Refused(q => q.HashPartition(n => new[] { n }), "reference");
    }

    [Fact]
    public void CapturedStream_IsRefused_ByTheNameOfItsVariable()
    {
        using Stream logFile = new MemoryStream();
        Refused(q => q.Select(n => logFile.ReadByte()), nameof(logFile), "Stream");
        Refused(q => q.Map(n => logFile.ReadByte()), nameof(logFile), "Stream");
    }

    [Fact]
    public void CapturedObjectThatHoldsATask_IsRefused_WithThePathToIt()
    {
        var holder = new Holder { Inner = new() { Pending = Task.CompletedTask } };
        Refused(q => q.Select(n => holder.Add(n)), nameof(holder), nameof(Holder.Inner), nameof(Waiting.Pending));
    }

    [Fact]
    public void ElementsThatHoldAStream_AreRefusedWhereTheyWouldTravel()
    {
        Refused(q => q.Select(n => new { n, Body = new MemoryStream() }).OrderBy(x => x.n), "Body", "Stream");
        Linq.Same([1, 2], q => q.Select(n => new MemoryStream(n)).Select(stream => stream.Capacity));
    }

    [Fact]
    public void MutableSeedOfAggregateBy_IsRefused() =>
        Refused(q => q.AggregateBy(n => n, new List<int>(), (list, n) => list), "AggregateBy", "seed");

    [Fact]
    public void SourcesOfTwoContexts_AreRefused()
    {
        using DryadContext another = Contexts.Create();
        Refused(q => q.Concat(another.From([1])), "context");
    }

    [Fact]
    public void ElementsThatOnlyTheirOutputSees_AreRefusedByNoContext()
    {
        using var folder = new TempFolder();
        foreach (Func<DryadOptions?, DryadContext> open in EngineAndDebug)
        {
            using DryadContext context = open(null);
            context.From([1]).Select(n => new Waiting { Pending = null }).WriteJsonLines(folder["waiting.jsonl"]);
            Assert.Contains("null", File.ReadAllText(folder["waiting.jsonl"]));
            File.Delete(folder["waiting.jsonl"]);
        }
    }

    /// <summary>In both contexts and in the same words, however the query is run.</summary>
    private static void Refused<T>(Func<IQueryable<int>, IQueryable<T>> query, params string[] mentions)
    {
        Func<IQueryable<T>, object?>[] ways = [all => all, all => all.Materialize()];
        foreach (Func<IQueryable<T>, object?> run in ways)
        {
            string[] messages = [.. EngineAndDebug.Select(open => RefusalBy(open, source => run(query(source))))];
            Assert.Equal(messages[0], messages[1]);
            Assert.All(mentions, mention => Assert.Contains(mention, messages[0]));
        }
    }

    private static string RefusalBy(Func<DryadOptions?, DryadContext> open, Func<IQueryable<int>, object?> run)
    {
        using DryadContext context = open(null);
        Exception? error = Outcome.Of(() => run(context.From(Untouchable()))).Error;
        Assert.True(error is DryadPlanException, $"Expected a refusal, but got {error?.ToString() ?? "an answer"}");
        return error.Message;
    }

    private static IEnumerable<int> Untouchable() =>
        Enumerable.Range(0, 1).Select<int, int>(_ => throw new InvalidOperationException("The job started."));

    private sealed class Holder
    {
        public Waiting? Inner { get; init; }

        public int Add(int n) => Inner is null ? n : n + 1;
    }

    private sealed class Waiting
    {
        public Task? Pending { get; init; }
    }
}
