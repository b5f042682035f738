namespace DryadNet.Tests.Spellings;

/// <summary>A query that runs again on other data has the same code, and so does not compile again.</summary>
public sealed class SameCodeTests : IDisposable
{
    private readonly DryadContext _context = DryadContext.Local();

    public void Dispose() => _context.Dispose();

    [Fact]
    public void OrderBy_OverAnotherPathOrRange()
    {
        Assert.Equal(Code(_context.ReadLines("a.txt").Order()), Code(_context.ReadLines("b.txt").Order()));
        Assert.Equal(
            Code(_context.ReadParquet<Order>("a.parquet").OrderBy(o => o.Id)),
            Code(_context.ReadParquet<Order>("b.parquet").OrderBy(o => o.Id))
        );
        Assert.Equal(Code(_context.Range(0, 10).OrderBy(i => -i)), Code(_context.Range(5, 1000).OrderBy(i => -i)));
    }

    // The first round has no Concat yet. In order, every second frontier is sorted, so two kinds of round follow.
    [Theory]
    [InlineData(false, 2)]
    [InlineData(true, 3)]
    public void SearchThatConcatenatesItsFrontiers_SoonHasAllItsCode(bool inOrder, int roundsThatCompile)
    {
        IQueryable<int> seen = (inOrder ? _context.From([1]) : _context.From([1]).AsUnordered()).Materialize(),
            frontier = seen;
        List<string> codes = [];
        for (int round = 0; round < 11; round++)
        {
            IQueryable<int> next = frontier.SelectMany(n => new[] { n + 1, n / 2 }).Except(seen);
            codes.Add(Code(next));
            frontier = next.Materialize();
            seen = seen.Concat(frontier);
        }

        Assert.Empty(codes[roundsThatCompile..].Except(codes[..roundsThatCompile]));
        Assert.Equal([0, 1, 2, .. Enumerable.Range(3, 10)], seen.Order());
    }

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void GrowingConcat_WhoseOrderIsObserved_KeepsItsCode(bool materializes)
    {
        IQueryable<int> seen = _context.From([1]).Materialize(),
            frontier = seen;
        List<string> codes = [];
        List<int> expected = [1];
        for (int round = 0; round < 9; round++)
        {
            frontier = frontier.SelectMany(n => new[] { n + 2, n + 1 }).Except(seen).Materialize();
            seen = materializes ? seen.Concat(frontier).Materialize() : seen.Concat(frontier);
            codes.Add(Code(seen));
            expected.AddRange((2 * round) + 3, (2 * round) + 2);
            Assert.Equal(expected, seen);
        }

        Assert.Empty(codes[2..].Except(codes[..2]));
    }

    [Fact]
    public void LoopThatJoinsItsOwnGroups_KeepsOnePosition()
    {
        IQueryable<int> pages = _context.From([3, 1, 2, 0], 2);
        List<string> codes = [];
        for (int round = 0; round < 4; round++)
        {
            IQueryable<int> next = pages.LeftJoin(pages.CountBy(page => page / 2), page => page, votes => votes.Key, (page, _) => page);
            codes.Add(Code(next));
            pages = next.Materialize();
        }

        Assert.Equal(codes[2], codes[3]);
        Assert.Equal([3, 1, 2, 0], pages);
    }

    private static string Code<T>(IQueryable<T> query) => query.Explain(ExplainFormat.Code);
}
