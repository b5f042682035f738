namespace DryadNet.Tests.Windows;

public sealed class StatisticsOperatorTests
{
    private const int Rows = 70_000;
    private static readonly Click[] Clicks = Click.Make(3000);

    [Theory]
    [InlineData(0)]
    [InlineData(0.37)]
    [InlineData(0.5)]
    [InlineData(1)]
    public void Percentile_IsInterpolatedBetweenTheSortedValues(double fraction)
    {
        foreach (int count in new[] { 1, 2, 13, 3000 })
        {
            double[] sorted = [.. Clicks[..count].Select(c => (double)c.Price).Order()];
            double place = fraction * (count - 1),
                low = sorted[(int)place];
            double expected = low + ((sorted[(int)Math.Ceiling(place)] - low) * (place % 1));
            Assert.Equal(expected, Clicks[..count].Percentile(c => (double)c.Price, fraction));
            Linq.Same(
                Clicks[..count],
                q =>
                    (
                        q.Percentile(c => (double)c.Price, fraction),
                        q.Percentile(c => c.Price, fraction),
                        q.Percentile(c => c.User, fraction)
                    )
            );
        }
    }

    [Fact]
    public void OfGroupsAndSubqueries_GiveWhatLinqGives()
    {
        Linq.Same(
            Clicks,
            q =>
                q.GroupBy(c => c.User)
                    .Select(g => new
                    {
                        Median = g.Percentile(c => c.Bonus, 0.5),
                        Price = g.Where(c => c.Score > 18).Percentile(c => (decimal?)c.Price, 0.9),
                        About = g.ApproximatePercentile(c => c.Price, 0.1),
                        Times = g.ApproximateDistinctCount(c => c.Time),
                        Pages = g.ApproximateDistinctCount(c => c.Page, StringComparer.OrdinalIgnoreCase),
                        Spread = Math.Round(g.StandardDeviation(c => c.Score), 8),
                    })
        );
        Linq.Same(Clicks[..300], q => q.Where(c => c.Score > q.Percentile(other => other.Score, 0.9)).Select(c => c.Id));
        Linq.Same(Clicks[..300], q => q.Select(c => q.Where(other => other.User == c.User).ApproximateDistinctCount(other => other.Score)));
    }

    [Fact]
    public void OnlyTheExactPercentile_KeepsTheValues()
    {
        using DryadContext context = DryadContext.Local();
        IQueryable<Click> clicks = context.From(Clicks, 3);
        string plan = clicks
            .GroupBy(c => c.User)
            .Select(g => g.ApproximateDistinctCount(c => c.Page) + g.StandardDeviation(c => c.Id))
            .Explain();
        Assert.Contains("partial aggregate [sketch, deviation]", plan);
        Assert.Contains("aggregate [sketch]", clicks.GroupBy(c => c.User).Select(g => g.ApproximatePercentile(c => c.Id, 0.5)).Explain());
        Assert.Contains("aggregate [deviation] of all", clicks.Where(c => c.Id > clicks.StandardDeviation(other => other.Id)).Explain());
    }

    [Fact]
    public void OfFewLargeGroupsInAFile_GiveWhatLinqGives()
    {
        using var folder = new TempFolder();
        using DryadContext context = Contexts.Create(Contexts.Tight with { PartitionBytes = 64 << 10 });
        Click[] clicks = Click.Make(20_000, users: 3);
        context.From(clicks).WriteJsonLines(folder["clicks.jsonl"]);
        IQueryable<double> Medians(IQueryable<Click> all) =>
            all.GroupBy(c => c.User).Select(g => g.Percentile(c => c.Id, 0.5) + g.ApproximateDistinctCount(c => c.Page));
        IQueryable<double> Lists(IQueryable<Click> all) =>
            all.GroupBy(c => c.User).Select(g => g.Percentile(c => 1000 / (c.Id + 1.0), 0.5));
        IQueryable<Click> stored = context.ReadJsonLines<Click>(folder["clicks.jsonl"]);
        Assert.Equal(Medians(clicks.AsQueryable()), Medians(stored));
        Assert.Equal(Lists(clicks.AsQueryable()), Lists(stored));
    }

