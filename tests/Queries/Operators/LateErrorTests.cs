namespace DryadNet.Tests.Operators;

/// <summary>
/// One element of one input throws, at each of several places. The query must throw exactly when LINQ to Objects comes to that element,
/// although the engine computes its inputs ahead.
/// </summary>
public sealed class LateErrorTests
{
    private static readonly Dictionary<string, Func<IQueryable<int>, IQueryable<int>, object?>> Queries = new()
    {
        ["Concat, Take"] = (a, b) => a.Concat(b).Take(15),
        ["Concat, First"] = (a, b) => a.Concat(b.Select(y => y + 100)).First(x => x % 9 == 8),
        ["Concat, TakeWhile"] = (a, b) => b.Concat(a.Select(x => x + 100)).Append(0).TakeWhile(x => x != 103),
        ["Skip, Index, First"] = (a, _) => a.Skip(2).Index().First(p => p.Index + p.Item > 8).Item,
        ["Take, Any"] = (a, _) => a.Take(10).Any(x => x == 4),
        ["TakeLast, First"] = (a, _) => a.TakeLast(3).First(),
        ["SkipLast, Take"] = (a, _) => a.SkipLast(3).Take(6),
        ["Range from the end, First"] = (a, _) => a.Take(4..^2).First(),
        ["SkipWhile, DefaultIfEmpty"] = (a, _) => a.SkipWhile(x => x < 4).DefaultIfEmpty(-1).Take(2),
        ["Chunk"] = (a, _) => a.Chunk(4).Take(2),
        ["SlidingWindow"] = (a, _) => a.SlidingWindow(3, window => window.Sum()).Take(4),
        ["Zip with a shorter one"] = (a, b) => a.Zip(b),
        ["Zip with a longer one"] = (a, b) => b.Zip(a).Count(),
        ["Zip with a far shorter one"] = (a, b) => a.Zip(new[] { 1, 2 }).Concat(b.Take(0).Zip(a)),
        ["Zip, Take"] = (a, b) => a.Zip(b, a.Skip(1)).Take(4),
        ["Zip, GroupBy, Take"] = (a, b) => a.Zip(b).AsOrdered().GroupBy(p => p.First % 2).Select(g => g.Count()).Take(1),
        ["SequenceEqual"] = (a, b) => a.SequenceEqual(b.Select(y => y == 5 ? 0 : y)),
        ["SequenceEqual of one length"] = (a, b) => a.Take(5).SequenceEqual(b.Where(y => y < 5)),
        ["Ordered Union"] = (a, b) => b.AsOrdered().Union(a).Take(10),
        ["Ordered Join"] = (a, _) => a.AsOrdered().Join(Enumerable.Range(0, 9), x => x, y => y, (x, y) => 60 / (x - 7)).Take(4),
        ["Subquery that few reach"] = (_, b) => b.Take(3).Select(x => x > 5 ? b.Skip(1).Max() : x),
        ["Subquery that stops"] = (a, b) => b.Select(x => a.Skip(1).First(y => y > x)),
        ["Subquery Any"] = (a, b) => b.Where(x => a.Any(y => y == x)),
        ["Subquery Count"] = (a, b) => b.Select(x => a.Count(y => y % 3 == x)),
        ["Subquery Contains"] = (a, b) => b.Select(x => a.Contains(x - 2 < 0 ? 0 : x - 2)),
        ["Subquery Take"] = (a, b) => b.Select(x => a.Where(y => y % 2 == x % 2).Take(2).ToList()),
        ["Subquery, First"] = (a, b) => a.First(x => 9 / (b.Count(y => y == x) * (x - 6)) == -4),
    };

    public static TheoryData<string> Names => [.. Queries.Keys];

    [Theory]
    [MemberData(nameof(Names))]
    public void AnError_IsThrownOnlyIfLinqComesToIt(string name)
    {
        int[] longer = [.. Enumerable.Range(0, 12)],
            shorter = longer[..8];
        using DryadContext context = Contexts.Create(Contexts.Tight with { MaxAttempts = 1 });
        foreach (
            (int inA, int inB) in new[]
            {
                (-1, -1),
                (0, -1),
                (2, -1),
                (5, -1),
                (8, -1),
                (9, -1),
                (11, -1),
                (-1, 0),
                (-1, 3),
                (-1, 5),
                (-1, 7),
            }
        )
        {
            Outcome Run(IQueryable<int> a, IQueryable<int> b) => Outcome.Of(() => Queries[name](Failing(a, inA), Failing(b, inB)));
            Outcome actual = Run(context.From(longer, 3), context.From(shorter, 2)).Unwrapped();
            Linq.Check(actual.Difference(Run(longer.AsQueryable(), shorter.AsQueryable())) is { } wrong ? $"{inA}, {inB}: {wrong}" : null);
        }
    }

    [Fact]
    public void AnErrorThatWasKept_StillNamesItsOperator()
    {
        Contexts.RequireEngine();
        using DryadContext context = Contexts.Create();
        IQueryable<int> numbers = context.From([2, 1, 0], 2);
        var error = Assert.Throws<DryadJobException>(() => numbers.Zip(numbers.Select(n => 6 / n)).ToList());
        Assert.StartsWith("Select(n => (6 / n)) failed", error.Message);
        Assert.IsType<DivideByZeroException>(error.InnerException);
    }

    [Fact]
    public void AnErrorThatPasses_IsRetriedBeforeItIsKept()
    {
        Contexts.RequireEngine();
        using DryadContext context = Contexts.InProcess();
        IQueryable<int> numbers = context.From([1, 2, 3], 1);
        Flaky.Calls.Reset();
        Assert.Equal([2, 4, 6], numbers.Zip(numbers.Select(n => Flaky.Once(n)), (a, b) => a + b));
    }

    private static IQueryable<int> Failing(IQueryable<int> numbers, int at) => numbers.Where(n => 100 / (n - at) != 999);

    private static class Flaky
    {
        public static readonly CallCount Calls = new();

        public static int Once(int n) => Calls.Next() == 2 ? throw new IOException("Try again.") : n;
    }
}
