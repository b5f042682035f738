using System.Text.Json;

namespace DryadNet.Tests.Plans;

/// <summary>Where each rule fires and where it must not. Every plan is validated after each rule, and every answer is LINQ's.</summary>
public sealed class PlanTests : IDisposable
{
    private static readonly Sale[] Data = [.. Enumerable.Range(0, 600).Select(i => new Sale(i % 41, i % 7, i))];

    // Nothing is small enough to be broadcast unasked.
    private readonly DryadContext _context = DryadContext.Local(new DryadOptions { PartitionBytes = 512, Parallelism = 2 });
    private readonly TempFolder _folder = new();

    private IQueryable<Sale> Sales => _context.From(Data, 4);

    private IQueryable<Sale> Others => _context.From(Data[..200], 3);

    public void Dispose()
    {
        _context.Dispose();
        _folder.Dispose();
    }

    [Fact]
    public void MapReduce_PreAggregatesAndShufflesOnce()
    {
        IQueryable<string> lines = _context.ReadLines(_folder.Write("in.txt", "a b a\nb a\n"));
        IQueryable<KeyValuePair<string, int>> counts = lines
            .AsUnordered()
            .MapReduce(line => line.Split(' '), word => word, g => new[] { KeyValuePair.Create(g.Key, g.Count()) });
        Assert.Equal(
            """
            Stage 0 (one vertex)
              list ReadLines
            Stage 1
              read ReadLines
              unnest
              partial aggregate [count] by [piece], hashed
              shuffle [piece, count] by hash of [piece]
            Stage 2
              read stage 1
              final aggregate [count] by [piece], hashed
              compute value
              return to the client
            """,
            string.Join('\n', Plan(counts).TrimEnd().Split('\n').Select(line => line.StartsWith(' ') ? line.Split(':', '(')[0] : line))
        );
        Assert.Equal([new("a", 3), new("b", 2)], counts.ToList().OrderBy(pair => pair.Key));
    }

    [Fact]
    public void ElementWiseOperators_AreOneLoop() =>
        Assert.Equal(
            1,
            Count("Stage ", Checked(q => q.Where(s => s.Amount > 3).Select(s => s.Amount * 2).SelectMany(a => new[] { a, -a })))
        );

    [Fact]
    public void Aggregates_InAnyExpressionAndBehindWhereAndSelect_BuildNoGroup()
    {
        string plan = Checked(q =>
            q.GroupBy(s => s.Shop)
                .Where(g => g.Count() > 14)
                .Select(g => new
                {
                    g.Key,
                    Mean = g.Sum(s => s.Amount) / g.Count(),
                    Best = g.Any(s => s.Item == 3) ? g.Where(s => s.Item == 3).Select(s => s.Amount).Max() : -1,
                })
        );
        Assert.DoesNotContain("whole groups", plan);
        Assert.Contains("partial aggregate", plan);
        Assert.DoesNotContain(
            "whole groups",
            Checked(q => q.GroupJoin(q.Where(s => s.Item == 1), a => a.Shop, b => b.Shop, (a, g) => g.Sum(s => s.Amount) + g.Count()))
        );
        Assert.Contains("whole groups", Checked(q => q.GroupBy(s => s.Shop).Select(g => string.Join(",", g))));
    }

    [Fact]
    public void GroupBy_AfterHashPartitionOnTheSameKey_AddsNoShuffle()
    {
        Assert.Equal(
            1,
            Shuffles(
                Checked(q =>
                    q.HashPartition(s => s.Shop % 5, 3)
                        .Select(s => new { Key = s.Shop % 5, s.Amount })
                        .GroupBy(s => s.Key)
                        .Select(g => g.Count())
                )
            )
        );
        Assert.Equal(
            1,
            Shuffles(Checked(q => q.HashPartition(s => s.Shop).HashPartition(s => s.Shop).CountBy(s => new { s.Shop, s.Item })))
        );
        Assert.Equal(2, Shuffles(Checked(q => q.HashPartition(s => new { s.Shop, s.Item }).CountBy(s => s.Shop))));
        Assert.Equal(2, Shuffles(Checked(q => q.HashPartition(s => s.Shop, 3).HashPartition(s => s.Shop, 4))));
    }

