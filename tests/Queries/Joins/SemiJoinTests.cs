namespace DryadNet.Tests.Joins;

/// <summary>Subqueries that ask whether an element exists become semi, anti and mark joins.</summary>
public sealed class SemiJoinTests(Shop shop) : IClassFixture<Shop>
{
    private static readonly DateOnly February = new(2020, 2, 1);

    [Fact]
    public void AnyAndNotAny_WithAnInequality_AreASemiAndAnAntiJoin() =>
        shop.Check(
            t =>
                t.Items.Where(a =>
                        a.Part < 30
                        && t.Items.Any(b => b.Order == a.Order && b.Supplier != a.Supplier)
                        && !t.Items.Any(c => c.Order == a.Order && c.Supplier != a.Supplier && c.Quantity > 25)
                    )
                    .CountBy(a => a.Supplier),
            """
            Stage 0 (one vertex)
              list Item
            Stage 1
              read Item, columns [Order, Part, Supplier], where Part < 30 (about 12,000 rows)
              mark positions
              filter (about 360 rows)
              keep [Order, Supplier, position]
            Stage 2
              read stage 1
              shuffle [Order, Supplier, position] by hash of [Order]
            Stage 3 (one vertex)
              list Item
            Stage 4
              read Item, columns [Order, Supplier] (about 12,000 rows)
              read stage 1
              gather all partitions
              filter [Order] by the gathered keys [Order] (about 1,400 rows)
              shuffle [Order, Supplier] by hash of [Order]
            Stage 5
              read stage 2
              read stage 4
              hash semi join on [Order] and a condition on [Supplier, Supplier], left side built (about 270 rows)
              keep [Order, Supplier, position]
            Stage 6 (one vertex)
              list Item
            Stage 7
              read Item, columns [Order, Supplier, Quantity], where Quantity > 25 (about 12,000 rows)
              read stage 5
              gather all partitions
              filter [Order] by the gathered keys [Order] (about 1,000 rows)
              filter (about 500 rows)
              shuffle [Order, Supplier] by hash of [Order]
            Stage 8
              read stage 5
              read stage 7
              hash anti join on [Order] and a condition on [Supplier, Supplier] (about 82 rows)
              partial aggregate [count] by [Supplier], hashed
              shuffle [Supplier, position, count] by hash of [Supplier]
            Stage 9
              read stage 8
              final aggregate [count] by [Supplier], hashed (about 3 rows)
              compute value
              keep [position, Supplier, value]
            Stage 10
              read stage 9
              sample the keys
            Stage 11 (one vertex)
              choose range boundaries from stage 10
            Stage 12
              read stage 9
              shuffle [position, Supplier, value] by range of [position]
            Stage 13
              read stage 12
              sort by [position]
              return to the client
            """
        );

    [Fact]
    public void Any_AsAValue_IsAMarkJoin() =>
        shop.Check(
            t => t.Customers.CountBy(c => t.Orders.Any(o => o.Customer == c.CustomerId && o.OrderId - c.CustomerId < 0)),
            """
            Stage 0 (one vertex)
              list Customer
            Stage 1
              read Customer, columns [CustomerId] (about 600 rows)
              mark positions
              shuffle [CustomerId, position] by hash of [CustomerId]
            Stage 2 (one vertex)
              list Order
            Stage 3
              read Order, columns [OrderId, Customer] (about 3,000 rows)
              shuffle [Customer, OrderId] by hash of [Customer]
            Stage 4
              read stage 1
              read stage 3
              hash mark join on [CustomerId] and a condition on [OrderId, CustomerId], left side built (about 600 rows)
              partial aggregate [count] by [found], hashed
              shuffle [found, position, count] by hash of [found]
            Stage 5
              read stage 4
              final aggregate [count] by [found], hashed (about 2 rows)
              compute value
              keep [position, found, value]
            Stage 6
              read stage 5
              sample the keys
            Stage 7 (one vertex)
              choose range boundaries from stage 6
            Stage 8
              read stage 5
              shuffle [position, found, value] by range of [position]
            Stage 9
              read stage 8
              sort by [position]
              return to the client
            """
        );

