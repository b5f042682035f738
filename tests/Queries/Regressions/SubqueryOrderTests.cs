namespace DryadNet.Tests.Regressions;

/// <summary>A subquery is a join that the user did not write, so it must disturb nothing that the user can see.</summary>
public sealed class SubqueryOrderTests
{
    private static readonly int[] Numbers = [.. Enumerable.Range(0, 300)];
    private static readonly int[] Some = [.. Enumerable.Range(0, 270).Select(i => i * 7 % 300)];

    [Fact]
    public void AfterGroupsAreFlattened_EachKeepsItsOrder() =>
        Linq.Same(Numbers, Some, (q, some) => q.GroupBy(x => x % 5).SelectMany(g => g).Where(x => some.Contains(x)).OrderBy(x => x % 5));

    [Fact]
    public void AfterConcatOfUnorderedParts_TheFirstPartComesFirst() =>
        Linq.Same(
            Numbers,
            Some,
            (q, some) =>
                q.Where(x => x < 140).Distinct().Concat(q.Where(x => x >= 140).Distinct()).Where(x => some.Contains(x)).Select(x => x < 140)
        );

    [Fact]
    public void PairsWithAnUnorderedOuterSide_KeepTheInnerOrder() =>
        Linq.Same(
            Numbers,
            Some,
            (q, some) => from key in q.Select(x => x % 3).Distinct() from x in some.OrderByDescending(x => x) orderby key select x
        );

    [Fact]
    public void OnAMaterializedTable_TheTablesOrderIsKept()
    {
        using DryadContext context = Contexts.Create(Contexts.Tight);
        using DryadTable<int> table = context.From(Numbers, 3).Distinct().Materialize();
        IQueryable<int> some = context.From(Some, 2);
        Assert.Equal(table.AsEnumerable().Where(x => Some.Contains(x + 1)), table.Where(x => some.Contains(x + 1)));
    }

    [Fact]
    public void AfterHashPartition_EqualKeysStillShareAPartition()
    {
        using DryadContext context = Contexts.Create(Contexts.Tight);
        IQueryable<int> some = context.From(Some, 2);
        IQueryable<int> kept = context.From(Numbers, 3).HashPartition(x => x % 5, 3).Where(x => some.Contains(x));
        Assert.Equal([0, 1, 2, 3, 4], kept.ApplyPerPartition((part, _) => part.Select(x => x % 5).Distinct()).AsEnumerable().Order());
    }

    [Fact]
    public void BeforeApplyPerPartition_EachElementStaysInItsPartition()
    {
        using DryadContext context = Contexts.Create(Contexts.Tight);
        IQueryable<int> some = context.From(Some, 2);
        IQueryable<int> kept = context.From(Numbers, 5).Where(x => some.Contains(x) && x / 60 != 3);
        Assert.Equal(
            Enumerable.Range(0, 5).Select(i => $"{i}: {string.Join(' ', Some.Order().Where(x => x / 60 == i && i != 3))}"),
            kept.ApplyPerPartition((part, i) => new[] { $"{i}: {string.Join(' ', part)}" })
        );
    }

    [Fact]
    public void BeforeAssumePartitionedBy_GroupsStayWhole()
    {
        using DryadContext context = Contexts.Create(Contexts.Tight);
        IQueryable<int> some = context.From(Some, 2);
        IQueryable<int> kept = context.From(Numbers, 3).Where(x => some.Contains(x)).AssumePartitionedBy(x => x / 100);
        Assert.Equal(Some.CountBy(x => x / 100).OrderBy(pair => pair.Key), kept.CountBy(x => x / 100).OrderBy(pair => pair.Key));
    }
}