    [Fact]
    public void Partitioning_IsCarriedThroughJoinsAndTables()
    {
        Assert.Equal(
            2,
            Shuffles(
                Plan(Sales.Join(Others, a => a.Shop, b => b.Shop, (a, b) => new { b.Shop, a.Amount }).CountBy(x => x.Shop).AsUnordered())
            )
        );
        using DryadTable<Sale> three = Sales.HashPartition(s => s.Shop, 3).Materialize(),
            same = Others.HashPartition(s => s.Shop, 3).Materialize();
        using DryadTable<Sale> four = Others.HashPartition(s => s.Shop, 4).Materialize(),
            wide = Others.HashPartition(s => (long)s.Shop, 3).Materialize();
        foreach ((IQueryable<Sale> right, int shuffles) in new (IQueryable<Sale>, int)[] { (same, 0), (four, 1), (wide, 1), (Others, 1) })
        {
            IQueryable<int> join = three.Join(right, a => a.Shop, b => b.Shop, (a, b) => a.Amount - b.Amount);
            Assert.Equal(shuffles, Shuffles(Plan(join)));
            Assert.Equal(Data.Join(Data[..200], a => a.Shop, b => b.Shop, (a, b) => a.Amount - b.Amount).Order(), join.ToList().Order());
        }
    }

    [Fact]
    public void TwoOutputsOfOneJob_ReadTheirSharedInputOnce()
    {
        string input = _folder.Write("in.txt", string.Concat(Enumerable.Repeat("one\nthree\n", 500)));
        JobStatus status = _context
            .Submit(
                DryadOutput.Lines(_context.ReadLines(input).Where(line => line.Length == 3), _folder["short.txt"]),
                DryadOutput.Lines(_context.ReadLines(input).Distinct(), _folder["distinct.txt"])
            )
            .Wait();
        Assert.InRange(status.BytesRead, 5000, 7500);
        Assert.Single(status.Stages, stage => stage.BytesRead > 0);
        Assert.Equal((500, 2), (File.ReadAllLines(_folder["short.txt"]).Length, File.ReadAllLines(_folder["distinct.txt"]).Length));
    }

    [Fact]
    public void Sort_SamplesChoosesBoundariesDistributesAndSorts() =>
        Assert.Matches(
            "(?s)sample the keys.*choose range boundaries.*shuffle .* by range of .Item.*sort by .Item",
            Checked(q => q.OrderBy(s => s.Item), ordered: true)
        );

    [Fact]
    public void Sort_ThatIsThereOrUnobserved_IsDropped()
    {
        Assert.Equal(
            1,
            Count(
                "sort by",
                Checked(q => q.OrderBy(s => s.Shop).ThenBy(s => s.Item).Where(s => s.Amount > 5).OrderBy(s => s.Shop), ordered: true)
            )
        );
        Assert.Equal(2, Count("sort by", Checked(q => q.OrderBy(s => s.Shop).OrderBy(s => s.Item), ordered: true)));
        Assert.Equal(0, Count("sort by", Checked(q => q.Select(s => s.Amount - q.OrderBy(o => o.Item).Count()))));
        Assert.Equal(1, Shuffles(Checked(q => q.RangePartition(s => s.Shop).OrderBy(s => s.Shop).Select(s => s.Shop), ordered: true)));
    }

    [Fact]
    public void TakeAfterOrderBy_IsATopK()
    {
        string plan = Checked(q => q.OrderByDescending(s => s.Item).Select(s => s.Amount).Skip(2).Take(5), ordered: true);
        Assert.Equal((2, 0), (Count("top 7 by", plan), Shuffles(plan)));
    }

    [Fact]
    public void OrderedInputs_AreMergedAndStreamed()
    {
        Assert.Contains(
            "merge join",
            Checked(q =>
                q.AssumeOrderedBy(s => s.Amount)
                    .Join(q.Where(s => s.Item > 1).AssumeOrderedBy(s => s.Amount), a => a.Amount, b => b.Amount, (a, b) => a.Shop + b.Item)
            )
        );
        Assert.Contains(
            "merge outer join",
            Checked(
                q => q.OrderBy(s => s.Shop).LeftJoin(q.Where(s => s.Shop > 9).OrderBy(s => s.Shop), a => a.Shop, b => b.Shop, (a, b) => b),
                ordered: true
            )
        );
        Assert.Contains(
            "streaming",
            Checked(q => q.OrderBy(s => s.Shop).GroupBy(s => s.Shop).Select(g => g.Sum(s => s.Amount)), ordered: true)
        );
        Assert.DoesNotContain(
            "streaming",
            Checked(q => q.OrderBy(s => s.Item).GroupBy(s => s.Shop).Select(g => g.Sum(s => s.Amount)), ordered: true)
        );
    }

    [Fact]
    public void Conditions_GoBelowJoins_ButNotIntoTheMissingSideOfAnOuterOne()
    {
        static bool FiltersFirst(string plan) =>
            plan.LastIndexOf("filter", StringComparison.Ordinal) < plan.IndexOf(" join on", StringComparison.Ordinal);
        Assert.True(
            FiltersFirst(
                Checked(q => q.Join(q, a => a.Shop, b => b.Shop, (a, b) => new { a, b }).Where(x => x.a.Item == 1 && x.b.Amount < 99))
            )
        );
        Assert.False(
            FiltersFirst(Checked(q => q.LeftJoin(q.Take(9), a => a.Shop, b => b.Shop, (a, b) => new { a, b }).Where(x => x.b.Item == 0)))
        );
    }