    [Fact]
    public void NoValues_GiveNullOrThrow_AndBadArgumentsAreRefused()
    {
        Linq.Same(
            new int?[] { null, null },
            q => (q.Percentile(n => n, 0.5), q.ApproximatePercentile(n => n, 0.5), q.StandardDeviation(n => n))
        );
        Linq.Same([5], q => (q.StandardDeviation(n => n), q.Where(n => n < 0).ApproximateDistinctCount(n => n)));
        Linq.BothThrow<InvalidOperationException>(from => from([]).Percentile(n => n, 0.5));
        Linq.BothThrow<InvalidOperationException>(from => from([]).StandardDeviation(n => n));
        Linq.BothThrow<ArgumentOutOfRangeException>(from => from([1]).ApproximatePercentile(n => n, 50));
        using DryadContext context = Contexts.Create();
        Assert.Contains(
            "by reference",
            Assert.Throws<DryadPlanException>(() => context.From([1]).ApproximateDistinctCount(n => new[] { n })).Message
        );
    }

    [Fact]
    public void ApproximateDistinctCount_TellsNullFromZero()
    {
        int?[] numbers = [null, 0, 0, 1];
        Assert.Equal((3, 3), (numbers.ApproximateDistinctCount(n => n), numbers.ApproximateDistinctCount(n => new { A = 1, n })));
        Linq.Same(numbers, q => (q.ApproximateDistinctCount(n => n), q.ApproximateDistinctCount(n => new { A = 1, n })));
    }

    [Fact]
    public void StandardDeviation_IsAccurateForLargeCloseValues()
    {
        using DryadContext context = Contexts.Create();
        Assert.Equal(Math.Sqrt(1000.0 * 1001 / 12), context.Range(0, 1000, 7).StandardDeviation(n => 1e15 + n), precision: 9);
    }

    [Theory]
    [InlineData("uniform")]
    [InlineData("skewed")]
    [InlineData("sorted")]
    public void Approximations_KeepTheirError_AndOneAnswerForAllPartitionings(string shape)
    {
        var random = new Random(5);
        double[] values =
        [
            .. Enumerable
                .Range(0, Rows)
                .Select(i =>
                    shape switch
                    {
                        "uniform" => random.NextDouble(),
                        "skewed" => Math.Floor(Math.Pow(random.NextDouble(), -8)),
                        _ => 1e9 + (i / 3),
                    }
                ),
        ];
        foreach (double fraction in new[] { 0, 0.001, 0.25, 0.5, 0.99, 1 })
        {
            double found = values.ApproximatePercentile(value => value, fraction);
            Assert.InRange(
                fraction * Rows,
                values.Count(value => value < found) - (0.01 * Rows),
                values.Count(value => value <= found) + (0.01 * Rows)
            );
        }

        // Three standard errors.
        Assert.InRange(values.ApproximateDistinctCount(value => value) / (double)values.Distinct().Count(), 0.975, 1.025);
        Linq.Same(
            values,
            q =>
                (
                    q.ApproximatePercentile(value => value, 0.3),
                    q.ApproximateDistinctCount(value => value),
                    q.Percentile(value => value, 0.3)
                )
        );
        Linq.Same(values, q => q.GroupBy(value => value > 0).Select(g => g.ApproximatePercentile(v => v, 0.7) + g.Percentile(v => v, 0.7)));
    }

    [Theory]
    [InlineData(1100)]
    [InlineData(40_000)]
    [InlineData(150_000)]
    public void ApproximateDistinctCount_HasAStandardErrorBelowOnePercent(int count)
    {
        IEnumerable<double> errors = Enumerable
            .Range(0, 40)
            .Select(run => (Enumerable.Range(run * count, count).ApproximateDistinctCount(n => n) / (double)count) - 1);
        Assert.InRange(Math.Sqrt(errors.Average(error => error * error)), 0, 0.01);
    }

    [Fact]
    public void LongSlidingFrames_GiveWhatLinqGives() =>
        Linq.Same(
            Enumerable.Range(0, 4000).Select(n => n * 7919 % (n < 2500 ? 5003 : 50)).ToArray(),
            q =>
                q.Window(w =>
                    w.Current % 10 == 0 ? w.Rows(1300, 0).ApproximateDistinctCount(n => n) + w.Rows(1500, 0).Percentile(n => n, 0.8) : 0
                )
        );
}
