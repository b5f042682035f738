namespace DryadNet.Tests.Spellings;

/// <summary>A group that has to be collected holds only the members that are read, unless code could tell.</summary>
public sealed class NarrowGroupTests(OrderFiles files) : IClassFixture<OrderFiles>
{
    [Fact]
    public void Neighbours_InOneExpression() =>
        Assert.Contains(
            "columns [Id, Shop, Price]",
            files.Check(orders =>
                orders
                    .GroupBy(o => o.Shop)
                    .Select(g => g.OrderBy(o => o.Price).Zip(g.OrderBy(o => o.Price).Skip(1)).Max(pair => pair.Second.Id - pair.First.Id))
            )
        );

    [Fact]
    public void Neighbours_InANamedListOrArray() =>
        Assert.Contains(
            "columns [Id, Shop, Stage]",
            files.Check(orders =>
                from g in orders.GroupBy(o => o.Shop)
                let list = g.OrderBy(o => o.Stage).ToList()
                let array = list.ToArray()
                from i in Enumerable.Range(1, list.Count - 1)
                select new
                {
                    g.Key,
                    Step = list[i].Id - array[i - 1].Id,
                    array.Length,
                }
            )
        );

    [Fact]
    public void ElementsThatBecomeRows_AreFollowedThroughAJoin() =>
        Assert.DoesNotContain(
            "Note",
            files.Check(orders =>
                orders
                    .GroupJoin(orders, a => a.Id, b => b.Id / 9, (a, g) => g.Where(b => b.Shop < a.Shop).MaxBy(b => b.Shop))
                    .Join(orders, b => b == null ? 0 : b.Id, c => c.Id, (b, c) => b == null ? c.Price : b.Price)
            )
        );

    [Fact]
    public void ElementsThatAreSeenWhole_StayWhole()
    {
        Whole(lists => lists.Select(list => list[0].ToString()));
        Whole(lists => lists.Select(list => list.Select<Order, object>(o => o).First()));
        Whole(lists => lists.SelectMany(list => list.Skip(1)));
        Whole(lists => lists.SelectMany<List<Order>, object>(list => list));
        Whole(lists => lists.Select(list => list.Contains(OrderFiles.Rows[1])));
        Whole(lists => lists.Select(list => list[0] == OrderFiles.Rows[1]));
        Whole(lists => lists.Select(list => list[0]).Distinct().Select(o => o.Id));
        Whole(lists => lists.GroupBy(list => list.Count).Select(same => same.First()));
        Whole(lists => lists.Select(list => list[0]).Append(OrderFiles.Rows[0]));

        void Whole<T>(Func<IQueryable<List<Order>>, IQueryable<T>> use) =>
            Assert.Contains(
                "columns [Id, Shop, Note, Stage, Price]",
                files.Check(orders => use(orders.GroupBy(o => o.Shop).Select(g => g.ToList())))
            );
    }

    [Fact]
    public void MaterializedElements_StayWhole()
    {
        using DryadTable<List<Order>> lists = files.Orders.GroupBy(o => o.Shop).Select(g => g.ToList()).Materialize();
        Assert.Equal(OrderFiles.Rows.GroupBy(o => o.Shop).Select(g => g.Last()), lists.Select(list => list[list.Count - 1]));
    }
}
