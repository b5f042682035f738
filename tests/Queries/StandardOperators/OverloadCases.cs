using System.Collections;
using System.Linq.Expressions;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace DryadNet.Tests.StandardOperators;

internal static class OverloadCases
{
    private static readonly string?[][] Texts =
    [
        [],
        ["a"],
        [null],
        ["a", "a", "A", "a"],
        [null, "bb", null],
        ["c", "A", "bb", "a", null, "BB", "é", "", "a text that is too long to lie inline", "c", null, "Ab", "a"],
    ];

    // The sums of the last two overflow, and no part of them does unless the whole does.
    private static readonly int?[][] Numbers =
    [
        [],
        [7],
        [null],
        [3, 3, 3],
        [null, -5, null, 2, 9, 0, 2],
        [int.MaxValue, null, int.MaxValue, 1],
        [int.MinValue, int.MinValue],
    ];

    private static readonly IEnumerable<string?> InMemory = ["a", null, "BB", "A", "z"];
    private static readonly StringComparer NoCase = StringComparer.OrdinalIgnoreCase;
    private static readonly IComparer<int?> Descending = new Reversed<int?>();

    public static IEnumerable<OverloadCase> All() => [.. Elementwise(), .. Keyed(), .. Closing(), .. Arithmetic()];

    private static OverloadCase[] Elementwise() =>
        [
            Text((q, other) => q.Where(s => s != null && s.Length == 1)),
            Text((q, other) => q.Where((s, i) => i % 2 == 0 || s == null)),
            Text((q, other) => q.Select(s => new { Text = s, Twice = s + s })),
            Text((q, other) => q.Select((s, i) => s + i)),
            Text((q, other) => q.SelectMany(s => s ?? "?")),
            Text((q, other) => q.SelectMany((s, i) => Enumerable.Repeat(s, i % 3))),
            Text((q, other) => q.SelectMany(s => s ?? "", (s, c) => new { s, c })),
            Text((q, other) => q.SelectMany((s, i) => Enumerable.Range(i, i % 3), (s, n) => s + n)),
            Text((q, other) => q.Select(s => s == "a" ? (object)1 : s).OfType<string>()),
            Text((q, other) => q.Select(s => s == "bb" ? (object)1 : s).Cast<string>(), Expect.MayWrap),
            Text((q, other) => q.AsEnumerable().AsQueryable()),
            Text((q, other) => ((IEnumerable)q).AsQueryable()),
            Text((q, other) => q.Take(3)),
            Text((q, other) => q.Take(0)),
            Text((q, other) => q.Take(-1)),
            Text((q, other) => q.Take(new Range(1, 4))),
            Text((q, other) => q.Take(new Range(Index.FromEnd(4), Index.FromEnd(1)))),
            Text((q, other) => q.Take(new Range(2, Index.FromEnd(2)))),
            Text((q, other) => q.Take(new Range(Index.FromEnd(5), 4))),
            Text((q, other) => q.TakeLast(2)),
            Text((q, other) => q.TakeLast(-1)),
            Text((q, other) => q.TakeWhile(s => s != null)),
            Text((q, other) => q.TakeWhile((s, i) => i < 4 && s != "bb")),
            Text((q, other) => q.Skip(2)),
            Text((q, other) => q.Skip(-1)),
            Text((q, other) => q.SkipLast(2)),
            Text((q, other) => q.SkipWhile(s => s != null)),
            Text((q, other) => q.SkipWhile((s, i) => i < 4 && s != "bb")),
            Text((q, other) => q.Reverse()),
            Text((q, other) => q.Index()),
            Text((q, other) => q.Chunk(2)),
            Text((q, other) => q.Chunk(0), Expect.MayWrap),
            Text((q, other) => q.Append("end")),
            Text((q, other) => q.Prepend("start")),
            Text((q, other) => q.DefaultIfEmpty()),
            Text((q, other) => q.DefaultIfEmpty("none")),
            Text((q, other) => q.Concat(other)),
            Text((q, other) => q.Concat(InMemory)),
            Text((q, other) => q.Zip(other)),
            Text((q, other) => q.Zip(InMemory)),
            Text((q, other) => q.Zip(other, (a, b) => a + b)),
            Text((q, other) => q.Zip(other, q.Skip(1))),
            Text((q, other) => q.Shuffle(), Expect.AnyOrder),
            Text((q, other) => q.Order()),
            Text((q, other) => q.Order(StringComparer.OrdinalIgnoreCase)),
            Text((q, other) => q.OrderDescending()),
            Text((q, other) => q.OrderDescending(StringComparer.Ordinal)),
            Text((q, other) => q.OrderBy(s => Length(s))),
            Text((q, other) => q.OrderBy(s => s, StringComparer.OrdinalIgnoreCase)),
            Text((q, other) => q.OrderByDescending(s => Length(s))),
            Text((q, other) => q.OrderByDescending(s => s, StringComparer.OrdinalIgnoreCase)),
            Text((q, other) => q.OrderBy(s => Length(s)).ThenBy(s => s)),
            Text((q, other) => q.OrderBy(s => Length(s)).ThenBy(s => s, StringComparer.OrdinalIgnoreCase)),
            Text((q, other) => q.OrderBy(s => Length(s)).ThenByDescending(s => s)),
            Text((q, other) => q.OrderByDescending(s => Length(s)).ThenByDescending(s => s, StringComparer.OrdinalIgnoreCase)),
        ];

