namespace DryadNet.Tests.Operators;

/// <summary>Joins of sorted sides that are large enough for runs to cross batches, and for a table to use its keys' high bits.</summary>
public sealed class SortedJoinTests
{
    private static readonly Dictionary<string, Func<long, long>> Spreads = new()
    {
        ["even"] = i => (i * 100) + (i * i % 97),
        ["now and then equal or close"] = i => i % 10 == 0 ? ((i - 1) * 100) + (i / 10 % 2) : i * 100,
        ["in two clumps"] = i => i < 20_000 ? i : i + (1L << 50),
        ["from end to end"] = i => unchecked(long.MinValue + (i * (long)(ulong.MaxValue / 40_000))),
    };

    public static TheoryData<string> Names => [.. Spreads.Keys];

    [Theory]
    [MemberData(nameof(Names))]
    public void BroadcastJoin_FindsEveryPartner(string spread)
    {
        Item[] right = [.. Enumerable.Range(1, 39_999).Select(i => new Item(i, Spreads[spread](i)))];
        Item[] left = [.. right.Select(row => row with { Key = row.Key + (row.Id % 3) - 1 }), new(0, long.MinValue), new(0, long.MaxValue)];
        AssertJoins(left, right, side => side, side => side.Broadcast(), "broadcast");
    }

    [Theory]
    [InlineData(1, 1)]
    [InlineData(7, 1)]
    [InlineData(1, 7)]
    [InlineData(3, 255)]
    [InlineData(2, 3000)]
    public void MergeJoin_PairsRunsOfAnyLength(int leftRun, int rightRun)
    {
        // Each side has keys that the other lacks, and the left one goes on after the right one has ended.
        Item[] left = [.. Enumerable.Range(0, 9000).Select(i => new Item(i, i / leftRun * 3))];
        Item[] right = [.. Enumerable.Range(0, 9000).Select(i => new Item(i, i / rightRun * 2))];
        static IQueryable<Item> Sorted(IQueryable<Item> side) =>
            side.RangePartitionAt(row => row.Key, [600]).AssumeOrderedBy(row => row.Key);
        AssertJoins(left, right, Sorted, Sorted, "merge");
    }

    private static void AssertJoins(
        Item[] left,
        Item[] right,
        Func<IQueryable<Item>, IQueryable<Item>> placeLeft,
        Func<IQueryable<Item>, IQueryable<Item>> placeRight,
        string algorithm
    )
    {
        using var context = DryadContext.Local();
        Func<IQueryable<Item>, IQueryable<Item>, IQueryable<long>>[] joins =
        [
            (a, b) => a.Join(b, x => x.Key, y => y.Key, (x, y) => (x.Id * 100_000L) + y.Id),
            (a, b) => a.LeftJoin(b, x => x.Key, y => y.Key, (x, y) => (x.Id * 100_000L) + y.Id),
        ];
        foreach (var join in joins)
        {
            IQueryable<long> query = join(placeLeft(context.From(left, 2)), placeRight(context.From(right, 2)));
            Assert.Contains(algorithm, query.Explain());
            Assert.Equal(join(left.AsQueryable(), right.AsQueryable()).Order().ToArray(), query.AsEnumerable().Order().ToArray());
        }
    }

    private readonly record struct Item(int Id, long Key);
}
