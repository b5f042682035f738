using System.Linq.Expressions;

namespace DryadNet.Tests.Windows;

public sealed class WindowTests
{
    private static readonly Click[] Clicks = Click.Make(1500);
    private static readonly TimeSpan Hour = TimeSpan.FromHours(1);

    private static readonly Dictionary<string, Expression<Func<WindowRow<Click>, object?>>> Selectors = new()
    {
        ["ranks"] = w => Tuple.Create(w.Current.Id, w.RowNumber, w.Rank, w.DenseRank),
        ["neighbours"] = w =>
            Tuple.Create(w.Lag(c => c.Page, "none", 1), w.Lead(c => c.Bonus, -1, 3), w.Lag(c => c, null, 200), w.Lag(c => c.Id, 0, -1)),
        ["running"] = w =>
            Tuple.Create(w.Running.Sum(c => c.Price), w.Running.Max(c => c.Bonus), w.Running.Count(c => c.Score > 0), w.Running.First().Id),
        ["all"] = w =>
            Tuple.Create(w.Current.Id, w.All.Average(c => c.Score), w.All.Last().Page, w.All.MinBy(c => c.Score)!.Id, w.Running.Count()),
        ["rows"] = w =>
            Tuple.Create(w.Rows(3, 0).Sum(c => c.Score), w.Rows(150, 90).MaxBy(c => c.Score)!.Id, w.Rows(0, 2).Average(c => c.Bonus)),
        ["empty frames"] = w => Tuple.Create(w.Rows(4, -2).Min(c => c.Bonus), w.Rows(-1, 3).Sum(c => c.Price), w.Rows(-2, 1).Any()),
        ["unbounded frames"] = w => Tuple.Create(w.Rows(0, int.MaxValue).Sum(c => c.Score), w.Rows(int.MaxValue, -1).LastOrDefault()),
        ["within"] = w =>
            Tuple.Create(
                w.Within(c => c.Time, Hour).Sum(c => c.Score),
                w.Within(c => c.Time, TimeSpan.Zero).Count(),
                w.Within(c => c.Time.Ticks, long.MaxValue).Min(c => c.Id)
            ),
        ["fold"] = w => w.Running.Select(c => c.Score).Aggregate(1, (hash, score) => ((hash * 31) + score) % 1009),
        ["statistics of all"] = w =>
            Tuple.Create(
                w.All.Percentile(c => c.Price, 0.3),
                w.All.ApproximatePercentile(c => c.Bonus, 0.9),
                w.All.ApproximateDistinctCount(c => c.Page)
            ),
        ["moving statistics"] = w =>
            Tuple.Create(
                w.Rows(20, 5).Where(c => c.Score > 0).Percentile(c => c.Bonus, 0.5),
                w.Running.ApproximatePercentile(c => c.Price, 0.25),
                w.Within(c => c.Time, Hour).ApproximateDistinctCount(c => c.Score),
                w.Running.Select(c => c.Bonus).ApproximateDistinctCount(b => b)
            ),
        ["frames as sequences"] = w =>
            Tuple.Create(string.Join('|', w.Rows(2, 1).Select(c => c.Id)), w.Rows(1, 0), w.All.Select(c => c.Score).Distinct().Count()),
        ["bounds that depend on the row"] = w =>
            Tuple.Create(
                w.Rows(w.Current.Id % 5, 0).Percentile(c => c.Score, 0.5),
                w.Lag(c => c.Id, -1, w.Current.Score),
                w.Rows(9, 0).Count(c => c.Score > w.Current.Score)
            ),
        ["the row itself"] = w => Describe(w),
    };

    public static TheoryData<string> Names => [.. Selectors.Keys];

    [Theory]
    [MemberData(nameof(Names))]
    public void ByKey_GivesWhatLinqGives(string name) =>
        Linq.Same(Clicks, q => q.OrderBy(c => c.Time).Window(c => c.User, Selectors[name]));

    [Theory]
    [MemberData(nameof(Names))]
    public void OverEverything_GivesWhatLinqGives(string name) =>
        Linq.Same(Clicks[..700], q => q.OrderBy(c => c.Time).Window(Selectors[name]));

    [Fact]
    public void InMemory_MeansWhatGroupByAndIndexesSay()
    {
        var expected = Clicks
            .OrderBy(c => c.Time)
            .Index()
            .GroupBy(c => c.Item.User)
            .SelectMany(group =>
                group.Select(
                    (row, i) =>
                        (
                            row.Index,
                            (
                                i + 1L,
                                group.LongCount(other => other.Item.Time < row.Item.Time) + 1,
                                group.Select(other => other.Item.Time).Distinct().LongCount(time => time <= row.Item.Time),
                                group.ElementAtOrDefault(i - 2).Item?.Id ?? -1,
                                group.Take(i + 2).Skip(i - 3).Sum(other => other.Item.Score),
                                group.Take(i + 1).Count(other => row.Item.Time - other.Item.Time <= Hour)
                            )
                        )
                )
            )
            .OrderBy(row => row.Index)
            .Select(row => row.Item2);
        Assert.Equal(
            expected,
            Clicks
                .AsQueryable()
                .OrderBy(c => c.Time)
                .Window(
                    c => c.User,
                    w =>
                        ValueTuple.Create(
                            w.RowNumber,
                            w.Rank,
                            w.DenseRank,
                            w.Lag(c => c.Id, -1, 2),
                            w.Rows(3, 1).Sum(c => c.Score),
                            w.Within(c => c.Time, Hour).Count()
                        )
                )
        );
    }