    private static OverloadCase[] Keyed() =>
        [
            Text((q, other) => q.Distinct()),
            Text((q, other) => q.Distinct(NoCase)),
            Text((q, other) => q.DistinctBy(s => Length(s))),
            Text((q, other) => q.DistinctBy(s => s, NoCase)),
            Text((q, other) => q.Union(other)),
            Text((q, other) => q.Union(InMemory, NoCase)),
            Text((q, other) => q.UnionBy(other, s => Length(s))),
            Text((q, other) => q.UnionBy(other, s => s, NoCase)),
            Text((q, other) => q.Intersect(other)),
            Text((q, other) => q.Intersect(other, NoCase)),
            Text((q, other) => q.IntersectBy(other.Select(s => Length(s)), s => Length(s))),
            Text((q, other) => q.IntersectBy(InMemory, s => s, NoCase)),
            Text((q, other) => q.Except(other)),
            Text((q, other) => q.Except(other, NoCase)),
            Text((q, other) => q.ExceptBy(other.Select(s => Length(s)), s => Length(s))),
            Text((q, other) => q.ExceptBy(InMemory, s => s, NoCase)),
            Text((q, other) => q.GroupBy(s => Length(s))),
            Text((q, other) => q.GroupBy(s => s, NoCase)),
            Text((q, other) => q.GroupBy(s => Length(s), s => s + "!")),
            Text((q, other) => q.GroupBy(s => s, s => s + "!", NoCase)),
            Text(
                (q, other) =>
                    q.GroupBy(
                        s => Length(s),
                        (k, g) =>
                            new
                            {
                                k,
                                Count = g.Count(),
                                Last = g.Last(),
                            }
                    )
            ),
            Text((q, other) => q.GroupBy(s => s, (k, g) => k + string.Join("|", g), NoCase)),
            Text((q, other) => q.GroupBy(s => s, s => Length(s), (k, g) => new { k, Sum = g.Sum() })),
            Text((q, other) => q.GroupBy(s => s, s => s + "!", (k, g) => new { k, All = g.ToList() }, NoCase)),
            Text((q, other) => q.CountBy(s => s ?? "none")),
            Text((q, other) => q.CountBy(s => s ?? "none", NoCase)),
            Text((q, other) => q.AggregateBy(s => s ?? "none", ">", (all, s) => all + s, NoCase)),
            Text((q, other) => q.AggregateBy(s => Length(s) ?? -1, k => k + ":", (all, s) => all + s)),
            Text((q, other) => q.Join(other, a => Length(a), b => Length(b), (a, b) => a + b)),
            Text((q, other) => q.Join(InMemory, a => a, b => b, (a, b) => new { a, b }, NoCase)),
            Text((q, other) => q.LeftJoin(other, a => Length(a), b => Length(b), (a, b) => new { a, b })),
            Text((q, other) => q.LeftJoin(other, a => a, b => b, (a, b) => new { a, b }, NoCase)),
            Text((q, other) => q.RightJoin(other, a => Length(a), b => Length(b), (a, b) => new { a, b })),
            Text((q, other) => q.RightJoin(other, a => a, b => b, (a, b) => new { a, b }, NoCase)),
            Text((q, other) => q.GroupJoin(other, a => Length(a), b => Length(b), (a, g) => new { a, All = g.ToList() })),
            Text((q, other) => q.GroupJoin(other, a => a, b => b, (a, g) => new { a, Count = g.Count() }, NoCase)),
        ];

