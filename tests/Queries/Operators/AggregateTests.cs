namespace DryadNet.Tests.Operators;

public sealed class AggregateTests
{
    private static readonly int[] Numbers = [.. Enumerable.Range(-200, 3000)];

    [Fact]
    public void Fold_WithAMutableAccumulator_SharesNothing_AndMergesInOrder()
    {
        using DryadContext context = Contexts.Create();
        IQueryable<int> numbers = context.From(Numbers, 5);
        Assert.Equal(Numbers, numbers.Fold(() => new List<int>(), Add, Merge));
        Assert.Equal(Numbers, numbers.Fold(() => new List<int>(), Add, Merge));
        Assert.Empty(numbers.Where(n => n > 9999).Fold(() => new List<int>(), Add, Merge));
    }

    [Fact]
    public void Fold_WhoseAttemptsFailAfterChangingAnAccumulator_StartsEachAfresh()
    {
        Contexts.RequireEngine();
        using DryadContext context = Contexts.InProcess(Contexts.Tight);
        CallCount adds = new(),
            merges = new();
        List<int> folded = context
            .From(Numbers, 5)
            .Fold(
                () => new List<int>(),
                (list, n) => Add(list, n) is var more && adds.Next() != 50 ? more : throw new IOException(),
                (first, second) => Merge(first, second) is var both && merges.Next() != 1 ? both : throw new IOException()
            );
        Assert.Equal(Numbers, folded);
        Assert.True(adds.Value > Numbers.Length && merges.Value > 1, "No attempt failed.");
    }

    [Fact]
    public void FoldBy_KeepsNullKeys_AndMergesInOrder() =>
        Linq.Same(Numbers, q => q.FoldBy(n => n % 90 == 0 ? null : "k" + (n % 90), () => new List<int>(), Add, Merge));

    [Fact]
    public void Aggregate_Associative_IsRegroupedButNotReordered()
    {
        Linq.Same(Numbers.Select(n => $"{n},"), q => q.Aggregate((a, b) => Append(a, b)));
        Linq.Same(Numbers.Select(n => $"{n},"), q => q.Aggregate("seed", (a, b) => Append(a, b)));
        Linq.Same(Numbers.Select(n => $"{n},"), q => q.Aggregate((a, b) => Append(b, a)));
        Linq.Same(Numbers.Select(n => $"{n},"), q => q.GroupBy(s => s.Length).Select(g => g.Aggregate((a, b) => Append(a, b))));
    }

    [Fact]
    public void Sum_WhosePartsOverflowWhileTheTotalFits_IsExact()
    {
        using DryadContext context = Contexts.Create();
        Assert.Equal(-2, context.From([int.MinValue, int.MaxValue, int.MaxValue, int.MinValue], 2).Sum());
        Assert.Equal(long.MaxValue, context.From([-long.MaxValue, 0, long.MaxValue, long.MaxValue], 2).Sum());
        Assert.Equal(decimal.MaxValue, context.From([decimal.MinValue, 0, decimal.MaxValue, decimal.MaxValue], 2).Sum());
    }

    [Fact]
    public void Sum_WhoseTotalOverflows_ThrowsAsLinqDoes()
    {
        using DryadContext context = Contexts.Create();
        Assert.Throws<OverflowException>(() => context.From([long.MaxValue, 1], 2).Sum());
        Assert.Throws<OverflowException>(() => context.From([decimal.MaxValue, 1], 2).Sum());
        Linq.BothThrow<OverflowException>(from => from([int.MaxValue, 1, 3]).GroupBy(n => n % 2).Select(g => g.Sum()));
    }

    [Fact]
    public void Average_OfLargeIntegers_DoesNotOverflow() => Linq.Same([int.MaxValue, int.MaxValue, int.MaxValue - 1], q => q.Average());

    [Fact]
    public void Aggregates_OfOnlyNulls_GiveLinqsAnswers() =>
        Linq.Same(new int?[] { null, null }, q => (q.Sum(), q.Average(), q.Min(), q.Max(), q.Count()));

    [Theory]
    [InlineData(1.0, double.NaN, -1.0)]
    [InlineData(double.NaN, 1.0, 2.0)]
    [InlineData(double.NaN, double.NaN, double.NaN)]
    [InlineData(double.NegativeInfinity, double.NaN, double.PositiveInfinity)]
    public void MinAndMax_WithNaN_GiveLinqsAnswers(double a, double b, double c)
    {
        Linq.Same([a, b, c], q => (q.Min(), q.Max(), q.Max(x => (float?)x), q.MinBy(x => -x), q.Sum()));
        Linq.Same(
            [a, b, c],
            q =>
                q.GroupBy(x => 1)
                    .Select(g => new
                    {
                        Min = g.Min(),
                        Max = g.Max(),
                        Float = g.Max(x => (float?)x),
                    })
        );
    }

    [Fact]
    public void MinAndMax_OfEqualDecimals_KeepTheFirst() => Linq.Same([1.0m, 1.00m, 1m], q => (q.Min(), q.Max(), q.Sum()));

