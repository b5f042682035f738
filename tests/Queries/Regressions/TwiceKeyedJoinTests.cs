namespace DryadNet.Tests.Regressions;

/// <summary>A column is in two keys of a join, once without regard to case and once exactly.</summary>
public sealed class TwiceKeyedJoinTests
{
    private static readonly StringComparer Caseless = StringComparer.OrdinalIgnoreCase;
    private static readonly string[] Names = [.. Enumerable.Range(0, 40).SelectMany(i => new[] { $"n{i}", $"N{i}" })];

    private static readonly Dictionary<string, Func<IQueryable<string>, IQueryable<Spelling>, IQueryable<int>>> Queries = new()
    {
        ["grouped by the caseless partner"] = (names, spellings) =>
            names
                .HashPartition(name => name, 8)
                .Join(spellings, name => name, s => s.Folded, (name, s) => new { name, s }, Caseless)
                .Where(pair => pair.name == pair.s.Exact)
                .GroupBy(pair => pair.s.Folded)
                .Select(g => g.Count()),
        ["sorted by both comparers"] = (names, spellings) =>
            names
                .OrderBy(name => name, Caseless)
                .ThenBy(name => name, StringComparer.Ordinal)
                .Join(
                    spellings.OrderBy(s => s.Folded, Caseless).ThenBy(s => s.Folded, StringComparer.Ordinal),
                    name => name,
                    s => s.Folded,
                    (name, s) => new { name, s },
                    Caseless
                )
                .Where(pair => pair.name == pair.s.Exact)
                .Select(pair => pair.name.Length),
    };

    public static TheoryData<string> Cases => [.. Queries.Keys];

    [Theory]
    [MemberData(nameof(Cases))]
    public void TheJoin_GivesWhatLinqGives(string name)
    {
        using DryadContext context = Contexts.Create(Contexts.Tight);
        int[] Run(IQueryable<string> names, IQueryable<string> exact) =>
            [.. Queries[name](names, exact.Select(e => new Spelling(e.ToLowerInvariant(), e))).AsEnumerable().Order()];

        Assert.Equal(Run(Names.AsQueryable(), Names[..60].AsQueryable()), Run(context.From(Names, 3), context.From(Names[..60], 2)));
    }

    private sealed record Spelling(string Folded, string Exact);
}
