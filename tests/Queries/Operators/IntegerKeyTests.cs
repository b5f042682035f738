namespace DryadNet.Tests.Operators;

/// <summary>Tables address dense integer keys directly, and go back to hashing when the keys spread.</summary>
public sealed class IntegerKeyTests
{
    private static readonly Dictionary<string, Func<long, long>> Spreads = new()
    {
        ["dense"] = i => i * 7919 % 1000,
        ["ascending"] = i => i / 3,
        ["descending"] = i => -i / 2,
        ["in runs with gaps"] = i => i / 4 * 5,
        ["dense, then far"] = i => i < 3000 ? i % 500 : i << 40,
        ["sparse"] = i => i / 2 * 11,
        ["at the top"] = i => long.MaxValue - (i % 300),
        ["at both ends"] = i => i < 3000 ? long.MinValue + (i % 300) : long.MaxValue - (i % 300),
    };

    public static TheoryData<string> Names => [.. Spreads.Keys];

    [Theory]
    [MemberData(nameof(Names))]
    public void GroupBy_GivesEachKeyItsRowsInOrder(string spread) =>
        Linq.Same(
            Rows(spread),
            rows =>
                rows.GroupBy(row => row.Key)
                    .Select(g => new
                    {
                        g.Key,
                        Count = g.Count(),
                        First = g.First().Id,
                        Last = g.Last().Id,
                    })
        );

    [Theory]
    [MemberData(nameof(Names))]
    public void Joins_FindEveryPartner(string spread)
    {
        Item[] all = Rows(spread),
            some = [.. all.Where(row => row.Id is > 100 and < 1500 && row.Key % 3 != 0)];
        Linq.Same(all, some, (a, b) => a.Join(b, x => x.Key, y => y.Key, (x, y) => new { x.Id, Other = y.Id }));
        Linq.Same(
            all,
            some.DistinctBy(row => row.Key),
            (a, b) =>
                a.LeftJoin(b, x => new { x.Key, Odd = x.Id % 2 }, y => new { y.Key, Odd = y.Id % 2 }, (x, y) => new { x.Id, Other = y })
        );
    }

    [Fact]
    public void Join_OnAKeyWhoseIntegerPartRepeats_ComparesTheRest() =>
        Linq.Same(
            Rows("dense"),
            Rows("dense")[..1500],
            (a, b) =>
                a.Join(b, x => new { x.Key, Odd = x.Id % 7 }, y => new { y.Key, Odd = y.Id % 7 }, (x, y) => new { x.Id, Other = y.Id })
        );

    [Fact]
    public void Keys_OfOtherIntegerTypes_GroupAndJoin()
    {
        Linq.Same(Rows("descending"), rows => rows.CountBy(row => unchecked((ulong)row.Key + 100)));
        Linq.Same(
            Rows("dense").Select(row => (Day: DateOnly.FromDayNumber((int)row.Key), Weekday: (DayOfWeek)(row.Id % 7))),
            Enumerable.Range(1, 3).Select(day => (DayOfWeek)day),
            (a, b) => a.Join(b, x => x.Weekday, y => y, (x, y) => x.Day).CountBy(day => day)
        );
    }

    [Fact]
    public void GroupBy_OnKeysThatRepeatOnlySideBySide_StillReducesBeforeTheShuffle()
    {
        var log = new JobLog();
        using DryadContext context = DryadContext.Local(new DryadOptions { Parallelism = 1, Progress = log });
        Assert.Equal(200_000, context.Range(0, 800_000, 2).CountBy(i => i / 4 * 1000).Count(pair => pair.Value == 4));
        Assert.InRange(log.Ended.Single().RecordsShuffled, 200_000, 200_100);
    }

    private static Item[] Rows(string spread) => [.. Enumerable.Range(0, 4000).Select(i => new Item(i, Spreads[spread](i)))];

    private readonly record struct Item(int Id, long Key);
}
