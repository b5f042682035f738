using System.Linq.Expressions;

namespace DryadNet.Tests.Joins;

/// <summary>Joins get their order and their build sides from estimates, however they are written.</summary>
public sealed class JoinOrderTests(Shop shop) : IClassFixture<Shop>
{
    [Fact]
    public void SelectiveTable_WrittenLast_IsJoinedFirst() =>
        shop.Check(
            t =>
                (
                    from i in t.Items
                    join o in t.Orders on i.Order equals o.OrderId
                    join c in t.Customers on o.Customer equals c.CustomerId
                    join n in t.Nations on c.Nation equals n.NationId
                    where n.Name == "nation 7"
                    select i.Supplier
                ).CountBy(supplier => supplier),
            """
            Stage 0 (one vertex)
              list Item
            Stage 1 (one vertex)
              list Order
            Stage 2 (one vertex)
              list Customer
            Stage 3 (one vertex)
              list Nation
            Stage 4
              read Nation, columns [NationId, Name], where Name == nation 7 (about 20 rows)
              mark positions
              filter (about 1 row)
              keep [NationId, position]
            Stage 5
              read Customer, columns [CustomerId, Nation] (about 600 rows)
              mark positions
              read stage 4
              gather all partitions
              broadcast join on [Nation] (about 30 rows)
              keep [CustomerId, position, position]
            Stage 6
              read Order, columns [OrderId, Customer] (about 3,000 rows)
              mark positions
              read stage 5
              gather all partitions
              broadcast join on [Customer] (about 150 rows)
              keep [OrderId, position, position, position]
            Stage 7
              read Item, columns [Order, Supplier] (about 12,000 rows)
              read stage 6
              gather all partitions
              filter [Order] by the gathered keys [OrderId] (about 600 rows)
              mark positions
              read stage 6
              gather all partitions
              broadcast join on [Order] (about 600 rows)
              partial aggregate [count] by [Supplier], hashed
              shuffle [Supplier, position, position, position, position, count] by hash of [Supplier]
            Stage 8
              read stage 7
              final aggregate [count] by [Supplier], hashed (about 3 rows)
              compute value
              keep [position, position, position, position, Supplier, value]
            Stage 9
              read stage 8
              sample the keys
            Stage 10 (one vertex)
              choose range boundaries from stage 9
            Stage 11
              read stage 8
              shuffle [position, position, position, position, Supplier, value] by range of [position, position, position, position]
            Stage 12
              read stage 11
              sort by [position, position, position, position]
              return to the client
            """
        );

    [Fact]
    public void SemiJoin_OnTheKeyOfOneTable_ComesBeforeThatTablesJoin() =>
        shop.Check(
            t =>
                (
                    from i in t.Items
                    join o in t.Orders on i.Order equals o.OrderId
                    where t.Customers.Any(c => c.CustomerId == o.Customer && c.Nation == 3)
                    select i.Supplier
                ).CountBy(supplier => supplier),
            """
            Stage 0 (one vertex)
              list Item
            Stage 1 (one vertex)
              list Order
            Stage 2 (one vertex)
              list Customer
            Stage 3
              read Customer, columns [CustomerId, Nation], where Nation == 3 (about 600 rows)
              filter (about 30 rows)
              partial aggregate [] by [CustomerId], hashed
              shuffle [CustomerId] by hash of [CustomerId]
            Stage 4
              read stage 3
              final aggregate [] by [CustomerId], hashed (about 30 rows)
              keep [CustomerId]
            Stage 5
              read Order, columns [OrderId, Customer] (about 3,000 rows)
              mark positions
              read stage 4
              gather all partitions
              broadcast semi join on [Customer] (about 150 rows)
              keep [OrderId, position]
            Stage 6
              read Item, columns [Order, Supplier] (about 12,000 rows)
              read stage 5
              gather all partitions
              filter [Order] by the gathered keys [OrderId] (about 600 rows)
              mark positions
              read stage 5
              gather all partitions
              broadcast join on [Order] (about 600 rows)
              partial aggregate [count] by [Supplier], hashed
              shuffle [Supplier, position, position, count] by hash of [Supplier]
            Stage 7
              read stage 6
              final aggregate [count] by [Supplier], hashed (about 3 rows)
              compute value
              keep [position, position, Supplier, value]
            Stage 8
              read stage 7
              sample the keys
            Stage 9 (one vertex)
              choose range boundaries from stage 8
            Stage 10
              read stage 7
              shuffle [position, position, Supplier, value] by range of [position, position]
            Stage 11
              read stage 10
              sort by [position, position]
              return to the client
            """
        );

