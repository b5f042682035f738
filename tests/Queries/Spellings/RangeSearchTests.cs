using DryadNet.Vertex;

namespace DryadNet.Tests.Spellings;

/// <summary>Range, band and as-of joins search a sorted index, and give what trying every pair gives.</summary>
public sealed class RangeSearchTests(OrderFiles files) : IClassFixture<OrderFiles>
{
    [Fact]
    public void IntervalJoin_CarriesTextsAndKeepsLinqsOrder()
    {
        string plan = files.Check(orders =>
            from a in orders
            from b in orders
            where b.Id <= a.Id
            where a.Id < b.Id + b.Shop
            select new
            {
                a.Id,
                b.Note,
                Other = b.Id,
            }
        );
        Assert.Contains("unnest", plan);
        Assert.DoesNotContain("join on []", plan);
    }

    [Fact]
    public void BandJoin_WithAKeyAndNaN() =>
        Assert.Contains(
            "unnest",
            files.Check(orders =>
                from a in orders
                join b in orders on a.Stage equals b.Stage
                where Math.Abs(a.Price - b.Price) < 1
                select (a.Id * 1000) + b.Id
            )
        );

    [Fact]
    public void KeyAndOneInequality_StaysAHashJoin() =>
        Assert.DoesNotContain(
            "unnest",
            files.Orders.Join(files.Orders, a => a.Shop, b => b.Shop, (a, b) => new { a, b }).Where(p => p.a.Id < p.b.Id).Explain()
        );

    [Fact]
    public void ArithmeticThatWrapsAround_GivesLinqsAnswer()
    {
        int[] numbers = [int.MinValue, int.MaxValue, int.MaxValue - 1, .. Enumerable.Range(-20, 40)];
        Linq.Same(numbers, numbers, (left, right) => from a in left from b in right where a - b <= 2 && a - b >= -1 select new { a, b });
    }

    [Fact]
    public void AsOfJoin_InEverySpelling()
    {
        Assert.Equal(5, Searches(Query, "Nearest"));
        static IQueryable<object> Query(IQueryable<Order> orders) =>
            orders.GroupJoin(
                orders,
                a => a.Stage,
                b => b.Stage,
                (a, g) =>
                    new
                    {
                        a.Id,
                        Latest = g.Where(b => b.Shop <= a.Shop).MaxBy(b => b.Shop),
                        Tied = g.Where(b => b.Price < a.Price && b.Note == a.Note).OrderBy(b => b.Price).Select(b => b.Id).LastOrDefault(),
                        Next = g.OrderBy(b => b.Id).FirstOrDefault(b => b.Id > a.Id),
                        Three = g.Where(b => b.Shop > a.Shop)
                            .OrderBy(b => b.Shop)
                            .ThenByDescending(b => b.Price)
                            .Take(3)
                            .Select(b => b.Id)
                            .ToList(),
                        Key = g.Where(b => b.Shop < a.Shop).Max(b => b.Shop),
                        Before = g.Where(b => b.Id < a.Id).LastOrDefault(),
                    }
            );
    }

    [Fact]
    public void GreatestKeyBelowABound_IsSearched_AlsoIfItIsMadeNullableOrSelectedFirst() =>
        Assert.Equal(
            3,
            Searches(
                orders =>
                    orders.Select(a => new
                    {
                        Before = orders.Where(b => b.Stage == a.Stage && b.Id < a.Id).Max(b => (int?)b.Id),
                        After = orders.Where(b => b.Stage == a.Stage && b.Price > a.Price).Select(b => (double?)b.Price).Min(),
                        OrElse = orders.Where(b => b.Stage == a.Stage && b.Id < a.Id).Select(b => b.Id).DefaultIfEmpty(-1).Max(),
                    }),
                "Nearest"
            )
        );

