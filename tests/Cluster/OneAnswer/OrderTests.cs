using DryadNet.Tests;

namespace DryadNet.Cluster.Tests;

[Collection(nameof(Everywhere))]
public sealed class OrderTests(Everywhere everywhere)
{
    private static readonly int[] Many = [.. Enumerable.Range(0, 30_000).Select(n => n * 7919 % 10_007)];

    [Fact]
    public void Distinct_ComesInTheOrderOfFirstAppearance()
    {
        everywhere.Same([1, 2, 3, 4, 5], q => q.Distinct());
        everywhere.Same(Many, q => q.Distinct());
    }

    [Fact]
    public void TiedGroups_AreTakenAsLinqTakesThem()
    {
        everywhere.Same([-2, -1, 0, 1, 2], q => q.GroupBy(x => x).OrderByDescending(g => g.Count()).First().Key);
        everywhere.Same(Many, q => q.CountBy(x => x % 5000).OrderBy(pair => pair.Value).Take(20));
        everywhere.Same(Many, q => q.CountBy(x => x).MaxBy(pair => pair.Value));
    }

    [Fact]
    public void JoinsAndSetOperators_KeepTheOrderOfBothInputs()
    {
        everywhere.Same(Many, q => q.Index().Join(q.Index(), a => a.Item, b => b.Item + 1, (a, b) => new { A = a.Index, B = b.Index }));
        everywhere.Same(Many, q => q.Except(q.Where(x => x % 3 == 0)).Skip(100));
    }

    [Fact]
    public void Materialize_ChangesNoOrder() =>
        everywhere.Each(context =>
        {
            using DryadTable<int> table = context.From(Many, 4).Distinct().Materialize();
            Assert.Equal(Many.Distinct(), table.ToList());
        });

    [Fact]
    public void AsUnordered_KeepsTheElements() => everywhere.SameElements(Many, q => q.AsUnordered().Distinct());

    [Fact]
    public void WhereOrderIsGivenUp_TheDebugContextReorders()
    {
        using DryadContext debug = DryadContext.Debug();
        using var folder = new TempFolder();
        int[] numbers = [1, 2, 3, 4, 5];
        IQueryable<int> source = debug.From(numbers);
        source.Distinct().WriteJsonLines($"{folder.Path}/distinct/");
        source.WriteJsonLines($"{folder.Path}/plain/");
        source.Distinct().WriteJsonLines($"{folder.Path}/one.jsonl");
        Assert.All(
            [source.AsUnordered(), source.HashPartition(n => n), debug.ReadJsonLines<int>($"{folder.Path}/distinct/")],
            query =>
            {
                Assert.NotEqual(numbers, query.ToArray());
                Assert.Equal(numbers, query.Order().ToArray());
            }
        );
        Assert.Equal(numbers, debug.ReadJsonLines<int>($"{folder.Path}/plain/").ToArray());
        Assert.Equal(numbers, debug.ReadJsonLines<int>($"{folder.Path}/one.jsonl").ToArray());
    }

    [Fact]
    public void AssumePartitionedBy_ThatHolds_GivesWholeGroups() =>
        everywhere.Each(context =>
            Assert.Equal(
                Enumerable.Range(0, 40_000).CountBy(n => n / 100),
                context.From(Enumerable.Range(0, 40_000).ToArray(), 4).AssumePartitionedBy(n => n / 100).CountBy(n => n / 100).ToList()
            )
        );

    [Fact]
    public void AssumePartitionedBy_ThatIsFalseForOneKey_FailsAndNamesIt()
    {
        using var folder = new TempFolder();
        folder.Write("a.txt", "Bergen\nOslo\n");
        folder.Write("b.txt", "Oslo\nTromsø\n");
        everywhere.Each(context =>
        {
            IQueryable<int> numbers = context.From(Enumerable.Range(0, 40_000).Select(n => n == 3 ? 39_999 : n).ToArray(), 4);
            Fails("'39999'", () => numbers.AssumePartitionedBy(n => n).Distinct().Count());
            Fails("'39999'", () => numbers.AssumePartitionedBy(n => n).ApplyPerPartition(n => n, part => part).ToList());
            Fails("'Oslo'", () => context.ReadLines(folder.Path).AssumePartitionedBy(city => city).CountBy(city => city).ToList());
        });

        static void Fails(string key, Func<object> query) =>
            Assert.Contains($"AssumePartitionedBy does not hold: the key {key}", Assert.ThrowsAny<DryadException>(query).Message);
    }
}