    [Fact]
    public void SubqueryInsideASubquery_IsAJoinOfItsOwn() =>
        shop.Check(
            t =>
                t.Orders.Where(o => t.Items.Any(i => i.Order == o.OrderId && t.Parts.Any(p => p.PartId == i.Part && p.Size == 7)))
                    .CountBy(o => o.Day.Year),
            """
            Stage 0 (one vertex)
              list Order
            Stage 1 (one vertex)
              list Item
            Stage 2 (one vertex)
              list Part
            Stage 3
              read Part, columns [PartId, Size], where Size == 7 (about 1,000 rows)
              filter (about 20 rows)
              partial aggregate [] by [PartId], hashed
              shuffle [PartId] by hash of [PartId]
            Stage 4
              read stage 3
              final aggregate [] by [PartId], hashed (about 20 rows)
              keep [PartId]
            Stage 5
              read Item, columns [Order, Part] (about 12,000 rows)
              read stage 4
              gather all partitions
              filter [Part] by the gathered keys [PartId] (about 240 rows)
              read stage 4
              gather all partitions
              broadcast semi join on [Part] (about 240 rows)
              partial aggregate [] by [Order], hashed
              shuffle [Order] by hash of [Order]
            Stage 6
              read stage 5
              final aggregate [] by [Order], hashed (about 230 rows)
              keep [Order]
            Stage 7
              read Order, columns [OrderId, Day] (about 3,000 rows)
              mark positions
              read stage 6
              gather all partitions
              broadcast semi join on [OrderId] (about 230 rows)
              compute Year
              partial aggregate [count] by [Year], hashed
              shuffle [Year, position, count] by hash of [Year]
            Stage 8
              read stage 7
              final aggregate [count] by [Year], hashed (about 10 rows)
              compute value
              keep [position, Year, value]
            Stage 9
              read stage 8
              sample the keys
            Stage 10 (one vertex)
              choose range boundaries from stage 9
            Stage 11
              read stage 8
              shuffle [position, Year, value] by range of [position]
            Stage 12
              read stage 11
              sort by [position]
              return to the client
            """
        );

    [Fact]
    public void ConditionOnTheElementAlone_AfterTheEquality_IsTestedBeforeTheGrouping() =>
        shop.Check(
            t => t.Customers.CountBy(c => t.Orders.Count(o => o.Customer == c.CustomerId && o.Day < February)),
            """
            Stage 0 (one vertex)
              list Customer
            Stage 1 (one vertex)
              list Order
            Stage 2
              read Order, columns [Customer, Day], where Day < 2020-02-01 (about 3,000 rows)
              filter (about 93 rows)
              partial aggregate [count] by [Customer], hashed
              shuffle [Customer, count] by hash of [Customer]
            Stage 3
              read stage 2
              final aggregate [count] by [Customer], hashed (about 86 rows)
              keep [Customer, count]
            Stage 4
              read Customer, columns [CustomerId] (about 600 rows)
              mark positions
              read stage 3
              gather all partitions
              broadcast outer join on [CustomerId] (about 600 rows)
              compute key
              partial aggregate [count] by [key], hashed
              shuffle [key, position, count] by hash of [key]
            Stage 5
              read stage 4
              final aggregate [count] by [key], hashed (about 86 rows)
              compute value
              keep [position, key, value]
            Stage 6
              read stage 5
              sample the keys
            Stage 7 (one vertex)
              choose range boundaries from stage 6
            Stage 8
              read stage 5
              shuffle [position, key, value] by range of [position]
            Stage 9
              read stage 8
              sort by [position]
              return to the client
            """
        );