    [Fact]
    public void DateThatIsComputedFromCapturedValues_IsTestedOnlyBelowTheJoin()
    {
        var start = new DateOnly(2020, 2, 1);
        shop.Check(
            t =>
                t.Orders.AsUnordered()
                    .Join(t.Nations, o => o.Coupon, n => n.NationId, (o, n) => new { o.Day, n.Name })
                    .Where(row => row.Day < start.AddMonths(1))
                    .Select(row => row.Name)
                    .Order(),
            """
            Stage 0 (one vertex)
              list Order
            Stage 1 (one vertex)
              list Nation
            Stage 2
              read Nation, columns [NationId, Name] (about 20 rows)
              compute key
              filter (about 20 rows)
              keep [key, Name]
            Stage 3
              read Order, columns [Day, Coupon], where Day < 2020-03-01 (about 3,000 rows)
              filter (about 180 rows)
              read stage 2
              gather all partitions
              broadcast join on [Coupon] (about 140 rows)
              compute key
              keep [key, Name]
            Stage 4
              read stage 3
              sample the keys
            Stage 5 (one vertex)
              choose range boundaries from stage 4
            Stage 6
              read stage 3
              shuffle [key, Name] by range of [key]
            Stage 7
              read stage 6
              sort by [key]
              return to the client
            """
        );
    }

    [Fact]
    public void DateThatCannotBeComputed_ThrowsOnlyIfARowReachesIt()
    {
        DateOnly last = DateOnly.MaxValue;
        Linq.Same([1, 2], rows => rows.Where(n => n > 2 && DateOnly.FromDayNumber(n) < last.AddDays(1)));
        Linq.BothThrow<ArgumentOutOfRangeException>(from => from([1, 3]).Where(n => n > 2 && DateOnly.FromDayNumber(n) < last.AddDays(1)));
    }

    [Fact]
    public void BandBesideAKey_GetsAnIndexOnlyIfAKeyHasManyRows()
    {
        static IQueryable<long> ByOrder(Tables t) =>
            from i in t.Items
            join o in t.Orders on i.Order equals o.OrderId
            where Math.Abs(i.Part - o.Customer) < 3
            select o.OrderId;

        static IQueryable<int> ByNation(Tables t) =>
            from p in t.Parts
            join c in t.Customers on p.Size equals c.Nation
            where Math.Abs(p.PartId - c.CustomerId) < 30
            select c.CustomerId;

        shop.Answers(ByOrder);
        shop.Answers(ByNation);
        Assert.DoesNotContain("unnest", shop.Plan(ByOrder), StringComparison.Ordinal);
        Assert.Contains("unnest", shop.Plan(ByNation), StringComparison.Ordinal);

        using DryadContext context = DryadContext.Local();
        Tables stored = shop.Open(context);
        using DryadTable<Order> orders = stored.Orders.HashPartition(o => o.OrderId).Materialize();
        Assert.DoesNotContain("unnest", ByOrder(stored with { Orders = orders }).Explain(), StringComparison.Ordinal);
    }

    [Fact]
    public void TablesWrittenWithoutAnEqualityBetweenThem_MakeNoCrossProduct()
    {
        static IQueryable<long> Query(Tables t) =>
            from n in t.Nations
            from p in t.Parts.Where(p => p.PartId < 40)
            from c in t.Customers
            where c.Nation == n.NationId && p.Size == c.CustomerId && n.NationId + p.Size > 20
            select (long)n.NationId * p.PartId;

        shop.Answers(Query);
        Assert.DoesNotContain("join on []", shop.Plan(Query), StringComparison.Ordinal);
    }

