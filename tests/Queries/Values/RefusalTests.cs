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
    public void KeysThatStoreTheirHashCode_AreRefused() =>
        Refused(q => q.GroupBy(n => new Prehashed($"{n}")), nameof(Prehashed), "_hash", "GetHashCode");

    [Fact]
    public void CapturedRandom_IsRefused()
    {
        var dice = new Random(1);
        Refused(q => q.OrderBy(_ => dice.Next()), "dice", "Random.Shared");
        dice = Random.Shared;
        Linq.SameElements([1, 2, 3], q => q.OrderBy(_ => dice.Next()));
    }

    [Fact]
    public void ElementsThatAreComparedByReference_AreRefused()
    {
        var one = new Holder();
        List<Holder> some = [one];
        static IQueryable<Holder> Holders(IQueryable<int> q) => q.Select(n => new Holder());
        Refused(q => from a in Holders(q) from b in q.Select(n => new Holder()) where a != b select 1, "(a != b)", "reference");
        Refused(q => Holders(q).Where(h => ReferenceEquals(h, one)), "reference");
        Refused(q => Holders(q).Where(h => EqualityComparer<Holder>.Default.Equals(h, one)), "reference");
        Refused(q => Holders(q).Select(h => new[] { h }).Where(all => all.SequenceEqual(all)), "reference");
        Holder found = null;
        Refused(q => q.Select(n => new Dictionary<int, Holder>()).Where(d => d.TryGetValue(1, out found) && found == one), "reference");
        Func<Holder, Holder> same = h => h;
        Refused(q => Holders(q).Where(h => same(h) == one), "reference");
        Refused(q => from a in q.Select(_ => Made.Anew()) from b in q.Select(_ => Made.Anew()) where a != b select 1, "reference");
        Refused(q => Holders(q).Where(h => h.Equals(one)), nameof(Holder), "reference");
        Refused(q => Holders(q).Where(h => some.Contains(h)), "some.Contains(h)", "reference");
        Refused(q => Holders(q).GroupBy(h => 1).Select(g => g.Select(h => h.Inner).Distinct().Count()), nameof(Waiting), "reference");
        Refused(q => q.Select(n => new { n }).GroupBy(x => 1).Select(g => g.Count(x => x != g.First())), "reference");
        Assert.All(
            EngineAndDebug,
            create =>
            {
                using DryadContext context = create(null);
                int[][] arrays =
                [
                    [1],
                ];
                Assert.Throws<DryadPlanException>(() => context.From(arrays).Contains(arrays[0]));
                Assert.Throws<DryadPlanException>(() => context.From(arrays).SequenceEqual(arrays));
                Assert.False(context.From(arrays).Contains(null));
            }
        );
    }

    [Fact]
    public void ComparisonsThatSurviveACopy_AreNotRefused()
    {
        Holder? none = null;
        List<int[]> known =
        [
            [1],
            [2],
        ];
        var byLength = EqualityComparer<int[]>.Create((a, b) => a!.Length == b!.Length, a => a.Length);
        HashSet<int[]> set = new(known, byLength);
        Linq.Same(
            Enumerable.Range(0, 900),
            q =>
                q.Select(n => new
                {
                    n,
                    Mode = n % 3 == 0 ? Mode.On : Mode.Off,
                    Last = Mode.On,
                    Items = new int[n % 2],
                    Holder = n % 5 == 0 ? null : new Holder(),
                })
                    .Select(x => new
                    {
                        x.n,
                        x.Mode,
                        x.Last,
                        x.Items,
                        Missing = x.Holder == none,
                    })
                    .OrderBy(x => -x.n)
                    .Select(x =>
                        $"{x.Missing} {x.Mode == Mode.On} {x.Mode == x.Last} {known[x.n % 2] == known[0]} "
                        + set.Contains(x.Items)
                        + known.Contains(x.Items, byLength)
                    )
        );
    }

    [Fact]
    public void OutVariableThatAnotherLambdaReads_IsRefused()
    {
        int parsed = 0;
        Refused(q => q.Where(n => int.TryParse("" + n, out parsed)).Take(5).Select(_ => parsed), nameof(parsed), "out");
        TimeSpan span = default;
        Refused(q => q.Where(n => TimeSpan.TryParse("" + n, out span)).Take(5).Select(_ => span.Ticks), nameof(span), "out");
    }

    [Fact]
    public void ThenByOnASortFromAnotherLambda_IsRefused() =>
        Refused(q => from n in q let sorted = q.OrderBy(m => m % 2) select sorted.ThenBy(m => m % n).First(), "ThenBy", "directly after");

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

    private sealed class Mode
    {
        public static readonly Mode On = new();
        public static readonly Mode Off = new();

        private Mode() { }
    }

    private sealed class Waiting
    {
        public Task? Pending { get; init; }
    }

    private sealed class Made
    {
        public static readonly Made Empty = new();

        private Made() { }

        public static Made Anew() => new();
    }

    private sealed record Prehashed(string Name)
    {
        private readonly int _hash = HashCode.Combine(Name);

        public override int GetHashCode() => _hash;
    }
}
