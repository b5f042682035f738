namespace DryadNet.Tests.Regressions;

/// <summary>An equality that became a key throws for the pairs for which LINQ evaluates it, and for no others.</summary>
public sealed class ThrowingKeyTests
{
    private static readonly Dictionary<string, Func<IQueryable<int>, IQueryable<int>, object?>> Queries = new()
    {
        ["inner key"] = (a, b) => a.Select(x => b.Any(y => 12 / y == x)),
        ["outer key"] = (a, b) => a.Select(x => b.Count(y => y > 2 && y == 12 / x)),
        ["inner key behind a condition"] = (a, b) => a.Select(x => b.FirstOrDefault(y => y < x && 12 / y == x)),
        ["outer key behind a condition"] = (a, b) => a.Select(x => b.Count(y => y < x && y == 12 / x)),
        ["both behind a key"] = (a, b) => a.Select(x => b.Where(y => y % 2 == x % 2 && 12 / y == 12 / x).ToList()),
        ["key of a nested lambda"] = (a, b) => a.Select(x => new[] { x, x + 1 }.Sum(z => b.Count(y => y < z && 12 / y == 12 / z))),
        ["pairs"] = (a, b) => from x in a from y in b where y < x && 12 / y == 12 / x select x * 100 + y,
        ["pairs behind a sequence that may be empty"] = (a, b) =>
            from x in a
            from y in b
            from z in Enumerable.Repeat(x, x * x)
            where 12 / x == y
            select z,
        ["pairs with a firm key"] = (a, b) =>
            a.AsOrdered().Join(b, x => x % 2, y => y % 2, (x, y) => new { x, y }).Where(p => p.y < p.x + 1 && 12 / p.y == p.x),
    };

    private static readonly (int[] Outer, int[] Inner)[] Inputs =
    [
        ([4, 6, 3], [3, 2, 4, 2]),
        ([4, 6], [3, 2, 0]),
        ([4, 6], [3, 0, 2]),
        ([-3, -4, -1], [0, -4, -6, -3]),
        ([0, 4, 3], [3, 4, 1]),
        ([0, 4], [3, -1]),
        ([0, 1], [1, 1]),
        ([3, 5], [0, 3]),
        ([0, 2], []),
        ([], [0]),
        ([5, 20], [.. Enumerable.Range(1, 30)]),
        ([5, 20], [.. Enumerable.Range(-5, 30)]),
    ];

    public static TheoryData<string> Names => [.. Queries.Keys];

    [Theory]
    [MemberData(nameof(Names))]
    public void AKey_ThrowsWhereLinqEvaluatesIt(string name)
    {
        using DryadContext context = Contexts.Create(Contexts.Tight with { MaxAttempts = 1 });
        foreach ((int[] outer, int[] inner) in Inputs)
        {
            Outcome actual = Outcome.Of(() => Queries[name](context.From(outer, 2), context.From(inner, 2))).Unwrapped();
            string? wrong = actual.Difference(Outcome.Of(() => Queries[name](outer.AsQueryable(), inner.AsQueryable())));
            Linq.Check(wrong is null ? null : $"[{string.Join(", ", outer)}] and [{string.Join(", ", inner)}]: {wrong}");
        }
    }
}
