using System.Linq.Expressions;

namespace DryadNet.Tests.Operators;

public sealed class SubqueryTests
{
    private static readonly int[] Numbers = [.. Enumerable.Range(0, 40)];
    private static readonly int?[] Sparse = [3, null, 3, 10, 21, 0, null, 77];
    private static readonly CallCount Calls = new();

    [Fact]
    public void Scalar_IsUsableInAnyLambda() =>
        Linq.Same(Numbers, q => q.Where(n => n > q.Average()).OrderBy(n => n % q.Count(m => m < 7)).Select(n => n - q.Max()));

    [Fact]
    public void Subquery_RunsOnce_InTheSameJob()
    {
        var jobs = new JobLog();
        using DryadContext context = Contexts.InProcess(new() { Progress = jobs });
        IQueryable<int> counted = context.From(Numbers, 2).Select(n => Counted(n));
        Calls.Reset();
        Assert.Equal(20, context.From(Numbers, 3).Count(n => n > counted.Average()));
        Assert.Equal(Numbers.Length, Calls.Value);
        Assert.Single(jobs.Ended);
    }

    [Fact]
    public void Correlated_ByEquality_KeepsOrderAndDuplicates() =>
        Linq.Same(
            Sparse,
            Sparse[1..],
            (a, b) =>
                a.Select(x => new
                {
                    Any = b.Any(y => y == x),
                    All = b.All(y => y != x),
                    Has = b.Contains(x),
                    Count = b.Count(y => x == y),
                    Sum = b.Where(y => y == x).Sum(),
                    First = b.Where(y => y % 3 == x % 3).Select(y => y + 1).FirstOrDefault(),
                })
        );

    [Fact]
    public void Correlated_ByEqualityOfDoubles_FollowsTheOperator() =>
        Linq.Same(
            [double.NaN, 0.0, 1.0],
            [double.NaN, -0.0],
            (a, b) => a.Select(x => new { Operator = b.Any(y => y == x), Method = b.Contains(x) })
        );

    [Fact]
    public void Correlated_ByEqualityAndMore_GivesLinqsAnswer() =>
        Linq.Same(Numbers, Numbers, (a, b) => a.Where(x => b.Any(y => y % 7 == x % 7 && y > x + 10 && y % 2 == x % 2)));

    [Fact]
    public void Correlated_WithoutEquality_GivesLinqsAnswer() =>
        Linq.Same(Numbers, Sparse, (a, b) => a.Select(x => b.Count(y => y < x || y == null)));

    [Fact]
    public void Correlated_TwoLevelsDeep_GivesLinqsAnswer() =>
        Linq.Same(Numbers[..12], Sparse, (a, b) => a.Where(x => b.Any(y => y % 4 == x % 4 && a.Any(z => z == y + x))));

    [Fact]
    public void Correlated_MayReturnItsElements() =>
        Linq.Same(
            Numbers[..8],
            Numbers,
            (a, b) => a.Select(x => b.Where(y => y % 8 == x).OrderByDescending(y => y % 3).ThenBy(y => y).Take(3).ToList())
        );

    [Fact]
    public void CorrelatedThenBy_BreaksTheTiesOfAnIndependentSort() =>
        Linq.Same(
            Numbers,
            q =>
            {
                IOrderedQueryable<int> sorted = q.OrderBy(y => y % 3);
                return q.Select(x => sorted.ThenBy(y => Math.Abs(y - x)).First() - q.OrderBy(y => y % 2).ThenBy(y => y % (x + 1)).Last());
            }
        );

    [Fact]
    public void Correlated_MayTakeItsLambdasFromVariablesAndMethods()
    {
        Expression<Func<int, bool>> isLarge = y => y > 20;
        Linq.Same(Numbers, q => q.Select(x => q.Where(y => y % 7 == x).Count(isLarge) + q.Count(Below(x))));
    }