    [Fact]
    public void Aggregates_InsideAConditional_ThrowOnlyWhereTheyAreReached()
    {
        Linq.Same(Numbers, q => q.GroupBy(n => n % 10).Select(g => g.Any(n => n > 2795) ? g.Where(n => n > 2795).Min() : -1));
        Linq.Same(Numbers, q => q.GroupBy(n => n % 10).Select(g => g.Key == 0 ? 0 : g.Sum(n => 100 / (n % 10))));
        Linq.Same(Numbers, q => q.GroupBy(n => n % 10).Select(g => g.All(n => n != 0) && g.Max(n => 100 / n) > 20));
        Linq.Same([int.MaxValue, int.MaxValue, 2], q => q.GroupBy(n => n % 2).Select(g => g.Count() > 1 ? 0 : g.Sum()));
    }

    [Fact]
    public void Aggregates_OfAGroupThatAConditionDrops_DoNotThrow() =>
        Linq.Same(Numbers, q => q.GroupBy(n => n % 10).Where(g => g.Key != 0).Select(g => g.Sum(n => 100 / (n % 10))));

    [Fact]
    public void AnyAndFirst_InAGroup_DoNotTestElementsAfterTheMatch() =>
        Linq.Same([1, 0, 0, 0], q => q.GroupBy(n => 1).Select(g => new { Any = g.Any(n => 1 / n == 1), First = g.First(n => 1 / n == 1) }));

    [Fact]
    public void Aggregates_ThatAreReached_Throw()
    {
        Linq.BothThrow<InvalidOperationException>(from => from([1, 2, 3]).GroupBy(n => n % 2).Select(g => g.Where(n => n > 2).Max()));
        Linq.BothThrow<DivideByZeroException>(from => from([1, 0, 3]).GroupBy(n => n % 2).Select(g => g.Sum(n => 1 / n)));
        Linq.BothThrow<InvalidOperationException>(from => from([1, 2, 3]).GroupBy(n => n % 2).Select(g => g.Single()));
        Linq.BothThrow<InvalidOperationException>(from => from([1, 2]).GroupJoin(from([1]), a => a, b => b, (a, g) => g.Average()));
    }

    [Fact]
    public void Single_AfterFirstOfTheSameGroup_StillSeesASecondElement() =>
        Linq.BothThrow<InvalidOperationException>(from => from([1, 2, 3]).GroupBy(n => n % 2).Select(g => g.First() + g.Single()));

    [Fact]
    public void Aggregates_MayUseTheKeyAndEachOther() =>
        Linq.Same(
            Numbers,
            q =>
                q.GroupBy(n => n % 100)
                    .Select(g => new
                    {
                        Scaled = g.Sum(n => n * g.Key),
                        Above = g.Count(n => n > g.Average()),
                        Text = $"{g.Key}: {g.Select(n => n / 2).Max()}",
                    })
        );

    [Fact]
    public void Aggregates_BehindLetAndOrderBy_GiveLinqsAnswers() =>
        Linq.Same(
            Numbers,
            q =>
                from n in q
                group n by n % 17 into g
                let total = g.Sum()
                where g.Count() > 20
                orderby total descending, g.Key
                select new
                {
                    g.Key,
                    total,
                    Largest = g.Max(),
                }
        );

    [Fact]
    public void Aggregates_AfterGroupJoin_SeeEmptyGroupsAndTheOuterElement() =>
        Linq.Same(
            Numbers[150..400],
            Numbers,
            (a, b) =>
                from x in a
                join y in b on x equals y % 100 into g
                select new
                {
                    x,
                    Count = g.Count(),
                    Sum = g.Sum(),
                    Max = g.Max(y => (int?)y),
                    Min = g.Any() ? g.Min() : 0,
                    Near = g.Count(y => y < x * 9),
                }
        );

    [Fact]
    public void Aggregates_AfterGroupJoin_IgnoreInnerElementsWithoutAMatch() =>
        Linq.Same([1, 2], [0, 1, 2, 2], (a, b) => a.GroupJoin(b, x => x, y => y, (x, g) => g.Sum(y => 10 / y)));

    [Fact]
    public void Groups_MayBeGroupedJoinedAndReturned() =>
        Linq.Same(
            Numbers[..300],
            q =>
                q.AsOrdered()
                    .GroupBy(n => n % 9)
                    .GroupBy(g => g.Count())
                    .Select(outer => new
                    {
                        outer.Key,
                        Inner = outer.Select(g => g.Key).ToList(),
                        First = outer.First(),
                    })
        );

    [Fact]
    public void CountByAndAggregateBy_WithANullKey_ThrowAsLinqDoes()
    {
        Linq.BothThrow<ArgumentNullException>(from => from([1, 2]).CountBy(n => n == 1 ? null : "k"));
        Linq.BothThrow<ArgumentNullException>(from => from([1, 2]).AggregateBy(n => n == 1 ? null : "k", 0, (a, n) => a + n));
    }

    [Associative]
    private static string Append(string first, string second) => first + second;

    private static List<int> Add(List<int> list, int element)
    {
        list.Add(element);
        return list;
    }

    private static List<int> Merge(List<int> first, List<int> second)
    {
        first.AddRange(second);
        return first;
    }
}
