namespace DryadNet.Tests.Regressions;

/// <summary>Plain values that a query picks from a group's elements are collected in place of the elements.</summary>
public sealed class GroupProjectionTests
{
    private static readonly Visit[] Visits =
    [
        .. Enumerable
            .Range(0, 3000)
            .Select(i => new Visit(i % 7, i * i % 40, i % 11, i % 5 == 0 ? null : $"a page with a long name {i % 9}")),
    ];

    [Fact]
    public void Projections_OfOneType_StayApartAndInOrder() =>
        Linq.Same(
            Visits,
            visits =>
                visits
                    .GroupBy(visit => visit.Site)
                    .Select(g => new
                    {
                        g.Key,
                        Users = g.Select(visit => visit.User).Distinct().Count(),
                        Hours = g.Select(visit => visit.Hour).ToList(),
                        Pages = string.Join(",", g.Select(visit => visit.Page)),
                        Second = g.Skip(1).First(),
                    })
        );

    [Fact]
    public void Projection_AfterGroupJoin_IsEmptyForAKeyWithoutRows() =>
        Linq.Same(
            Enumerable.Range(4, 6),
            Visits,
            (sites, visits) =>
                sites.GroupJoin(visits, site => site, visit => visit.Site, (site, own) => own.Select(visit => visit.Page).ToArray())
        );

    [Fact]
    public void Projection_MakesNoElement()
    {
        Contexts.RequireEngine();
        using DryadContext context = Contexts.Create();
        IQueryable<int> users = context
            .Range(0, 100)
            .Select(i => new Visit((int)i % 3, (int)i, 0, null))
            .GroupBy(visit => visit.Site)
            .Select(g => g.Select(visit => visit.User).Distinct().Count());
        Assert.DoesNotMatch(@"new [\w:.@]+Visit\(", users.Explain(ExplainFormat.Code));
        Assert.Matches(@"new [\w:.@]+Visit\(", context.Range(0, 1).Select(i => new Visit((int)i, 0, 0, null)).Explain(ExplainFormat.Code));
    }

    private sealed record Visit(int Site, int User, int Hour, string? Page);
}
