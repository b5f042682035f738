using DryadNet.Vertex;

namespace DryadNet.Tests.Spellings;

/// <summary>The first few elements of each group are kept while the rows are grouped, with LINQ's ties.</summary>
public sealed class GroupRankingTests(OrderFiles files) : IClassFixture<OrderFiles>
{
    [Theory]
    [InlineData(1)]
    [InlineData(3)]
    [InlineData(1000)]
    public void TopOfEachGroup_ReadsOnlyWhatIsUsed(int count)
    {
        string plan = Bounded(orders =>
            orders.GroupBy(o => o.Shop).SelectMany(g => g.OrderByDescending(o => o.Price).Take(count)).Select(o => new { o.Shop, o.Id })
        );
        Assert.Contains("columns [Id, Shop, Price]", plan);
        Assert.Contains("partial aggregate [top] by [Shop]", plan);
    }

    [Fact]
    public void FirstAndLast_InEverySpelling() =>
        Bounded(orders =>
            orders
                .GroupBy(o => o.Shop)
                .Select(g => new
                {
                    Least = g.OrderBy(o => o.Price).First(),
                    Latest = g.OrderBy(o => o.Note).ThenByDescending(o => o.Stage).Last().Id,
                    Note = g.OrderByDescending(o => o.Note, StringComparer.OrdinalIgnoreCase).Select(o => o.Note).First(),
                    Most = g.MaxBy(o => o.Price).Id,
                    Named = g.MinBy(o => o.Note).Id,
                    First = g.First().Note,
                    Last = g.Last(o => o.Stage == Stage.Paid),
                    Rare = g.OrderBy(o => o.Stage).FirstOrDefault(o => o.Id > 397),
                    Second = g.OrderBy(o => o.Stage).Skip(1).First().Id,
                    Far = g.Select(o => o.Id).OrderDescending().ElementAtOrDefault(60),
                })
        );

    [Fact]
    public void TopAsASequence_BesideOtherAggregates() =>
        Bounded(orders =>
            orders
                .GroupBy(o => o.Note)
                .Select(g => new
                {
                    N = g.Count(),
                    Sum = g.OrderBy(o => o.Shop).Take(4).Sum(o => o.Id),
                    Page = g.Where(o => o.Id > 380).OrderBy(o => o.Price).Skip(1).Take(2).ToList(),
                    Ranked = g.OrderBy(o => o.Stage).Skip(2).Take(2).Select((o, i) => $"{i} of {g.Count()}: {o.Id} {o.Note}").ToList(),
                })
        );

    [Fact]
    public void LatestOfEachKey_ReadsOnlyWhatIsUsed()
    {
        string plan = Bounded(orders => orders.GroupBy(o => o.Id / 2).Select(g => g.MaxBy(o => o.Stage)).Select(o => o.Id));
        Assert.Contains("columns [Id, Stage]", plan);
        Assert.Contains("partial aggregate [best]", plan);
    }

    [Fact]
    public void EmptyGroupsOfAJoin_GiveTheDefaultOrThrow()
    {
        Bounded(orders =>
            orders.GroupJoin(
                orders,
                a => a.Id,
                b => b.Shop,
                (a, g) => new { Best = g.MaxBy(b => b.Price), Ids = g.OrderBy(b => b.Price).Select(b => b.Id).Take(2).ToArray() }
            )
        );
        Bounded(orders => orders.Select(a => orders.Where(b => b.Shop == a.Id).OrderByDescending(b => b.Price).First().Id));
    }

    [Fact]
    public void KeyThatThrows_FailsOnlyWhereLinqEvaluatesIt()
    {
        foreach (int least in (int[])[0, 1])
        {
            Bounded(orders => orders.GroupBy(o => o.Id % 5).Select(g => g.Key >= least ? g.OrderBy(o => 1000 / o.Id).First().Id : -1));
        }

        files.Check(orders => orders.GroupBy(o => o.Id / 100).Select(g => g.OrderBy(o => o.Id).ThenBy(o => 1 / (o.Id - 7)).First().Id));
        files.Check(orders => orders.GroupBy(o => o.Id / 100).Select(g => g.OrderBy(o => o.Id).First(o => 1 / (o.Id - 7) == 0).Id));
        Bounded(orders => orders.GroupBy(o => o.Id / 100).SelectMany(g => g.OrderBy(o => o.Id).Select(o => 100 / (o.Id - 7)).Take(7)));
    }