    [Fact]
    public void Keys_OfEveryKind_FindTheirWindows()
    {
        Linq.Same(
            Clicks,
            q =>
                q.Window(
                    c => c.Page,
                    w => new
                    {
                        w.Current.Id,
                        w.RowNumber,
                        w.Rank,
                    }
                )
        );
        Linq.Same(Clicks, q => q.Window(c => new { c.Bonus, Even = c.Id % 2 == 0 }, w => w.Running.Sum(c => c.Id)));
        Linq.Same(
            Clicks,
            q =>
                q.Window(
                    c =>
                        c.Id % 2 == 0 ? "a"
                        : c.Score > 0 ? "A"
                        : "b",
                    w => w.RowNumber,
                    StringComparer.OrdinalIgnoreCase
                )
        );
        Linq.Same(Clicks, q => q.OrderBy(c => c.Score).Window(c => new Version(c.User % 5, 0), w => w.Lead(c => c.Id, 0, 1) + w.Rank));
        Linq.Same(Array.Empty<Click>(), q => q.Window(c => c.User, w => w.All.Count()));
    }

    [Fact]
    public void Ranks_FollowTheLatestSortThroughLaterOperators()
    {
        int[] scores = [3, 1, 3, 2, 1, 3];
        using DryadContext context = Contexts.Create();
        foreach (IQueryable<int> source in new[] { scores.AsQueryable(), context.From(scores, 2) })
        {
            IQueryable<string> hidden = source.OrderDescending().Map(score => score * 2).Select(_ => "x");
            Assert.Equal([1, 1, 1, 4, 5, 5], hidden.Window(w => w.Rank));
            Assert.Equal([1, 1, 2, 3, 3], hidden.Window(w => w.RowNumber).Where(n => n != 2).Window(_ => 0, w => w.DenseRank));
            Assert.Equal([1, 2, 3, 4, 5, 6], source.Window(w => w.Rank));
            Assert.Contains(
                "OrderBy again",
                Assert.Throws<DryadPlanException>(() => hidden.Reverse().Window(w => w.Rank).ToList()).Message
            );
        }

        Linq.Same(
            Clicks,
            q =>
                q.OrderBy(c => c.Page, StringComparer.Ordinal)
                    .ThenByDescending(c => c.Score / 8)
                    .Skip(5)
                    .DistinctBy(c => c.Id / 2)
                    .Window(c => c.User % 3, w => new { w.Rank, w.DenseRank })
        );
    }

    [Fact]
    public void AfterJoinsAndGroupings_KeepsLinqsOrder()
    {
        Linq.Same(
            Clicks,
            Clicks[..60],
            (a, b) => a.Join(b, x => x.User, y => y.User, (x, y) => new { x, y }).Window(p => p.y.Score, w => w.Lag(p => p.x.Id, 0, 1))
        );
        Linq.Same(
            Clicks,
            q =>
                q.GroupBy(c => c.User)
                    .Window(w => new
                    {
                        w.Current.Key,
                        Before = w.Lag(g => g.Count(), 0, 1),
                        Sum = w.Running.Sum(g => g.Max(c => c.Id)),
                    })
        );
        Linq.Same(
            Clicks,
            q =>
                q.OrderBy(c => c.Time)
                    .Window(c => c.User, w => new { w.Current, w.RowNumber })
                    .GroupBy(r => r.RowNumber)
                    .Select(g => g.First().Current.Id)
        );
        Linq.Same(Clicks, q => q.OrderBy(c => c.Time).Window(c => c.User, w => w.Lead(c => c.Id, 0, 1)).Take(9));
        Linq.Same(Clicks, q => q.Window(w => w.All.Count() + w.Lead(c => c.Id, 0, 20)).Take(9));
        Linq.Same(
            Clicks[..200],
            Clicks[..60],
            (a, b) => a.Window(c => c.User, w => b.Count(other => other.Score == w.Current.Score) + w.Rows(1, 0).Percentile(c => c.Id, 0.5))
        );
    }

    [Fact]
    public void WhatALambdaThrows_FailsOnlyTheRowsThatAskForIt()
    {
        int[] numbers = [.. Enumerable.Range(0, 300)];
        Linq.Same(numbers, q => q.Window(w => w.Current > 3 ? w.Rows(3, 0).Sum(n => 100 / n) : w.Lead(n => 100 / n, 0, 1)));
        Linq.BothThrow<DivideByZeroException>(from => from(numbers).Window(w => w.Running.Sum(n => 100 / n)));
        Linq.BothThrow<InvalidOperationException>(from => from(numbers).Window(w => w.Rows(3, -1).Average()));
    }

    [Theory]
    [InlineData(1)]
    [InlineData(100)]
    public void Within_FailsForATimeThatGoesBackwards(int place) =>
        Linq.BothThrow<InvalidOperationException>(from =>
            from([.. Enumerable.Range(0, 300).Select(n => n == place ? -1 : n)]).Window(w => w.Within(n => n, 5).Count())
        );

    private static string Describe(WindowRow<Click> row) => $"{row.Current.Id} {row.Rank} {row.Lead(c => c.Id, 0)} {row.Rows(2).Count()}";
}
