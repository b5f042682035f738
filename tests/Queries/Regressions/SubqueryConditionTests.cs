namespace DryadNet.Tests.Regressions;

/// <summary>Which parts of a subquery run early, and what they may throw.</summary>
public sealed class SubqueryConditionTests
{
    private static readonly Person[] People =
    [
        .. Enumerable.Range(0, 30).Select(i => new Person(i, i % 3 == 0 ? null : new Address($"city {i % 11}"))),
    ];

    private static readonly Address[] Shops = [.. Enumerable.Range(0, 40).Select(i => new Address($"city {i % 5}"))];

    private static readonly CallCount KeyCalls = new();

    [Fact]
    public void KeyOfTheElement_BehindANullCheck_DoesNotThrow() =>
        Linq.Same(People, Shops, (people, shops) => people.Select(p => shops.Count(shop => p.Home != null && shop.City == p.Home.City)));

    [Fact]
    public void SubqueryOfANarrowerType_IsSearchedAsTheWiderOne()
    {
        object[] things = ["a", 1, "c", 2.5];
        string[] names = ["a", "b"];
        Linq.Same(things, names, (all, named) => all.Where(thing => named.Contains(thing)));
        Linq.Same(things, names, (all, named) => all.Select(thing => named.FirstOrDefault<object>(name => name.Equals(thing))));
    }

    [Fact]
    public void SubqueryInsideASubquery_RunsOnce()
    {
        static IQueryable<Person> Oldest(IQueryable<Person> people) =>
            people.Where(p => p.Age > people.Where(q => q.Age > people.Average(r => r.Age)).Average(q => q.Age));

        Linq.Same(People, Oldest);
        using DryadContext context = DryadContext.Local();
        Assert.DoesNotContain("whole groups", Oldest(context.From(People)).Explain(), StringComparison.Ordinal);
    }

    [Fact]
    public void EqualityAfterAnotherCorrelatedCondition_IsAJoin()
    {
        static IQueryable<int> Older(IQueryable<Person> people) =>
            people.Select(p => people.Where(q => q.Age > p.Age).Count(q => q.Age % 10 == p.Age % 10));

        Linq.Same(People, Older);
        using DryadContext context = DryadContext.Local();
        Assert.Contains("outer join", Older(context.From(People)).Explain(), StringComparison.Ordinal);
    }

    [Fact]
    public void EqualityInQuerySyntax_AfterAnotherCorrelatedCondition_IsAJoin()
    {
        static IQueryable<int> Older(IQueryable<Person> people) =>
            people.Select(p => (from q in people where q.Age > p.Age where q.Age % 10 == p.Age % 10 select q.Age).Sum());

        Linq.Same(People, Older);
        using DryadContext context = DryadContext.Local();
        Assert.Contains("outer join", Older(context.From(People)).Explain(), StringComparison.Ordinal);
    }

    [Fact]
    public void AggregateAsTheKey_BehindACondition_DoesNotThrow() =>
        Linq.Same(
            People,
            people =>
                people
                    .GroupBy(p => p.Age % 3)
                    .Where(g => g.Key != 0 && people.Any(q => q.Age == g.Max(p => p.Home!.City.Length)))
                    .Select(g => g.Key)
        );

    [Fact]
    public void Contains_InsideANestedLambda_FindsEveryElement() =>
        Linq.Same(
            People,
            people => people.Select(p => Enumerable.Range(p.Age, 9).Count(age => people.Select(q => q.Age * 2).Contains(age)))
        );

    [Fact]
    public void EqualityWithANestedLambdasParameter_DoesNotSearchEveryElement()
    {
        Contexts.RequireEngine();
        using DryadContext context = Contexts.InProcess();
        IQueryable<int> numbers = context.From(Enumerable.Range(0, 1000), 2);
        KeyCalls.Reset();
        Assert.Equal(1999, numbers.Sum(x => new[] { x, x + 1 }.Count(z => numbers.Any(y => Key(y) == z))));
        Assert.InRange(KeyCalls.Value, 1000, 20_000);
    }

    [Fact]
    public void OtherWaysToSayEqual_AreJoinsToo()
    {
        Func<IQueryable<string>, IQueryable>[] queries =
        [
            q => q.Select(x => q.Skip(2).Contains(x, StringComparer.OrdinalIgnoreCase)),
            q => q.Select(x => q.Skip(2).FirstOrDefault(y => y == x, x + "?")),
#pragma warning disable CA1309 // This overload is the one under test.
            q => q.Select(x => q.Skip(2).Count(y => y.Equals(x))),
#pragma warning restore CA1309
        ];
        string[] words = ["a", "b", "A", "c", "c"];
        using DryadContext context = DryadContext.Local();
        foreach (Func<IQueryable<string>, IQueryable> query in queries)
        {
            Linq.Same(words, query);
            Assert.Matches(
                @"(outer|mark) join on \[\w",
                ((DryadNet.Operators.IDryadProvider)context.Provider).Explain(query(context.From(words)).Expression, ExplainFormat.Text)
            );
        }
    }

    [Theory]
    [InlineData(StringComparison.OrdinalIgnoreCase)]
    [InlineData(StringComparison.CurrentCulture)]
    public void EqualityOfStringsByAComparison_IsAJoinByKey(StringComparison how)
    {
        StringComparer comparer = StringComparer.FromComparison(how);
        Func<IQueryable<string?>, IQueryable>[] queries =
        [
            q => q.Select(x => q.Skip(2).Count(y => string.Equals(x, y, how))),
            q => q.Select(x => q.Skip(2).Count(y => y != null && y.Equals(x, how))),
            q => q.Select(x => q.Skip(2).Count(y => comparer.Equals(y, x))),
            q => from x in q from y in q where string.Equals(x, y, how) select x + y,
        ];
        string?[] words = ["é", null, "É", "e\u0301", null, "", "é"];
        using DryadContext context = DryadContext.Local();
        foreach (Func<IQueryable<string?>, IQueryable> query in queries)
        {
            Linq.Same(words, query);
            Assert.Matches(
                @"join on \[\w",
                ((DryadNet.Operators.IDryadProvider)context.Provider).Explain(query(context.From(words)).Expression, ExplainFormat.Text)
            );
        }

        string?[] many = [.. Enumerable.Repeat(words, 20).SelectMany(word => word)];
        Linq.Same(words, many, (a, b) => a.Select(x => new[] { x, "E" }.Sum(z => b.Count(y => string.Equals(y, z, how)))));
    }

    private static int Key(int n)
    {
        KeyCalls.Next();
        return n;
    }

    private sealed record Address(string City);

    private sealed record Person(int Age, Address? Home);
}