    [Fact]
    public void ManyGroupsOfObjects_UnderLittleMemory() =>
        Linq.Same(
            Enumerable.Range(0, 6000).Select(i => OrderFiles.Rows[i % 400] with { Id = i * 7919 % 1500 }),
            orders => orders.GroupBy(o => o.Id).SelectMany(g => g.OrderBy(o => o.Stage).Take(3).Select((o, i) => new { o, i }))
        );

    [Fact]
    public void SortBeforeGrouping_BecomesPositions()
    {
        Unsorted(orders => orders.OrderByDescending(o => o.Price).DistinctBy(o => o.Shop).Select(o => o.Id));
        Unsorted(orders => orders.OrderBy(o => o.Shop).ThenByDescending(o => o.Stage).GroupBy(o => o.Id % 7).Select(g => g.First()));
        Unsorted(orders => orders.OrderBy(o => -o.Price).GroupBy(o => o.Note, o => o.Id).Select(g => g.Last()));
        Unsorted(orders =>
            orders.OrderByDescending(o => (DateTime?)DateTime.UnixEpoch.AddDays(o.Id % 9)).GroupBy(o => o.Shop).SelectMany(g => g.Take(3))
        );

        // These need each group's rows in order, or stream the groups.
        files.Check(orders => orders.OrderByDescending(o => o.Shop).DistinctBy(o => o.Stage).Take(2));
        files.Check(orders => orders.OrderByDescending(o => o.Price).GroupBy(o => o.Shop).Select(g => g.ToList()));
        Assert.DoesNotContain("rank", files.Check(orders => orders.OrderBy(o => o.Shop).ThenBy(o => o.Price).DistinctBy(o => o.Shop)));

        void Unsorted<T>(Func<IQueryable<Order>, IQueryable<T>> query) => Assert.DoesNotMatch("sort by .*: Order", Bounded(query));
    }

    [Fact]
    public void RowsOfAJoin_BreakTiesByPosition_WithoutASort()
    {
        string plan = Bounded(orders =>
            orders
                .Join(
                    orders,
                    a => a.Id % 50,
                    b => b.Id / 3,
                    (a, b) =>
                        new
                        {
                            a.Stage,
                            b.Price,
                            A = a.Id,
                            B = b.Id,
                        }
                )
                .GroupBy(pair => pair.Stage)
                .Select(g => new
                {
                    Top = g.OrderByDescending(pair => pair.Price).Take(5).ToList(),
                    Latest = g.OrderBy(pair => pair.Price).Last(),
                    Most = g.MaxBy(pair => pair.Price),
                    First = g.First(pair => pair.B > 9),
                    Last = g.Last(),
                })
        );
        Assert.Single(plan.Split('\n'), line => line.Contains("sort by"));
    }

    [Fact]
    public void TopState_IsAStableSortCutShort_HoweverItIsMerged()
    {
        CheckTopState<ArrayRoom<(int, int)>>(mostKept: 11);
        CheckTopState<InlineRoom<(int, int)>>(mostKept: InlineRoom<int>.Places + 1);
    }

    private static void CheckTopState<TRoom>(int mostKept)
        where TRoom : struct, IRoom<(int, int)>
    {
        var random = new Random(1);
        var order = new KeyOrder<int>(null, -1);
        for (int trial = 0; trial < 500; trial++)
        {
            int limit = random.Next(1, mostKept + 1);
            int[] keys = [.. Enumerable.Range(0, random.Next(40)).Select(_ => random.Next(8))];
            TopState<int, int, KeyOrder<int>, TRoom> all = default;
            foreach ((int Index, int Item)[] chunk in keys.Index().Chunk(random.Next(1, 20)))
            {
                TopState<int, int, KeyOrder<int>, TRoom> part = default;
                foreach ((int index, int key) in chunk)
                {
                    part.Add(key, index, order, limit);
                }

                all.Merge(Codec<TopState<int, int, KeyOrder<int>, TRoom>>.Clone(part), order, limit);
            }

            Assert.Equal(
                keys.Index().OrderByDescending(each => each.Item).Take(limit).Select(each => each.Index),
                all.Select(index => index)
            );
        }
    }

    private string Bounded<T>(Func<IQueryable<Order>, IQueryable<T>> query)
    {
        string plan = files.Check(query);
        Assert.DoesNotContain("whole groups", plan);
        return plan;
    }
}
