namespace DryadNet.Tests.Regressions;

/// <summary>Queries as people write them for reports, which mix many parts of the planner.</summary>
public sealed class ReportQueryTests
{
    private static readonly Customer[] Customers =
    [
        .. Enumerable.Range(0, 12).Select(i => new Customer(i, $"name {i % 9}", i % 7 == 0 ? null : $"city {i % 4}")),
    ];

    private static readonly Order[] Orders =
    [
        .. Enumerable
            .Range(0, 45)
            .Select(i => new Order(
                i,
                i % 13 == 0 ? null : i * 7 % 11,
                new DateTime(2024, 1, 1).AddDays(i * 30 % 400),
                i % 17 * 1.25m,
                (DayOfWeek)(i % 7)
            )),
    ];

    [Fact]
    public void LeftJoinInQuerySyntax_ThenGrouped() =>
        Linq.Same(
            Customers,
            Orders,
            (customers, orders) =>
                from c in customers
                join o in orders on c.Id equals o.Customer into own
                from o in own.DefaultIfEmpty()
                group o by new { c.City, Year = o == null ? (int?)null : o.Date.Year } into g
                let total = g.Sum(o => o == null ? 0 : o.Amount)
                orderby total descending, g.Key.City, g.Key.Year
                select new
                {
                    g.Key,
                    total,
                    Days = g.Where(o => o != null).Select(o => o.Day).Distinct().Count(),
                }
        );

    [Fact]
    public void LatestOrderOfEachCustomer_BySubquery() =>
        Linq.Same(
            Customers,
            Orders,
            (customers, orders) =>
                from c in customers
                let own = orders.Where(o => o.Customer == c.Id)
                let latest = own.OrderByDescending(o => o.Date).FirstOrDefault()
                where own.Any() || c.City == null
                select new
                {
                    c.Name,
                    latest,
                    Share = own.Sum(o => o.Amount) / orders.Sum(o => o.Amount),
                    Ids = own.Select(o => o.Id).ToList(),
                }
        );

    [Fact]
    public void SubqueriesInKeys_OfSortsGroupsAndJoins() =>
        Linq.Same(
            Customers,
            Orders,
            (customers, orders) =>
                customers
                    .OrderBy(c => orders.Count(o => o.Customer == c.Id))
                    .ThenByDescending(c => orders.Where(o => o.Customer == c.Id).Max(o => (decimal?)o.Amount))
                    .GroupBy(
                        c => orders.Any(o => o.Customer == c.Id && o.Day == DayOfWeek.Monday),
                        c => orders.LongCount(o => o.Id % 10 == c.Id)
                    )
                    .Join(
                        orders,
                        g => g.Count() % orders.Count(),
                        o => o.Id,
                        (g, o) =>
                            new
                            {
                                g.Key,
                                Counts = g.ToArray(),
                                o.Amount,
                            }
                    )
        );

    [Fact]
    public void SubqueriesOnGroups_AndInsideTheirAggregates() =>
        Linq.Same(
            Customers,
            Orders,
            (customers, orders) =>
                from o in orders
                group o by o.Customer into g
                where g.Average(o => o.Amount) > orders.Average(o => o.Amount) && customers.Any(c => c.Id == g.Key && c.City != null)
                select new
                {
                    Name = customers.Where(c => c.Id == g.Key).Select(c => c.Name).Single(),
                    Large = g.Count(o => o.Amount > orders.Average(other => other.Amount)),
                    Known = g.Count(o => customers.Any(c => c.Id == o.Id)),
                    Top = g.OrderByDescending(o => o.Amount)
                        .Take(2)
                        .Select(o => new { o.Id, Rest = g.Sum(other => other.Amount) - o.Amount }),
                }
        );

    [Fact]
    public void NestedCorrelatedSubqueries() =>
        Linq.Same(
            Customers,
            Orders,
            (customers, orders) =>
                customers.Where(c =>
                    orders.Any(o => o.Customer == c.Id && !orders.Any(p => p.Date == o.Date && p.Customer != c.Id))
                    && customers.Where(d => d.City == c.City).All(d => orders.Select(o => o.Customer).Contains(d.Id) || d.Id > c.Id)
                )
        );

    [Fact]
    public void JoinInsideASubquery() =>
        Linq.Same(
            Customers,
            Orders,
            (customers, orders) =>
                from c in customers
                select (
                    from o in orders
                    join d in customers on o.Customer equals d.Id
                    where d.City == c.City && o.Day != DayOfWeek.Sunday
                    group o.Amount by o.Date.Month into month
                    orderby month.Key
                    select month.Sum()
                )
                    .Take(3)
                    .ToArray()
        );

    [Fact]
    public void ThreeSourcesWithConditions() =>
        Linq.Same(
            Customers,
            Orders,
            (customers, orders) =>
                from c in customers
                from o in orders
                from d in customers
                let late = o.Date.AddDays(30)
                where c.City != null && c.City.Length > 2 && o.Customer == c.Id && d.Name == c.Name && late.Year == 2025
                select new
                {
                    c.Id,
                    Other = d.Id,
                    late,
                }
        );

    [Fact]
    public void TwoOuterJoins_ThenConditionsOnTheMissingSide() =>
        Linq.Same(
            Customers,
            Orders,
            (customers, orders) =>
                customers
                    .LeftJoin(
                        orders.Select(o => new
                        {
                            o.Customer,
                            o.Id,
                            When = new { o.Day },
                        }),
                        c => c.Id,
                        o => o.Customer,
                        (c, o) => new { c, o }
                    )
                    .LeftJoin(
                        orders.GroupBy(o => o.Id % 20),
                        x => x.o == null ? -1 : x.o.Id,
                        g => g.Key,
                        (x, g) =>
                            new
                            {
                                x.c,
                                x.o,
                                g,
                            }
                    )
                    .Where(x => x.o == null || x.o.When.Day != DayOfWeek.Friday)
                    .Select(x => new
                    {
                        x.c.Id,
                        x.o,
                        Count = x.g == null ? 0 : x.g.Count(),
                    })
        );

    [Fact]
    public void GroupsJoinedWithThemselves() =>
        Linq.Same(
            Orders,
            orders =>
            {
                IQueryable<IGrouping<int, Order>> months = orders.GroupBy(o => (o.Date.Year * 12) + o.Date.Month);
                return from now in months
                       join before in months on now.Key equals before.Key + 1
                       orderby now.Key
                       select new
                       {
                           now.Key,
                           Growth = now.Sum(o => o.Amount) - before.Sum(o => o.Amount),
                           Best = before.MaxBy(o => o.Amount),
                       };
            }
        );

    [Fact]
    public void SubqueriesInClosingAndPositionalOperators() =>
        Linq.Same(
            Customers,
            Orders,
            (customers, orders) =>
                new object?[]
                {
                    customers.Sum(c => orders.Count(o => o.Customer == c.Id)),
                    customers.Last(c => orders.Any(o => o.Customer == c.Id)),
                    customers.TakeWhile((c, i) => orders.Any(o => o.Customer == i)).Count(),
                    customers.Aggregate(0L, (hash, c) => ((hash * 31) + orders.Count(o => o.Customer == c.Id)) % 1_000_003),
                    customers
                        .AggregateBy(c => c.Id % 2, 0, (sum, c) => (sum * 3 % 1001) + orders.Count(o => o.Id == c.Id + sum))
                        .Sum(pair => pair.Value),
                }
        );

    private sealed record Customer(int Id, string Name, string? City);

    private sealed record Order(int Id, int? Customer, DateTime Date, decimal Amount, DayOfWeek Day);
}