    [Fact]
    public void SubqueryKeptByLet_IsCompiledWithTheJob()
    {
        static IQueryable<int> Latest(IQueryable<int> q) =>
            from x in q
            let mine = q.Where(y => y % 7 == x % 7).OrderDescending()
            orderby x % 3
            select mine.First(y => y <= x);

        Linq.Same(Numbers, Latest);
        using DryadContext context = DryadContext.Local();
        Assert.DoesNotContain("Linq.Queryable.First", Latest(context.From(Numbers)).Explain(ExplainFormat.Code));
    }

    [Fact]
    public void SubqueryKeptInATable_CanBeQueriedLater()
    {
        using DryadContext context = Contexts.Create();
        IQueryable<int> numbers = context.From(Numbers, 2);
        using var table = numbers.Take(3).Select(x => new { x, Mine = numbers.Where(y => y / (x + 1) >= 0 && y % 9 == x) }).Materialize();
        Assert.Equal([5, 4, 4], table.Select(row => row.Mine.Count(y => y >= row.x * 2)));
    }

    [Fact]
    public void Subquery_InsideAGroupsLambda_GivesLinqsAnswer() =>
        Linq.Same(Numbers, Sparse, (a, b) => a.GroupBy(x => x % 4).Select(g => g.Count(x => b.Contains(x)) + b.Count(y => y % 4 == g.Key)));

    [Fact]
    public void FromFromWhere_MatchesNullsAsTheOperatorDoes_AndKeepsOrder() =>
        Linq.Same(Sparse, Sparse, (a, b) => from x in a from y in b where x == y select new { x, y });

    [Fact]
    public void FromFrom_WithoutACondition_IsTheCrossProduct() =>
        Linq.Same(Numbers, Sparse, (a, b) => from x in a from y in b select x * y);

    [Fact]
    public void FromFrom_WithDefaultIfEmpty_IsALeftJoin() =>
        Linq.Same(Numbers, Sparse, (a, b) => from x in a from y in b.Where(y => y == x).DefaultIfEmpty() select new { x, y });

    [Fact]
    public void Subquery_ThatNoElementReaches_DoesNotThrow()
    {
        Linq.Same(Numbers, Array.Empty<int>(), (a, b) => a.Select(x => x < 0 ? b.First() : x));
        Linq.Same(Numbers, Array.Empty<int>(), (a, b) => a.Where(x => x < 0).Select(x => b.Max()));
        Linq.Same(Numbers, [0], (a, b) => a.Select(x => x < 0 ? b.Sum(y => 1 / y) : x));
        Linq.Same(Numbers, [1, 2], (a, b) => a.Select(x => b.Any(y => y == x) ? b.Where(y => y == x).Max() : -1));
        Linq.Same(Numbers, [1, 2], (a, b) => a.Where(x => x != 0 && b.Any(y => y == 10 / x)));
        Linq.Same(Numbers, [0, 2], (a, b) => a.Where(x => b.Any(y => y != 0 && 10 / y == x)));
    }

    [Fact]
    public void Subquery_ThatAnElementReaches_Throws()
    {
        Linq.BothThrow<InvalidOperationException>(from =>
        {
            IQueryable<int> none = from([]);
            return from([1, 2]).Select(x => x > 1 ? none.First() : x);
        });
        Linq.BothThrow<InvalidOperationException>(from =>
        {
            IQueryable<int> other = from([1, 1]);
            return from([1, 2]).Select(x => other.SingleOrDefault(y => y == x));
        });
    }

    [Fact]
    public void Subquery_OverATable_ReadsIt()
    {
        using DryadContext context = Contexts.Create();
        using DryadTable<int> table = context.From([2, 4]).Materialize();
        Assert.Equal([4, 6], context.From(Numbers, 2).Where(n => table.Contains(n)).Select(n => n + table.RecordCount));
    }

    private static Expression<Func<int, bool>> Below(int limit) => y => y < limit;

    private static int Counted(int n)
    {
        Calls.Next();
        return n;
    }
}