    private static OverloadCase[] Closing() =>
        [
            Text((q, other) => q.First()),
            Text((q, other) => q.First(s => Length(s) == 2)),
            Text((q, other) => q.FirstOrDefault()),
            Text((q, other) => q.FirstOrDefault("none")),
            Text((q, other) => q.FirstOrDefault(s => Length(s) == 2)),
            Text((q, other) => q.FirstOrDefault(s => Length(s) == 2, "none")),
            Text((q, other) => q.Last()),
            Text((q, other) => q.Last(s => Length(s) == 2)),
            Text((q, other) => q.LastOrDefault()),
            Text((q, other) => q.LastOrDefault("none")),
            Text((q, other) => q.LastOrDefault(s => Length(s) == 2)),
            Text((q, other) => q.LastOrDefault(s => Length(s) == 2, "none")),
            Text((q, other) => q.Single()),
            Text((q, other) => q.Single(s => Length(s) == 2)),
            Text((q, other) => q.SingleOrDefault()),
            Text((q, other) => q.SingleOrDefault("none")),
            Text((q, other) => q.SingleOrDefault(s => Length(s) == 2)),
            Text((q, other) => q.SingleOrDefault(s => Length(s) == 2, "none")),
            Text((q, other) => q.ElementAt(2)),
            Text((q, other) => q.ElementAt(-1)),
            Text((q, other) => q.ElementAt(Index.FromStart(1))),
            Text((q, other) => q.ElementAt(Index.FromEnd(2))),
            Text((q, other) => q.ElementAt(Index.FromEnd(0))),
            Text((q, other) => q.ElementAtOrDefault(2)),
            Text((q, other) => q.ElementAtOrDefault(-1)),
            Text((q, other) => q.ElementAtOrDefault(Index.FromStart(1))),
            Text((q, other) => q.ElementAtOrDefault(Index.FromEnd(2))),
            Text((q, other) => q.ElementAtOrDefault(Index.FromEnd(0))),
            Text((q, other) => q.Any()),
            Text((q, other) => q.Any(s => s == null)),
            Text((q, other) => q.All(s => s != null)),
            Text((q, other) => q.Count()),
            Text((q, other) => q.Count(s => s == "a")),
            Text((q, other) => q.LongCount()),
            Text((q, other) => q.LongCount(s => s != "a")),
            Text((q, other) => q.Contains(null)),
            Text((q, other) => q.Contains("BB", NoCase)),
            Text((q, other) => q.SequenceEqual(other)),
            Text((q, other) => q.SequenceEqual(other.Select(s => s == null ? null : s.ToUpperInvariant()), NoCase)),
            Text((q, other) => q.Aggregate((a, b) => a + "," + b)),
            Text((q, other) => q.Aggregate(1, (hash, s) => (hash * 31) + (Length(s) ?? 7))),
            Text((q, other) => q.Aggregate("", (all, s) => s + all, all => all + all.Length)),
            Text((q, other) => q.Min()),
            Text((q, other) => q.Min(StringComparer.OrdinalIgnoreCase)),
            Text((q, other) => q.Min(s => Length(s))),
            Text((q, other) => q.Min(s => Length(s) ?? 1)),
            Text((q, other) => q.MinBy(s => Length(s))),
            Text((q, other) => q.MinBy(s => Length(s) ?? 1)),
            Text((q, other) => q.MinBy(s => Length(s), Descending)),
            Obsolete(nameof(Queryable.MinBy)),
            Text((q, other) => q.Max()),
            Text((q, other) => q.Max(StringComparer.OrdinalIgnoreCase)),
            Text((q, other) => q.Max(s => Length(s))),
            Text((q, other) => q.Max(s => Length(s) ?? 1)),
            Text((q, other) => q.MaxBy(s => Length(s))),
            Text((q, other) => q.MaxBy(s => Length(s) ?? 1)),
            Text((q, other) => q.MaxBy(s => Length(s), Descending)),
            Obsolete(nameof(Queryable.MaxBy)),
        ];

