namespace DryadNet.Tests.Operators;

public sealed class TableTests : IDisposable
{
    private readonly DryadContext _context = Contexts.Create();

    public void Dispose() => _context.Dispose();

    [Fact]
    public void Materialize_KeepsPartitionsAndOrder_AndNoLongerReadsItsSource()
    {
        List<int> source = [3, 1, 2, 5, 4];
        using DryadTable<int> table = _context.From(source, 3).Select(n => n * 2).Materialize();
        source.Clear();
        Assert.Equal((3, 5L), (table.PartitionCount, table.RecordCount));
        Assert.Equal([6, 2, 4, 10, 8], table);
        Assert.Equal(30, table.Sum());
    }

    [Fact]
    public void Table_IsNotChangedThroughElementsThatWentInOrCameOut()
    {
        List<int>[] source =
        [
            [1],
            [2],
        ];
        using DryadTable<List<int>> table = _context.From(source).Materialize();
        source[0].Add(8);
        table.First().Add(9);
        table.ToList()[1].Clear();
        Assert.Equal(
            [
                [1],
                [2],
            ],
            table
        );
    }

    [Fact]
    public void Table_OnceDisposed_RefusesQueries()
    {
        DryadTable<int> table = _context.From([1]).Materialize();
        IQueryable<int> query = table.Select(n => n + 1);
        table.Dispose();
        table.Dispose();
        Assert.Throws<ObjectDisposedException>(() => query.ToList());
    }

    [Fact]
    public void DoWhile_RepeatsUntilTheConditionFails_AndFreesEachRoundButNotTheSource()
    {
        using DryadTable<int> source = _context.From([40, 9], 2).Materialize();
        List<IQueryable<int>> rounds = [];
        using DryadTable<int> result = source.DoWhile(
            q => q.Select(n => n / 2),
            (before, after) =>
            {
                rounds.Add(after);
                return before.Sum() - after.Sum() > 6;
            }
        );
        Assert.Equal([5, 1], result);
        Assert.Equal(3, rounds.Count);
        Assert.All(rounds[..2], round => Assert.Throws<ObjectDisposedException>(() => round.Count()));
        Assert.Equal([40, 9], source);
    }

    [Fact]
    public void DoWhile_StopsQuietlyAfterMaxRounds()
    {
        using DryadTable<int> result = _context.From([0]).DoWhile(q => q.Select(n => n + 1), (_, _) => true, maxRounds: 25);
        Assert.Equal([25], result);
    }

    [Fact]
    public void DoWhile_WhenTheConditionThrows_FreesTheRound()
    {
        IQueryable<int>? round = null;
        Assert.Throws<TimeoutException>(() =>
            _context.From([0]).DoWhile(q => q, (_, after) => (round = after) is null ? true : throw new TimeoutException())
        );
        Assert.Throws<ObjectDisposedException>(() => round!.Count());
    }

    [Fact]
    public void DoWhile_FindsConnectedComponents()
    {
        (int From, int To)[] links = [(1, 2), (2, 3), (3, 4), (7, 8)];
        var edges = _context.From(links.Concat(links.Select(e => (From: e.To, To: e.From))), 2).HashPartition(e => e.From, 3).Materialize();
        var labels = edges
            .Select(e => new { Node = e.From, Label = e.From })
            .Distinct()
            .DoWhile(
                q =>
                    q.Join(edges, l => l.Node, e => e.From, (l, e) => new { Node = e.To, l.Label })
                        .Concat(q)
                        .GroupBy(l => l.Node, (node, g) => new { Node = node, Label = g.Min(l => l.Label) }),
                (before, after) => after.Except(before).Any()
            );
        Assert.Equal([1, 1, 1, 1, 7, 7], labels.OrderBy(l => l.Node).Select(l => l.Label));
    }

    [Fact]
    public void From_IsEnumeratedOnceForEachJob_AndNotBefore()
    {
        int enumerations = 0;
        IQueryable<int> query = _context.From(Counting());
        IQueryable<int> twice = query.Join(query, a => a, b => b, (a, b) => a + b);
        Assert.Equal(0, enumerations);
        Assert.Equal(6, twice.Sum());
        Assert.Equal(2, twice.Count());
        Assert.Equal(2, enumerations);

        IEnumerable<int> Counting()
        {
            enumerations++;
            yield return 1;
            yield return 2;
        }
    }
}
