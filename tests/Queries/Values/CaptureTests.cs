using System.Globalization;
using System.Text.RegularExpressions;

namespace DryadNet.Tests.Values;

public sealed class CaptureTests : IDisposable
{
    private static readonly int[] Numbers = [.. Enumerable.Range(0, 30)];
    private static int s_offset;
    private readonly DryadContext _context = Contexts.Create();
    private int _factor = 2;

    private int Limit => _factor + 1;

    public void Dispose() => _context.Dispose();

    [Fact]
    public void VariablesFieldsAndStatics_AreReadWhenTheQueryRuns()
    {
        int limit = 2;
        s_offset = 0;
        IQueryable<int> query = _context.From(Numbers, 2).Where(n => n < limit).Select(n => (n * _factor) + s_offset).Map(n => n + limit);
        Assert.Equal([2, 4], query);
        (limit, _factor, s_offset) = (3, 10, 100);
        Assert.Equal([103, 113, 123], query);
    }

    [Fact]
    public void CapturedValue_MayBeNullInOneRunAndNotInTheNext()
    {
        string? wanted = null;
        IQueryable<string?> query = _context.From(["a", null, "bb"]).Where(s => wanted == null || (s != null && s.Length == wanted.Length));
        Assert.Equal(3, query.Count());
        wanted = "xy";
        Assert.Equal(["bb"], query);
    }

    [Fact]
    public void CapturedProperty_ThatNoElementReaches_DoesNotThrow()
    {
        int? missing = null;
        List<int>? none = null;
        Linq.Same(
            Numbers,
            q =>
                q.Select(n =>
                    missing.HasValue ? missing.Value
                    : none != null ? none.Count
                    : n
                )
        );
    }

    [Fact]
    public void CapturedText_IsDataNeverCode()
    {
        string text = "\"; */ } \\ \r\n \u2028 {0} \ud800";
        Linq.Same(Numbers, q => q.Select(n => text + n + "\"*/\n\u2028\\" + '\''));
    }

    [Fact]
    public void CapturedCollectionsAndSettings_Travel()
    {
        var names = new Dictionary<string, int>(StringComparer.OrdinalIgnoreCase) { ["ONE"] = 1 };
        var digits = new Regex("^[A-Z]+$", RegexOptions.IgnoreCase);
        var german = new CultureInfo("de-DE");
        Func<int, int> twice = n => n * _factor;
        Linq.Same(
            ["one", "two", "3"],
            q => q.Where(s => digits.IsMatch(s)).Select(s => (twice(names.GetValueOrDefault(s)) + 0.5).ToString(german))
        );
    }

    [Fact]
    public void OnlyWhatALambdaUses_Travels()
    {
        using var stream = new MemoryStream([1]);
        DryadContext context = _context;
        int shift = 5;
        Func<long> sibling = () => stream.Length + context.GetHashCode();
        Assert.Equal([11], context.From([1]).Select(n => n + shift).Map(n => n + shift));
        GC.KeepAlive(sibling);
    }

    [Fact]
    public void MethodOfAnObjectThatHoldsTheContext_TakesOnlyTheFieldsThatItReads() =>
        Linq.Same(Numbers, q => q.Where(n => n > Limit).Select(n => Scale(n)));

    [Fact]
    public void OutVariable_IsSetBeforeItsLambdaReadsIt()
    {
        int parsed = 0;
        string[] texts = [.. Numbers.Select(n => n % 4 == 0 ? "none" : $"{n}")];
        Linq.Same(
            texts,
            Numbers,
            (a, b) => from s in a join n in b on s.Length equals n % 5 where int.TryParse(s, out parsed) && parsed > n select s + n
        );
        Linq.Same(texts, q => q.GroupBy(s => s.Length).Select(g => g.Sum(s => int.TryParse(s, out parsed) ? parsed : -1)));
        Linq.Same(texts, Numbers, (a, b) => a.Where(s => int.TryParse(s, out parsed) && b.Any(n => n * 3 == parsed)));
    }

    [Fact]
    public void MemberOfAnOutVariable_IsReadAfterItIsSet()
    {
        Dictionary<int, (int A, int B)> pairs = new() { [1] = (10, 20), [3] = (30, 40) };
        Dictionary<int, Version> versions = new() { [2] = new(5, 6) };
        (int A, int B) pair = default;
        Version version = new(9, 9);
        int[] keys = [1, 2, 3, 4];
        Assert.Equal([10, -1, 30, -1], _context.From(keys, 2).Select(k => pairs.TryGetValue(k, out pair) ? pair.A : -1));
        Assert.Equal([-1, 5, -1, -1], _context.From(keys, 2).Select(k => versions.TryGetValue(k, out version) ? version.Major : -1));
    }

    [Fact]
    public void ImpureArgumentOfAGroupsContains_IsEvaluatedOnceForEachGroup() =>
        Assert.Equal(
            1000,
            _context.From(Enumerable.Range(0, 2000)).GroupBy(n => n / 2, n => n % 2).Count(g => g.Contains(Random.Shared.Next(2)))
        );

    [Fact]
    public void NewGuid_IsCalledOnceForEachElement()
    {
        IQueryable<Guid> ids = _context.From(Numbers, 3).Select(n => Guid.NewGuid());
        Assert.Equal(Numbers.Length, ids.Distinct().Count());
        Assert.All(ids.Select(id => new { A = id, B = id }), pair => Assert.Equal(pair.A, pair.B));
        Assert.All(ids.Where(id => id.ToString()[0] < '8').OrderBy(id => id), id => Assert.True(id.ToString()[0] < '8'));
        List<Guid> sorted = [.. ids.OrderBy(id => id)];
        Assert.Equal(sorted.Order(), sorted);
    }

    [Fact]
    public void RandomSortKeys_LoseAndDoubleNothing() => Linq.SameElements(Enumerable.Range(0, 5000), q => q.OrderBy(n => Guid.NewGuid()));

    [Fact]
    public void New_MakesAnObjectForEachElement()
    {
        List<List<int>> lists = [.. _context.From([1, 2]).Select(n => new List<int>())];
        Assert.NotSame(lists[0], lists[1]);
    }

    [Fact]
    public void WorkerLocal_IsMadeOnce_AndDisposedWithTheContext()
    {
        var local = new WorkerLocal<Costly>(() => new Costly());
        using (DryadContext context = Contexts.InProcess())
        {
            IQueryable<int> numbers = context.From(Numbers, 4);
            Assert.Equal([1], numbers.Select(n => local.Value.Number).Distinct());
            Assert.Equal([1], numbers.Map(n => local.Value.Number).Distinct());
            Assert.Equal(0, Costly.Disposed);
        }

        Assert.Equal(1, Costly.Disposed);
    }

    private int Scale(int n) => n * _factor;

    private sealed class Costly : IDisposable
    {
        private static int s_made;

        public static int Disposed { get; private set; }

        public int Number { get; } = Interlocked.Increment(ref s_made);

        public Stream Unshippable { get; } = new MemoryStream();

        public void Dispose() => Disposed++;
    }
}
