namespace DryadNet.Tests.Spellings;

public sealed class KeyAndOuterJoinTests(OrderFiles files) : IClassFixture<OrderFiles>
{
    [Fact]
    public void NullTestAfterLeftJoin_MakesNoObjectAndNoString()
    {
        Assert.DoesNotMatch("compute (Note|Shop)", files.Check(Query));
        Assert.DoesNotContain("Spellings.Order", Query(files.Orders).Explain(ExplainFormat.Code).Split("ResultReader")[0]);

        static IQueryable<object> Query(IQueryable<Order> orders) =>
            orders.LeftJoin(
                orders,
                a => a.Id * 2,
                b => b.Id,
                (a, b) =>
                    new
                    {
                        a.Id,
                        Note = b == null ? null : b.Note,
                        Shop = null != b ? b.Shop : null,
                        Price = b == null ? (double?)null : b.Price,
                        Text = b == null || b.Note == null ? "none" : b.Note,
                        IsA = b != null && b.Note == "a",
                    }
            );
    }

    [Fact]
    public void MissingRow_StillThrowsWhereItIsNotTestedFor() =>
        files.Check(orders => orders.LeftJoin(orders, a => a.Id * 2, b => b.Id, (a, b) => b != null || a.Id > 300 ? b.Note : null));

    [Fact]
    public void BoxedKeys_AreGroupedJoinedAndSortedUnboxed()
    {
        Assert.Contains("by [Shop]", files.Check(orders => orders.GroupBy(o => (object)o.Shop).Select(g => new { g.Key, N = g.Count() })));
        Assert.Contains("by [Stage]", files.Check(orders => orders.CountBy(o => (object)o.Stage)));
        Assert.Contains(
            "on [Note]",
            files.Check(orders => orders.Join(orders.Where(o => o.Id < 9), a => (object)a.Note, b => b.Note, (a, b) => a.Id + b.Id))
        );
        Assert.Contains(
            "by [Shop descending, Price",
            files.Check(orders => orders.OrderByDescending(o => (object)o.Shop).ThenBy(o => (object)o.Price))
        );
    }

    [Fact]
    public void BoxedKeysOfDifferentTypes_AreNotEqual() =>
        Assert.Empty(files.Orders.Join(files.Orders, a => (object)a.Id, b => (long)b.Id, (a, b) => a.Id));
}
