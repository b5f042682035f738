using System.Globalization;
using DryadNet.Tests;

namespace DryadNet.Cluster.Tests;

/// <summary>Which calls of a selector are made, and so which exceptions are thrown.</summary>
[Collection(nameof(Everywhere))]
public sealed class EvaluationTests(Everywhere everywhere)
{
    private static readonly CultureInfo Invariant = CultureInfo.InvariantCulture;
    private static readonly string[] BadFirst = ["header", "1", "2", "3"];

    [Fact]
    public void WholeSelectThatCanThrow_IsNotDropped()
    {
        BothFail(q => q.Select(l => int.Parse(l, Invariant)).Count());
        BothFail(q => q.Select(l => new { A = int.Parse(l, Invariant) }).LongCount());
        BothFail(q => q.Select(l => 10 / (l.Length - 6)).Select(n => 1).Sum());
        BothFail(q => q.Select(l => int.Parse(l, Invariant)).Order().Count());
        BothFail(q => q.Join(q, a => a, b => b, (a, b) => int.Parse(a, Invariant)).Count());
        BothFail(q => q.SelectMany(l => new[] { 1, 2 }, (l, n) => int.Parse(l, Invariant)).Count());
        BothFail(q => q.GroupBy(l => l.Length, l => int.Parse(l, Invariant)).Count());
        BothFail(q => q.GroupBy(l => l.Length).Select(g => g.Select(l => int.Parse(l, Invariant)).Count()).Sum());
    }

    [Fact]
    public void MemberThatCallsTheProgram_IsNotDropped()
    {
        BothFail(q => q.Select(l => new { A = Validate(l), B = l.Length }).Sum(r => r.B));
        BothFail(q => q.Select(l => new { Inner = new { A = Validate(l) }, B = l.Length }).Max(r => r.B));
        BothFail(q => q.GroupBy(l => l.Length).Select(g => new { g.Key, Total = g.Sum(l => Validate(l)) }).Select(r => r.Key).ToList());
    }

    [Fact]
    public void Filter_DoesNotPassASelectThatCallsTheProgram()
    {
        BothFail(q => q.Order().Select(l => new { l, A = Validate(l) }).Where(r => r.l != "header").Select(r => r.A).ToList());
        BothFail(q => q.Join(q, a => a, b => b, (a, b) => new { a, B = Validate(b) }).Where(r => r.a.Length == 1).Sum(r => r.B));
        BothFail(q =>
            q.Select(l => new { l.Length, A = Validate(l) }).Join(q.Where(l => l == "1"), r => r.Length, l => l.Length, (r, l) => r.A).Sum()
        );
    }

    [Fact]
    public void Map_MakesEveryCall_ForACount() =>
        everywhere.Each(context =>
        {
            using var folder = new TempFolder();
            string path = folder.Path;
            int Send(int n)
            {
                File.WriteAllText(Path.Combine(path, $"{n}"), "");
                return n;
            }

            Assert.Equal(20, context.From(Enumerable.Range(0, 20).ToArray(), 4).Map(Send).Count());
            Assert.Equal(20, Directory.GetFiles(path).Length);
        });

    [Fact]
    public void ElementsThatLinqJumpsOver_ThrowNothing()
    {
        string[] badLast = [.. BadFirst.Reverse()];
        foreach (
            Func<IQueryable<string>, IQueryable<int>> parse in (Func<IQueryable<string>, IQueryable<int>>[])
                [
                    q => q.Select(l => int.Parse(l, Invariant)),
                    q => q.Select(l => Validate(l)).Select(n => n + 1),
                    q => q.Select(l => Validate(l)).Take(4),
                ]
        )
        {
            everywhere.Same(BadFirst, q => parse(q).Skip(1));
            everywhere.Same(BadFirst, q => parse(q).TakeLast(2));
            everywhere.Same(BadFirst, q => parse(q).Take(1..3));
            everywhere.Same(BadFirst, q => parse(q).Last());
            everywhere.Same(BadFirst, q => parse(q).LastOrDefault(-1));
            everywhere.Same(BadFirst, q => parse(q).ElementAt(2));
            everywhere.Same(BadFirst, q => parse(q).ElementAtOrDefault(9));
            everywhere.Same(BadFirst, q => parse(q).ElementAt(^1));
            everywhere.Same(BadFirst, q => parse(q).Any());
            everywhere.Same(badLast, q => parse(q).SkipLast(1));
        }

        everywhere.Each(context => Assert.Equal([1, 2, 3], context.From(BadFirst, 2).Map(Validate).Skip(1).ToList()));
    }

    [Fact]
    public void ElementsThatLinqGoesThrough_Throw()
    {
        BothFail(q => q.Select(l => Validate(l)).ElementAt(0));
        BothFail(q => q.Select(l => Validate(l)).SkipLast(1).ToList());
        BothFail(q => q.Where(l => l != "2").Select(l => Validate(l)).Skip(1).ToList());
    }

    [Fact]
    public void ClosingOperators_ThrowTheirOwnErrors_AfterASelector() =>
        everywhere.Each(context =>
        {
            IQueryable<int> numbers = context.From(BadFirst, 2).Select(l => Validate(l));
            Assert.Throws<ArgumentOutOfRangeException>("index", () => numbers.ElementAt(4));
            Assert.Throws<ArgumentOutOfRangeException>("index", () => numbers.ElementAt(^5));
            Assert.Throws<InvalidOperationException>(() => numbers.Take(0).Last());
        });

    private static int Validate(string line) => int.Parse(line, Invariant);

    private void BothFail(Func<IQueryable<string>, object> query)
    {
        Outcome expected = Outcome.Of(() => query(BadFirst.AsQueryable()));
        Assert.NotNull(expected.Error);
        everywhere.Each(context => Assert.Null(Outcome.Of(() => query(context.From(BadFirst, 2))).Unwrapped().Difference(expected)));
    }
}
