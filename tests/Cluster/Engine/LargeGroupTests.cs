namespace DryadNet.Cluster.Tests;

/// <summary>LINQ's operators inside a lambda, on a group that exceeds the budget.</summary>
[Collection(nameof(Everywhere))]
public sealed class LargeGroupTests(Everywhere everywhere)
{
    // One large group and one small one. Some names are null, and some differ only in case.
    private static readonly Visit[] Visits =
    [
        .. Enumerable
            .Range(0, 12_000)
            .Select(i => new Visit(i % 500 == 7 ? 1 : 0, i, i % 997 == 0 ? null : $"{(i % 3 == 0 ? 'N' : 'n')}ame{i * 7919 % 5003}")),
    ];

    [Fact]
    public void GroupLargerThanTheHeap_IsCountedGroupedAndSorted() =>
        Assert.Equal(
            "{ Distinct = 290000, Twice = 10000, Middle = 140000 }\n",
            ChildProcess.Succeed(ChildProcess.Client("group"), new Dictionary<string, string> { ["DOTNET_GCHeapHardLimit"] = "6000000" })
        );

    [Fact]
    public void SetOperators_KeepLinqsOrder() =>
        OnEachGroup(g =>
            new[]
            {
                Digest(g.Select(v => v.Name).Distinct()),
                Digest(g.Select(v => v.Name).Distinct(StringComparer.OrdinalIgnoreCase)),
                Digest(g.DistinctBy(v => new { v.Name, Odd = v.Id % 2 })),
                Digest(g.Select(v => v.Name).Union(g.Select(v => v.Name + "x"))),
                Digest(g.Select(v => v.Name).Except(g.Where(v => v.Id % 4 == 0).Select(v => v.Name))),
                Digest(g.Select(v => v.Name).Intersect(g.Where(v => v.Id % 4 == 0).Select(v => v.Name))),
                Digest(g.Take(5).UnionBy(g, v => v.Name)),
                Digest(g.ExceptBy(new[] { "name1", null }, v => v.Name)),
                Digest(g.IntersectBy(g.Skip(9000).Select(v => v.Name), v => v.Name, StringComparer.OrdinalIgnoreCase)),
            }
        );

    [Fact]
    public void Groupings_KeepLinqsOrder() =>
        OnEachGroup(g =>
            new[]
            {
                Digest(g.GroupBy(v => v.Name).Select(same => same.Key + Digest(same))),
                Digest(g.GroupBy(v => v.Id % 3, v => v.Name).Select(same => Digest(same.Distinct()))),
                Digest(g.GroupBy(v => v.Name, (name, same) => name + same.Count(), StringComparer.OrdinalIgnoreCase)),
                Digest(g.GroupBy(v => v.Name, v => v.Id, (name, ids) => ids.Last())),
                Digest(g.CountBy(v => v.Name ?? "")),
                Digest(g.AggregateBy(v => v.Name ?? "", "", (text, v) => text + v.Id, null)),
                Digest(g.AggregateBy(v => v.Id / 2, key => (long)key, (sum, v) => (sum * 3) + v.Id, null)),
            }
        );

    [Fact]
    public void Sorts_AreStable() =>
        OnEachGroup(g =>
            new[]
            {
                Digest(g.OrderBy(v => v.Name, StringComparer.OrdinalIgnoreCase)),
                Digest(g.OrderByDescending(v => v.Id % 7).ThenBy(v => v.Id % 5).ThenByDescending(v => v.Name, StringComparer.Ordinal)),
                Digest(g.Select(v => v.Id % 100).Order()),
                Digest(g.OrderByDescending(v => (v.Id % 5 - 2.0) / (v.Id % 3))),
                Digest(g.OrderBy(v => DateTimeOffset.UnixEpoch.AddDays(v.Id % 9).ToOffset(TimeSpan.FromHours(v.Id % 4)))),
                Digest(g.Select(v => v.Id % 100).OrderDescending().Distinct()),
                Digest(g.OrderBy(v => v.Id % 7).ThenBy(v => v.Id % 5).Take(20)),
                Digest(g.OrderBy(v => v.Id % 7).Take(-1)),
                Digest(new[] { g.OrderBy(v => v.Id % 7).First(), g.OrderBy(v => v.Id % 7).Last(v => v.Id > 5) }),
                Digest(g.Reverse()),
            }
        );

    [Fact]
    public void ExceptionBeyondWhatIsRead_IsNotThrown() =>
        OnEachGroup(g => new[] { Digest(g.Select(v => v.Id + (0 / (v.Id - 11_900))).Distinct().Take(11_000)) });

    [Fact]
    public void LazyResults_CanBeStoredAndSent() =>
        everywhere.Same(
            Visits,
            q =>
                q.GroupBy(v => v.Site)
                    .Select(g => new
                    {
                        g.Key,
                        Names = g.Select(v => v.Name).Distinct(),
                        Sorted = g.OrderBy(v => -v.Id),
                    })
                    .Materialize()
                    .OrderBy(site => site.Key)
                    .AsEnumerable()
                    .Select(site => Digest(site.Names) + Digest(site.Sorted))
        );

    [Fact]
    public void EveryKindOfGroup_IsCovered()
    {
        using DryadContext context = DryadContext.Local();
        IQueryable<Visit> visits = context.From(Visits);
        IQueryable<int>[] queries =
        [
            visits.GroupBy(v => v.Site, (_, all) => all.Distinct().Count()),
            visits.GroupJoin(visits, v => v.Id, v => v.Site, (_, all) => all.Select(v => v.Name).Distinct().Count()),
            visits.GroupBy(v => v.Site).SelectMany(g => g.OrderBy(v => v.Name)).Select(v => v.Id),
            from v in visits
            group v by v.Site into g
            let names = g.Select(v => v.Name)
            where names.Any()
            select names.Distinct().Count(),
        ];

        Assert.All(queries, query => Assert.Contains("GroupOperators.IsLarge", query.Explain(ExplainFormat.Code)));
    }

    private static string Digest<T>(IEnumerable<T> elements) =>
        elements.Aggregate(17L, (hash, element) => $"{element}|".Aggregate(hash, (sum, letter) => (sum * 31) + letter)).ToString("x");

    private void OnEachGroup(System.Linq.Expressions.Expression<Func<IGrouping<int, Visit>, string[]>> digests) =>
        everywhere.SameElements(Visits, q => q.GroupBy(v => v.Site).Select(digests));

    private sealed record Visit(int Site, int Id, string Name);
}
