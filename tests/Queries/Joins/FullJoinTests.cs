namespace DryadNet.Tests.Joins;

public sealed class FullJoinTests
{
    private static readonly Item[] Left = [new(1, "a"), new(2, null), new(3, "B"), new(4, "c"), new(5, "a")];
    private static readonly Item[] Right = [new(6, "x"), new(7, "a"), new(8, null), new(9, "b"), new(10, "a"), new(11, "y"), new(12, "x")];

    [Fact]
    public void PairsOfLeftJoin_ComeBeforeTheInnerElementsWithNoPartner()
    {
        using DryadContext context = Contexts.Create();
        (int, int)[] expected = [(1, 7), (1, 10), (2, 0), (3, 0), (4, 0), (5, 7), (5, 10), (0, 6), (0, 8), (0, 9), (0, 11), (0, 12)];

        Assert.All(
            [Left.AsQueryable(), context.From(Left, 3)],
            left =>
                Assert.Equal(
                    expected,
                    left.FullOuterJoin(
                        Right,
                        a => a.Key,
                        b => b.Key,
                        (a, b) => ValueTuple.Create(a == null ? 0 : a.Id, b == null ? 0 : b.Id)
                    )
                )
        );
    }

    [Fact]
    public void Comparers_EmptySides_AndKeysOfEveryShape()
    {
        Linq.Same(
            Left,
            Right,
            (l, r) => l.FullOuterJoin(r, a => a.Key, b => b.Key, (a, b) => new { a, b }, StringComparer.OrdinalIgnoreCase)
        );
        Linq.Same([], Right, (IQueryable<Item> l, IQueryable<Item> r) => l.FullOuterJoin(r, a => a.Id, b => b.Id, (a, b) => new { a, b }));
        Linq.Same(Left, [], (IQueryable<Item> l, IQueryable<Item> r) => l.FullOuterJoin(r, a => a.Id, b => b.Id, (a, b) => new { a, b }));
        Linq.Same(Left, Right, (l, r) => l.FullOuterJoin(r, a => new { a.Key }, b => new { b.Key }, (a, b) => new { a, b }));
        Linq.Same(Left, Right, (l, r) => l.FullOuterJoin(r, a => new { }, b => new { }, (a, b) => new { a, b }));
    }

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void EitherSideIsBuilt_AndSpills_AlsoWithHeavyKeys(bool buildsLeft)
    {
        // Of the build side's two heavy keys, only 6 has a partner.
        int[] small =

            [
                .. Enumerable
                    .Range(0, 12_000)
                    .Select(i =>
                        i % 2 == 0 ? i * 5
                        : i % 4 == 1 ? 6
                        : -1
                    ),
            ],
            large = [.. Enumerable.Range(0, 40_000).Select(i => i * 3)];
        (int[] left, int[] right) = buildsLeft ? (small, large) : (large, small);
        static IQueryable<(int, int)> Joined(IQueryable<int> l, IQueryable<int> r) =>
            l.Index().FullOuterJoin(r.Index(), a => a.Item, b => b.Item, (a, b) => ValueTuple.Create(a.Index, b.Index));
        using DryadContext context = DryadContext.Local(new() { MemoryBytes = 256 << 10, Parallelism = 2 });

        // Two single partitions are joined where they are, so nothing but the join divides them.
        IQueryable<(int, int)> joined = Joined(context.From(left, 1), context.From(right, 1));

        Assert.Equal(buildsLeft, joined.Explain().Contains("left side built"));
        Assert.Equal(Joined(left.AsQueryable(), right.AsQueryable()).ToList(), joined.ToList());
        Linq.Same(left, right, Joined);
    }

    [Fact]
    public void LaterOperators_SeeTheRowsThatItAdded()
    {
        int[] left = [.. Enumerable.Range(0, 40)],
            right = [.. Enumerable.Range(10, 70).Reverse()];
        static IQueryable<int> Outers(IQueryable<int> l, IQueryable<int> r) => l.FullOuterJoin(r, a => a + 1, b => b, (a, _) => a);

        Linq.Same(left, right, (l, r) => Outers(l, r).Where(a => a < 20));
        Linq.Same(left, right, (l, r) => Outers(l, r).CountBy(a => a + 1));
        Linq.Same(left, right, (l, r) => Outers(l, r).Join(l.Take(2), a => a, b => b, (a, b) => a + b));
        Linq.Same(
            left,
            right,
            (l, r) =>
                l.FullOuterJoin(r, a => a, b => b, (a, b) => Math.Max(a, b)).FullOuterJoin(r, a => a, b => b * 2, (a, b) => new { a, b })
        );
        Linq.Same(
            left,
            right,
            (l, r) => l.Take(3).Select(n => l.Where(a => a > n).FullOuterJoin(r, a => a, b => b, (a, b) => a + b, null).Sum())
        );
    }

    [Fact]
    public void OuterSideThatThrows_EndsTheJoinWhereLinqDoes()
    {
        static IQueryable<int> Joined(IQueryable<int> outer) =>
            outer.Select(n => 12 / n).FullOuterJoin([4, 5, 7], a => a, b => b, (a, b) => a + b);

        Linq.Same([1, 3, 0, 2], outer => Joined(outer).Take(2));
        Linq.BothThrow<DivideByZeroException>(from => Joined(from([1, 3, 0, 2])).Take(3));
    }

    [Fact]
    public void Plan_IsOneJoinThatBuildsTheSmallerSide()
    {
        using DryadContext context = DryadContext.Local();

        string plan = context
            .Range(0, 100)
            .FullOuterJoin(context.Range(50, 100_000).Broadcast(), a => a, b => b, (a, b) => a + b)
            .Explain();

        Assert.Matches(
            @"hash full join on \[\w+\], left side built: .* \(about 100,0\d\d rows\)",
            Assert.Single(plan.Split('\n'), line => line.Contains("join"))
        );
    }

    private sealed record Item(int Id, string? Key);
}
