namespace DryadNet.Tests.Plans;

/// <summary>Summaries of groups, which carry no positions unless the order of the groups can change them.</summary>
public sealed class UnobservedOrderTests
{
    private static readonly int[] Numbers = [.. Enumerable.Range(0, 300).Reverse()];

    [Fact]
    public void OneGroupOfAll_IsNotSorted()
    {
        static IQueryable Summary(IQueryable<int> q) =>
            Totals(q, 1).GroupBy(_ => 0).Select(all => new { Groups = all.Count(), Largest = all.Max() });

        Linq.Same(Numbers, Summary);
        Linq.Same<int>([], Summary);
        Assert.DoesNotContain("position", Plan(q => Totals(q, 1).GroupBy(_ => 0).Select(all => all.Count() + all.Max())));
    }

    [Fact]
    public void OneGroupOfAll_HasItsElementsInOrder()
    {
        Linq.Same(Numbers, q => Totals(q, 1).GroupBy(_ => 0).Select(all => new { First = all.First(), Last = all.Last() }));
        Linq.Same(Numbers, q => Totals(q, 1).GroupBy(_ => true).SelectMany(all => all));
        Linq.Same(Numbers, q => Totals(q, 1).DistinctBy(_ => 0));
    }

    [Fact]
    public void KeyThatIsOnlyPartlyConstant_KeepsTheOrderOfItsGroups() =>
        Linq.Same(Numbers, q => q.GroupBy(x => new { Zero = 0, Rest = x % 37 }).Select(g => g.Key.Rest));

    [Theory]
    [InlineData(1.0)]
    [InlineData(-0.0)]
    [InlineData(double.PositiveInfinity)]
    public void ExtremesOfSums_AreThoseOfLinq(double factor)
    {
        Linq.Same(Numbers, q => Totals(q, factor).Max());
        Linq.Same(Numbers, q => Totals(q, factor).Min());
    }

    [Fact]
    public void ExtremeOfOtherDoubles_IsTheFirstOfTwoZeros()
    {
        static IQueryable<double> Zeros(IQueryable<int> q) => q.GroupBy(x => x).Select(g => g.Sum(x => 0.0) * (g.Key == 299 ? -1 : 1));

        Linq.Same(Numbers, q => Zeros(q).Max());
        Linq.Same(Numbers, q => Zeros(q).GroupBy(_ => 0).Select(all => all.Min()));
    }

    private static IQueryable<double> Totals(IQueryable<int> q, double factor) =>
        q.GroupBy(x => x % 37).Select(g => g.Sum(x => x * factor));

    private static string Plan(Func<IQueryable<int>, IQueryable<double>> query)
    {
        using DryadContext context = DryadContext.Local();
        return query(context.From(Numbers, 3)).Explain();
    }
}
