using System.Linq.Expressions;

namespace DryadNet.Cluster.Tests;

[Collection(nameof(Everywhere))]
public sealed class QuerySizeTests(Everywhere everywhere)
{
    private static readonly ParameterExpression N = Expression.Parameter(typeof(int), "n");
    private static readonly int[] Numbers = [1, 2, 3];

    [Fact]
    public void ChainOfTooManyOperators_IsRefused_HoweverItIsRun()
    {
        Expression<Func<int, bool>> positive = n => n > 0;
        using var folder = new TempFolder();
        Func<IQueryable<int>, object>[] runs =
        [
            q => q.ToList(),
            q => q.Count(),
            q => q.Materialize(),
            q => q.Explain(),
            q => q.WriteRecords(folder["out.bin"]),
        ];

        everywhere.Refused(Numbers, q => Repeat(110_000, q, query => query.Where(positive)).ToList(), "10,000 operators", "Materialize");
        Assert.All(runs, run => everywhere.Refused(Numbers, q => run(Repeat(10_001, q, query => query.AsOrdered())), "10,000 operators"));
    }

    [Fact]
    public void OperatorsOfCapturedQueries_Count() =>
        everywhere.Refused(
            Numbers,
            q =>
            {
                IQueryable<int> other = Repeat(10_001, q, query => query.AsOrdered());
                return q.Count(n => other.Contains(n));
            },
            "10,000 operators"
        );

    [Fact]
    public void LambdaThatIsTooDeepOrTooLarge_IsRefused()
    {
        Expression deep = Repeat<Expression>(200_000, N, sum => Expression.Add(sum, N));
        Expression doubling = Repeat<Expression>(100, N, sum => Expression.Add(sum, sum));
        Expression wide = Expression.ArrayLength(Expression.NewArrayInit(typeof(int), Enumerable.Repeat(N, 200_001)));

        everywhere.Refused(Numbers, q => Select(q, deep).ToList(), "10,000 levels", "Contains");
        everywhere.Refused(Numbers, q => Select(q, doubling).ToList(), "200,000 expression nodes");
        everywhere.Refused(Numbers, q => Select(q, wide).ToList(), "200,000 expression nodes");
    }

    [Fact]
    public void QueriesNestedTooDeeply_AreRefused_AndTheAdviceWorks()
    {
        everywhere.Refused(Numbers, q => Repeat(201, q, before => q.Where(n => before.Contains(n))).ToList(), "200 levels", "Materialize");

        using DryadContext context = DryadContext.Local();
        IQueryable<int> all = context.From(Numbers);
        Assert.Equal(
            Numbers,
            Repeat(101, all, last => Repeat(2, last, before => all.Where(n => before.Contains(n))).Materialize()).Order()
        );
    }

    [Fact]
    public void LambdaJustUnderTheLimitOnDepth_Runs()
    {
        Expression any = Enumerable.Range(2, 9_990).Select(i => Expression.Equal(N, Expression.Constant(i))).Aggregate(Expression.OrElse);

        everywhere.Each(context => Assert.Equal([2, 3], context.From(Numbers).Where(Expression.Lambda<Func<int, bool>>(any, N))));
    }

    [Theory(Explicit = true)]
    [Trait("Runs", "OnRequest")]
    [InlineData("operators")]
    [InlineData("nodes")]
    [InlineData("depth")]
    [InlineData("nesting")]
    public void QueryJustUnderALimit_Runs(string limit) =>
        everywhere.Each(context =>
        {
            IQueryable<int> q = context.From(Numbers);
            (IQueryable<int> query, int sum) = limit switch
            {
                "operators" => (Repeat(9_999, q, query => query.Where(n => n > 1)), 5),
                "nodes" => (
                    Select(q, Expression.ArrayLength(Expression.NewArrayInit(typeof(int), Enumerable.Repeat(N, 199_900)))),
                    599_700
                ),
                "depth" => (Select(q, Repeat<Expression>(9_990, N, total => Expression.Add(total, N))), 6 * 9_991),
                _ => (Repeat(200, q, before => q.Where(n => before.Contains(n))), 6),
            };
            Assert.Equal(sum, query.Sum());
        });

    [Fact]
    public void PartitionCounts_AreLimitedAtTheCall() =>
        everywhere.Each(context =>
        {
            IQueryable<int> q = context.From(Numbers);
            Func<int, IQueryable>[] calls =
            [
                count => context.From(Numbers, count),
                count => context.Range(0, 3, count),
                count => q.HashPartition(n => n, count),
                count => q.RangePartition(n => n, count),
                count => q.RoundRobinPartition(count),
            ];
            foreach (int count in (int[])[0, 65_537, int.MaxValue])
            {
                Assert.All(calls, call => Assert.Contains("65,536", Assert.Throws<ArgumentOutOfRangeException>(() => call(count)).Message));
            }

            Assert.Throws<ArgumentException>(() => q.RangePartitionAt(n => n, new int[65_536]));
        });

    [Fact]
    public void TheMostPartitions_Work() =>
        everywhere.Each(context =>
        {
            using DryadTable<int> table = context.From(Numbers, 65_536).HashPartition(n => n, 65_536).Materialize();
            Assert.Equal((65_536, 6), (table.PartitionCount, table.Sum()));
        });

    private static T Repeat<T>(int times, T start, Func<T, T> step) => Enumerable.Range(0, times).Aggregate(start, (last, _) => step(last));

    private static IQueryable<int> Select(IQueryable<int> source, Expression body) =>
        source.Select(Expression.Lambda<Func<int, int>>(body, N));
}