    [Fact]
    public void AnyBeyondOneBound_TestsOnlyTheFurthestElementOfEachKey()
    {
        Func<IQueryable<Order>, IQueryable<bool>>[] queries =
        [
            q => q.Select(a => q.Any(b => b.Stage == a.Stage && b.Id > a.Id)),
            q => q.Select(a => q.Any(b => b.Note == a.Note && a.Shop > b.Shop)),
            q => q.Select(a => q.Any(b => b.Shop == a.Shop && b.Price < a.Price)),
            q => q.Select(a => q.Any(b => b.Shop == a.Shop && a.Price + 1 <= b.Price)),
            q => q.Select(a => q.Where(b => b.Shop == a.Shop).All(b => b.Id <= a.Id)),
            // The bound throws, but only for rows with a candidate.
            q => q.Select(a => q.Any(b => b.Id % 2 == 1 && b.Id == a.Id && b.Id > 9 / (a.Id % 2))),
            q => q.Select(a => q.Any(b => b.Stage == a.Stage && b.Id > 9 / (a.Id % 2))),
        ];
        Assert.All(queries, query => Assert.Contains("aggregate [extreme]", files.Check(query)));
        files.Check(q => q.Select(a => q.Where(b => b.Stage == a.Stage).All(b => b.Price <= a.Price)));
        files.Check(q => q.Select(a => q.Where(b => b.Stage == a.Stage).All(b => b.Shop <= a.Shop)));
    }

    [Fact]
    public void AsOfSubquery_ReadsOnlyWhatIsUsed_AndThrowsWhereThereIsNoElement()
    {
        foreach (int gap in (int[])[0, 1])
        {
            string plan = files.Check(orders =>
                orders.Select(a => orders.Where(b => b.Stage == a.Stage && b.Id <= a.Id - gap).OrderByDescending(b => b.Id).First().Price)
            );
            Assert.Contains("columns [Id, Stage, Price]", plan);
        }
    }

    [Fact]
    public void SubqueriesByRange_CountFindAndList() =>
        Assert.Equal(
            1,
            Searches(
                orders =>
                    orders.Select(a => new
                    {
                        Rank = orders.Count(b => b.Price > a.Price),
                        Near = orders.Any(b => b.Stage == a.Stage && b.Id > a.Id && b.Id - a.Id < a.Shop),
                        Window = orders.Where(b => b.Shop >= a.Shop && b.Shop <= a.Price).Select(b => b.Id).Take(5).ToList(),
                        Last = orders.OrderByDescending(b => b.Id).FirstOrDefault(b => b.Id < a.Id),
                    }),
                "Count"
            )
        );

    [Fact]
    public void Index_AgreesWithAScan()
    {
        var random = new Random(1);
        for (int trial = 0; trial < 400; trial++)
        {
            (int? From, int? To, int Id)[] all = [.. Enumerable.Range(0, random.Next(200)).Select(id => (Value(), Value(), id))];
            all =
                trial % 3 == 0
                    ? all
                    : [.. all.Where(each => each.From is not null).OrderBy(each => trial % 3 == 1 ? each.From : -each.From)];
            (int? low, int? high, int sign) = (Value(), Value(), trial % 2 == 0 ? 1 : -1);
            var band = new RangeQuery<(int? From, int? To, int Id), int?, int?>(
                this,
                each => each.From,
                key => key > low,
                key => key <= high,
                null,
                null,
                1
            );
            var interval = band with
            {
                IsAboveLow = null,
                End = each => each.To,
                Reaches = end => sign * end >= sign * low,
                EndSign = sign,
            };
            Assert.Equal(all.Where(Within), Find(band) ?? all.Where(Within));
            Assert.Equal(all.Where(each => each.From <= high && sign * each.To >= sign * low), Find(interval));

            bool Within((int? From, int? To, int Id) each) => each.From > low && each.From <= high;
            IEnumerable<(int? From, int? To, int Id)> Find(RangeQuery<(int? From, int? To, int Id), int?, int?> query) =>
                new RangeIndex<(int? From, int? To, int Id), int?, int?>(all, query).Find(query, inOrder: true);
        }

        int? Value() => random.Next(20) == 0 ? null : random.Next(30);
    }

    private int Searches<T>(Func<IQueryable<Order>, IQueryable<T>> query, string method)
    {
        files.Check(query);
        return System.Text.RegularExpressions.Regex.Count(query(files.Orders).Explain(ExplainFormat.Code), $@"RangeQuery<.*\)\.{method}\(");
    }
}
