namespace DryadNet.Tests.Plans;

/// <summary>Joins of inputs that lie in known ranges: what stays in place, what must move, and that every answer is LINQ's.</summary>
public sealed class RangeJoinTests : IDisposable
{
    private static readonly Row[] Left = [.. Enumerable.Range(0, 600).Select(i => new Row(i * 7 % 101, i))];
    private static readonly Row[] Right = [.. Enumerable.Range(0, 300).Select(i => new Row((i * 11 % 131) - 10, i % 50))];

    // Keys equal the boundaries, and the second and the last range are empty.
    private static readonly int[] Cuts = [20, 20, 55, 1000];

    // Nothing is small enough to be broadcast unasked.
    private readonly DryadContext _context = DryadContext.Local(new DryadOptions { PartitionBytes = 64, Parallelism = 2 });
    private readonly TempFolder _folder = new();

    public void Dispose()
    {
        _context.Dispose();
        _folder.Dispose();
    }

    [Fact]
    public void EqualBoundaries_InOneJob_NeedNoFurtherShuffle() => Assert.Equal(2, Shuffles(Ranged(Left, Cuts), Ranged(Right, [.. Cuts])));

    [Fact]
    public void EqualBoundaries_OfTables_NeedNoShuffle()
    {
        using DryadTable<Row> left = Ranged(Left, Cuts).Materialize();
        DryadTable<Row> right = Ranged(Right, Cuts).ToDryadTable(_folder["right"]);
        Assert.Equal(5, right.PartitionCount);
        Assert.Equal(0, Shuffles(left, right));
        Assert.Equal(0, Shuffles(left, right.RangePartitionAt(row => row.Key, Cuts)));
        Assert.DoesNotContain("shuffle", right.OrderBy(row => row.Key).Explain());
        Assert.Equal(Right.OrderBy(row => row.Key), right.OrderBy(row => row.Key));
    }

    [Fact]
    public void OtherBoundariesOrKeys_MoveOneSide()
    {
        DryadTable<Row> left = Ranged(Left, Cuts).ToDryadTable(_folder["left"]);
        Assert.Equal(1, Shuffles(left, Ranged(Right, [20, 21, 55, 1000]).ToDryadTable(_folder["other"])));
        Assert.Equal(1, Shuffles(left, _context.From(Right, 3).RangePartitionAt(row => row.Value, Cuts).ToDryadTable(_folder["other"])));
        Assert.Equal(1, Shuffles(_context.From(Left, 3), Ranged(Right, Cuts).Materialize()));
    }

    [Fact]
    public void BoundariesInAnOrderOfYourOwn_AreNotTakenForTheDefaultOnes()
    {
        IQueryable<Row> reversed = _context.From(Right, 3).RangePartitionAt(row => row.Key, [50], Comparer<int>.Create((a, b) => b - a));
        Assert.Equal(1, Shuffles(Ranged(Left, [50]).Materialize(), reversed.Materialize()));
    }

    [Theory]
    [InlineData(55, 0)]
    [InlineData(70, 1)]
    public void Append_KeepsTheRanges_OnlyIfTheyAreTheSame(int boundary, int shuffles)
    {
        Ranged(Right[..100], [55]).ToDryadTable(_folder["right"]);
        DryadTable<Row> right = Ranged(Right[100..], [boundary]).ToDryadTable(_folder["right"], new() { Mode = WriteMode.Append });
        Assert.Equal(shuffles, Shuffles(Ranged(Left, [55]).Materialize(), right));
    }

    [Fact]
    public void KeyThatBecameWider_IsNoLongerKnownToBeInRanges()
    {
        Ranged(Left, Cuts).ToDryadTable(_folder["left"]);
        IQueryable<WideRow> wide = _context.GetTable<WideRow>(_folder["left"]);
        Assert.Equal(
            Left.Join(Right, a => a.Key, b => b.Key, (a, b) => a.Value + b.Value).Order(),
            wide.Join(_context.From(Right, 3), a => a.Key, b => b.Key, (a, b) => a.Value + b.Value).Order()
        );
    }

    [Fact]
    public void KeysThatAreEqualButNotIdentical_MeetInOneRange()
    {
        double[] left = [double.NaN, -0.0, 0.0, 1, -1, double.PositiveInfinity];
        double[] right = [0.0, -double.NaN, -0.0, 1, 1, 2];
        Assert.Equal(
            left.Join(right, a => a, b => b, (a, b) => a + b).Order(),
            _context.From(left, 2).RangePartitionAt(a => a, [0.0, 1]).Join(_context.From(right, 2), a => a, b => b, (a, b) => a + b).Order()
        );
    }

    /// <summary>Checks an inner, an outer and a two-key join against LINQ to Objects, and counts the first one's shuffles.</summary>
    private static int Shuffles(IQueryable<Row> left, IQueryable<Row> right)
    {
        Func<IQueryable<Row>, IQueryable<Row>, IQueryable<int>>[] joins =
        [
            (l, r) => l.Join(r, a => a.Key, b => b.Key, (a, b) => (a.Value * 1000) + b.Value),
            (l, r) => r.LeftJoin(l, b => b.Key, a => a.Key, (b, a) => (a.Value * 1000) + b.Value),
            (l, r) => l.Join(r, a => new { Odd = a.Value % 2, a.Key }, b => new { Odd = b.Value % 2, b.Key }, (a, b) => a.Value - b.Value),
        ];
        Assert.All(joins, join => Assert.Equal(join(Left.AsQueryable(), Right.AsQueryable()).Order(), join(left, right).ToList().Order()));
        return joins[0](left, right).AsUnordered().Explain().Split("  shuffle ").Length - 1;
    }

    private IQueryable<Row> Ranged(Row[] rows, int[] boundaries) => _context.From(rows, 3).RangePartitionAt(row => row.Key, boundaries);

    private readonly record struct Row(int Key, int Value);

    private readonly record struct WideRow(long Key, int Value);
}