    [Fact]
    public void OtherSpellings_GetTheSameJoins()
    {
        (string Kind, Func<Tables, IQueryable<Order>> Query)[] spellings =
        [
            ("semi", t => t.Orders.Where(o => t.Items.Where(i => i.Order == o.OrderId).Any(i => i.Part > o.Customer))),
            ("semi", t => t.Orders.Where(o => t.Items.Where(i => i.Order == o.OrderId && i.Part > o.Customer).Any())),
            ("semi", t => t.Orders.Where(o => t.Items.Count(i => i.Order == o.OrderId && i.Part > o.Customer) > 0)),
            ("semi", t => t.Orders.Where(o => t.Items.Where(i => i.Part > o.Customer).Select(i => i.Order).Contains(o.OrderId))),
            ("anti", t => t.Orders.Where(o => t.Items.Where(i => i.Order == o.OrderId).All(i => i.Part > o.Customer))),
            ("anti", t => t.Orders.Where(o => t.Items.All(i => i.Order != o.OrderId || i.Part > o.Customer))),
        ];
        foreach ((string kind, Func<Tables, IQueryable<Order>> query) in spellings)
        {
            shop.Answers(t => query(t).Where(o => o.Customer > 480));
            Assert.Contains($"{kind} join on [OrderId] and a condition on [extreme, Customer]", shop.Plan(query), StringComparison.Ordinal);
        }
    }

    /// <summary>A third of the rows have one key, so that the join also runs a tableful at a time.</summary>
    [Theory]
    [InlineData(900, 4000)]
    [InlineData(2500, 1500)]
    public void EveryKind_WithEitherSideBuilt_SpillsAHeavyKey(int leftRows, int rightRows)
    {
        static (int Key, int Value, string Text)[] Rows(int count, int step) =>
            [.. Enumerable.Range(0, count).Select(i => (i % 3 == 0 ? 0 : i * step % 2003, i * 7 % 1009, $"a text that is not inline {i}"))];

        var (left, right) = (Rows(leftRows, 3), Rows(rightRows, 5));
        Func<IQueryable<(int Key, int Value, string Text)>, IQueryable<(int Key, int Value, string Text)>, IQueryable>[] queries =
        [
            (a, b) => a.Where(x => b.Any(y => y.Key == x.Key && y.Value - x.Value > 500)),
            (a, b) => a.Where(x => !b.Any(y => y.Key == x.Key && y.Value - x.Value > 500)),
            (a, b) => a.Select(x => x.Text + b.Any(y => y.Key == x.Key && y.Value - x.Value > 500)),
            (a, b) => a.LeftJoin(b, x => x.Key == 0 ? -1 : x.Key, y => y.Key, (x, y) => x.Text + y.Text),
        ];
        using DryadContext context = DryadContext.Local(Contexts.Tight);
        foreach (var query in queries)
        {
            Linq.Same(left, right, query);
            string plan = ((DryadNet.Operators.IDryadProvider)context.Provider).Explain(
                query(context.From(left), context.From(right)).Expression,
                ExplainFormat.Text
            );
            Assert.Equal(leftRows < rightRows, plan.Contains("left side built", StringComparison.Ordinal));
        }
    }

    [Fact]
    public void SortedSides_AreMerged_WithTheResidualCondition()
    {
        static IQueryable<bool> Query(IQueryable<int> numbers)
        {
            var sorted = numbers.Select(n => new { Key = n % 50, n }).OrderBy(x => x.Key);
            return sorted.Select(x => sorted.Any(y => y.Key == x.Key && y.n - x.n > 300));
        }

        Linq.Same(Enumerable.Range(0, 700), Query);
        using DryadContext context = DryadContext.Local(Contexts.Tight);
        Assert.Contains("merge mark join", Query(context.From(Enumerable.Range(0, 700).ToArray())).Explain(), StringComparison.Ordinal);
    }

    [Fact]
    public void ResidualThatThrows_FailsJustWhereLinqDoes()
    {
        int[] divisors = [1, 2, 0, 3];
        Linq.Same([6, 8], divisors, (a, b) => a.Where(x => b.Any(y => y % 2 == x % 2 && x / y > 1)));
        Linq.Same([0, 2, 6], divisors, (a, b) => a.Where(x => x > 2 && b.Any(y => y % 2 == x % 2 && x / y > 1)));
        Linq.BothThrow<DivideByZeroException>(from =>
        {
            IQueryable<int> b = from(divisors);
            return from([6, 2]).Where(x => b.Any(y => y % 2 == x % 2 && x / y > 1));
        });
    }
}