    [Fact]
    public void KeysThatAreComputedOrMadeOfTwoTables_KeepTheirMeaning() =>
        shop.Answers(t =>
            from o in t.Orders
            join c in t.Customers on o.Customer equals c.CustomerId
            let sum = c.Nation + o.Customer
            join p in t.Parts on sum equals p.PartId
            join n in t.Nations on c.Nation / 2 equals n.NationId
            join m in t.Nations on new { A = p.Size, B = n.NationId } equals new { A = m.NationId, B = m.NationId }
            select new
            {
                o.OrderId,
                sum,
                m.Name,
            }
        );

    [Fact]
    public void KeyThatThrowsOnlyForRowsThatAnEarlierJoinDrops_IsNotMovedAboveIt() =>
        shop.Answers(t =>
            from o in t.Orders
            join c in t.Customers.Where(c => c.CustomerId > 0) on o.Customer equals c.CustomerId
            join n in t.Nations.Where(n => n.NationId == 2) on 1000 / o.Customer equals n.NationId
            select o.OrderId
        );

    [Theory]
    [InlineData(11)]
    [InlineData(24)]
    public void ChainOfTables_WithEveryEqualityInOneWhere_HasALinearPlan(int joins)
    {
        Link[] links = [.. Enumerable.Range(0, 10).Select(i => new Link(i, (i + 1) % 10))];
        using DryadContext context = Contexts.Create();
        IQueryable<int> query = Chain(() => context.From(links.ToArray()), joins);
        Assert.Equal(Enumerable.Range(0, 10).Select(i => (i + joins) % 10), query);

        using DryadContext local = DryadContext.Local();
        string plan = Chain(() => local.From(links.ToArray()), joins).Explain();
        Assert.Equal(joins, plan.Split("join on [").Length - 1);
        Assert.DoesNotContain("join on []", plan, StringComparison.Ordinal);
        Assert.InRange(plan.Split("Stage ").Length - 1, 1, (2 * joins) + 5);
    }

    /// <summary>from a in table from b in table … where … &amp;&amp; a.Next == b.Id select z.Id, with the equalities in reverse.</summary>
    private static IQueryable<int> Chain(Func<IQueryable<Link>> table, int joins)
    {
        IQueryable rows = table();
        for (int i = 0; i < joins; i++)
        {
            Type pair = typeof(Tuple<,>).MakeGenericType(rows.ElementType, typeof(Link));
            ParameterExpression before = Expression.Parameter(rows.ElementType),
                next = Expression.Parameter(typeof(Link));
            rows = rows.Provider.CreateQuery(
                Expression.Call(
                    typeof(Queryable),
                    nameof(Queryable.SelectMany),
                    [rows.ElementType, typeof(Link), pair],
                    rows.Expression,
                    Expression.Lambda(Expression.Constant(table(), typeof(IEnumerable<Link>)), before),
                    Expression.Lambda(Expression.New(pair.GetConstructors()[0], before, next), before, next)
                )
            );
        }

        ParameterExpression row = Expression.Parameter(rows.ElementType);
        List<Expression> links = [];
        for (Expression rest = row; links.Count <= joins; rest = links.Count <= joins ? Expression.Property(rest, "Item1") : rest)
        {
            links.Add(links.Count < joins ? Expression.Property(rest, "Item2") : rest);
        }

        Expression condition = links
            .Zip(
                links.Skip(1),
                (later, earlier) => Expression.Equal(Expression.Property(earlier, "Next"), Expression.Property(later, "Id"))
            )
            .Aggregate(Expression.AndAlso);
        Expression kept = Expression.Call(typeof(Queryable), "Where", [row.Type], rows.Expression, Expression.Lambda(condition, row));
        LambdaExpression last = Expression.Lambda(Expression.Property(links[0], "Id"), row);
        return rows.Provider.CreateQuery<int>(Expression.Call(typeof(Queryable), "Select", [row.Type, typeof(int)], kept, last));
    }

    private sealed record Link(int Id, int Next);
}