    [Fact]
    public void EqualityBetweenTwoFromsOrInASubquery_BecomesAJoinByKey()
    {
        Assert.Contains(
            "join on [Shop]",
            Checked(q => from a in q from b in q where a.Item == 2 && a.Shop == b.Shop select a.Amount - b.Amount, ordered: true)
        );
        string plan = Checked(q => q.Where(a => q.Any(b => b.Amount == a.Shop * 20 && b.Item > 0)), ordered: true);
        Assert.Contains("join on [key]", plan);
        Assert.DoesNotContain("whole groups", plan);
    }

    [Fact]
    public void AssumeOrderedBy_ChecksASourceInAPassOfItsOwn_AndStoresNoRows()
    {
        string plan = Checked(q => q.Where(s => s.Item > 1).AssumeOrderedBy(s => s.Amount), ordered: true);
        Assert.Equal(2, Count("read a collection", plan));
        Assert.DoesNotMatch(@"keep \[.*item", plan);
    }

    [Fact]
    public void Exceptions_AreKeptOnlyWhereLinqMayStopBeforeThem()
    {
        const string keeps = "stop at an exception";
        Assert.Contains(keeps, Checked(q => q.Where(s => 9 / (s.Item + 1) > 1).Chunk(3).Take(2).Select(c => c[0]), ordered: true));
        Assert.DoesNotContain(keeps, Checked(q => q.Where(s => 9 / (s.Item + 1) > 1).Chunk(3).Select(c => c[0]), ordered: true));
        Assert.DoesNotContain(keeps, Checked(q => q.Where(s => s.Item > 1).Zip(q), ordered: true));
    }

    [Fact]
    public void UnusedMembers_AreNotComputedOrShuffled() =>
        Assert.Contains(
            "shuffle [Amount] by hash of [Shop]",
            Checked(q => q.Select(s => new Sale(s.Shop, s.Item * 2, s.Amount)).HashPartition(s => s.Shop).Select(s => s.Amount))
        );

    [Fact]
    public void Joins_BuildTheSmallerSideAndTakeSmallPartnersFirst()
    {
        IQueryable<long> large = _context.Range(0, 100_000),
            medium = _context.Range(0, 10_000),
            small = _context.Range(5, 10);
        IQueryable<long> query = medium
            .Join(large, m => m, l => l % 9000, (m, l) => new { m, l })
            .Join(small, x => x.l, s => s, (x, s) => x.m + s);
        Assert.Matches(@"(?s)read Range\(0, 100000\).*broadcast join on .*read Range\(0, 10000\).*broadcast join on ", Plan(query));
        Assert.Equal(Enumerable.Range(5, 10).Select(i => 2L * i), query.ToList().Order());
        Assert.Contains("broadcast join", Plan(medium.Broadcast().Join(large, m => m, l => l, (m, l) => l)));
    }

    [Fact]
    public void Explain_SaysWhatIsSequential()
    {
        Assert.Matches("(?s)one vertex.*sequential", Plan(Sales.Apply(all => all.Reverse())));
        Assert.DoesNotContain("one vertex", Plan(Sales.Skip(5).Index().Chunk(3)));
    }

    [Fact]
    public void Explain_AsCodeJsonAndMermaid_KeepsTheUsersTextAsText()
    {
        IQueryable<int> query = Sales
            .Where(s => s.Shop.ToString() != "\"]*/\n<b>")
            .GroupBy(s => s.Shop)
            .Select(g => g.Count())
            .AsUnordered();
        Assert.Contains("HashAggregator<", query.Explain(ExplainFormat.Code));
        Assert.Equal(2, JsonDocument.Parse(query.Explain(ExplainFormat.Json)).RootElement.GetProperty("stages").GetArrayLength());
        Assert.Matches(@"^flowchart TD\n  s0\[""[^""\n]*""\]\n  s1\[""[^""\n]*""\]\n  s0 --> s1\n$", query.Explain(ExplainFormat.Mermaid));
        Assert.Equal(600, query.Sum());
    }

    private static int Count(string part, string plan) => plan.Split(part).Length - 1;

    private static int Shuffles(string plan) => Count("  shuffle ", plan);

    private static string Plan<T>(IQueryable<T> query) => query.Explain();

    private string Checked<T>(Func<IQueryable<Sale>, IQueryable<T>> query, bool ordered = false)
    {
        IEnumerable<string> Texts(IQueryable<T> source) =>
            source.AsEnumerable().Select(element => element.ToString()).OrderBy(text => ordered ? "" : text);
        Assert.Equal(Texts(query(Data.AsQueryable())), Texts(query(Sales)));
        return Plan(query(Sales));
    }

    private readonly record struct Sale(int Shop, int Item, int Amount);
}
