namespace DryadNet.Tests.Regressions;

/// <summary>Aggregates that are computed while the rows are grouped, where that could change what they mean.</summary>
public sealed class GroupAggregateTests
{
    private static readonly int[] Numbers = [.. Enumerable.Range(0, 300)];

    [Fact]
    public void KeyInsideAnAggregate_WithEqualKeysThatDiffer_IsTheFirstKey()
    {
        string[] names = ["ann", "ANN", "bob", "Ann", "ann", "BOB"];
        Linq.Same(
            names,
            q =>
                q.GroupBy(name => name, StringComparer.OrdinalIgnoreCase).Select(g => new { g.Key, Exact = g.Count(name => name == g.Key) })
        );
    }

    [Fact]
    public void Single_BesideFirstOfTheSameGroup_StillThrows() =>
        Linq.BothThrow<InvalidOperationException>(from => from([1, 3]).GroupBy(x => x % 2).Select(g => g.First() + g.Single()));

    [Fact]
    public void AggregateOfGroups_InsideAnAggregate_BuildsNoGroup()
    {
        static IQueryable<int> Largest(IQueryable<int> numbers)
        {
            IQueryable<IGrouping<int, int>> groups = numbers.GroupBy(x => x % 7);
            return groups.Where(g => g.Count() == groups.Max(other => other.Count())).Select(g => g.Key);
        }

        Linq.Same(Numbers, Largest);
        using DryadContext context = DryadContext.Local();
        Assert.DoesNotContain("whole groups", Largest(context.From(Numbers)).Explain(), StringComparison.Ordinal);
    }

    [Fact]
    public void GroupsOfGroups_ThrowOnlyForThoseThatAreAsked() =>
        Linq.Same(
            Numbers,
            q =>
                q.GroupBy(x => x % 10)
                    .GroupBy(g => g.Key % 3)
                    .Select(outer => outer.Where(g => g.Key != 0).Sum(g => g.Sum(x => 1000 / (x % 10))) + outer.Max(g => g.Count()))
        );

    [Fact]
    public void Aggregate_ThatSeesTheElementsAsABaseType_TakesAnyValueOfIt() =>
        Linq.Same(["a", "bb"], q => q.GroupBy(s => s.Length).Select(g => g.Contains<object>(3) || g.Contains<object>("a")));

    [Fact]
    public void KeyWithoutMembers_OfNoRows_GivesNoElement() =>
        Linq.Same(Numbers, q => q.Where(x => x < 0).Select(x => new { }).Distinct().Count());

    [Fact]
    public void KeyWhoseInitializerReplacesAnArgument_IgnoresThatArgument() =>
        Linq.Same(Numbers, q => q.GroupBy(x => new Pair(x, x % 2) { First = 0 }).Count());

    private sealed record Pair(int First, int Second);
}