    private static OverloadCase[] Arithmetic() =>
        [
            Number((q, other) => q.Select(n => n ?? 0).Sum()),
            Number((q, other) => q.Sum(n => n ?? 0)),
            Number((q, other) => q.Select(n => n).Sum()),
            Number((q, other) => q.Sum(n => n)),
            Number((q, other) => q.Select(n => (n ?? 0) * 4_000_000_000L).Sum()),
            Number((q, other) => q.Sum(n => (n ?? 0) * 4_000_000_000L)),
            Number((q, other) => q.Select(n => n * 4_000_000_000L).Sum()),
            Number((q, other) => q.Sum(n => n * 4_000_000_000L)),
            Number((q, other) => q.Select(n => (n ?? 0) % 1000 / 4f).Sum()),
            Number((q, other) => q.Sum(n => (n ?? 0) % 1000 / 4f)),
            Number((q, other) => q.Select(n => n % 1000 / 4f).Sum()),
            Number((q, other) => q.Sum(n => n % 1000 / 4f)),
            Number((q, other) => q.Select(n => (n ?? 0) / 4.0).Sum()),
            Number((q, other) => q.Sum(n => (n ?? 0) / 4.0)),
            Number((q, other) => q.Select(n => n / 4.0).Sum()),
            Number((q, other) => q.Sum(n => n / 4.0)),
            Number((q, other) => q.Select(n => (n ?? 0) * 0.10m).Sum()),
            Number((q, other) => q.Sum(n => (n ?? 0) * 0.10m)),
            Number((q, other) => q.Select(n => n * 0.10m).Sum()),
            Number((q, other) => q.Sum(n => n * 0.10m)),
            Number((q, other) => q.Select(n => n ?? 0).Average()),
            Number((q, other) => q.Average(n => n ?? 0)),
            Number((q, other) => q.Select(n => n).Average()),
            Number((q, other) => q.Average(n => n)),
            Number((q, other) => q.Select(n => (n ?? 0) * 4_000_000_000L).Average()),
            Number((q, other) => q.Average(n => (n ?? 0) * 4_000_000_000L)),
            Number((q, other) => q.Select(n => n * 4_000_000_000L).Average()),
            Number((q, other) => q.Average(n => n * 4_000_000_000L)),
            Number((q, other) => q.Select(n => (n ?? 0) % 1000 / 4f).Average()),
            Number((q, other) => q.Average(n => (n ?? 0) % 1000 / 4f)),
            Number((q, other) => q.Select(n => n % 1000 / 4f).Average()),
            Number((q, other) => q.Average(n => n % 1000 / 4f)),
            Number((q, other) => q.Select(n => (n ?? 0) / 4.0).Average()),
            Number((q, other) => q.Average(n => (n ?? 0) / 4.0)),
            Number((q, other) => q.Select(n => n / 4.0).Average()),
            Number((q, other) => q.Average(n => n / 4.0)),
            Number((q, other) => q.Select(n => (n ?? 0) * 0.10m).Average()),
            Number((q, other) => q.Average(n => (n ?? 0) * 0.10m)),
            Number((q, other) => q.Select(n => n * 0.10m).Average()),
            Number((q, other) => q.Average(n => n * 0.10m)),
        ];

    private static int? Length(string? text) => text?.Length;

    private static OverloadCase<string?> Text(
        Expression<Func<IQueryable<string?>, IQueryable<string?>, object?>> query,
        Expect expect = Expect.Exact,
        [CallerArgumentExpression(nameof(query))] string text = ""
    ) => new(query, text, expect, Texts);

    /// <summary>
    /// The overload whose comparer is declared for elements, not keys. C# no longer chooses it, but old binaries call it.
    /// </summary>
    private static OverloadCase<string?> Obsolete(string name)
    {
        MethodInfo method = typeof(Queryable).GetMethods().Single(m => m.Name == name && m.IsDefined(typeof(ObsoleteAttribute)));
        Expression<Func<IQueryable<string?>, IQueryable<string?>, object?>> model = (q, other) => q.MinBy(s => s, NoCase);
        Expression call = Expression.Call(
            method.MakeGenericMethod(typeof(string), typeof(string)),
            ((MethodCallExpression)model.Body).Arguments
        );
        return Text(model.Update(call, model.Parameters), Expect.Exact, $"(q, other) => q.{name}(s => s, NoCase), the obsolete overload");
    }

    private static OverloadCase<int?> Number(
        Expression<Func<IQueryable<int?>, IQueryable<int?>, object?>> query,
        [CallerArgumentExpression(nameof(query))] string text = ""
    ) => new(query, text, Expect.Exact, Numbers);
}
