using System.Collections;
using System.Linq.Expressions;
using LinqKit;
using LinqKit.Core;

namespace DryadNet.Cluster.Tests;

/// <summary>DryadNet's own operators on a query whose provider another library has wrapped.</summary>
[Collection(nameof(Everywhere))]
public sealed class WrappedProviderTests(Everywhere everywhere) : IDisposable
{
    private static readonly Expression<Func<int, bool>> IsEven = n => n % 2 == 0;
    private static readonly int[] Numbers = [1, 2, 3, 4];

    private readonly TempFolder _folder = new();

    public void Dispose() => _folder.Dispose();

    [Fact]
    public void Map_RunsOnTheWorkers_AndTheWrapperStays()
    {
        IQueryable<int> mapped = everywhere.OnCluster.From(Numbers).AsExpandable().Map(_ => Environment.ProcessId);

        Assert.DoesNotContain(Environment.ProcessId, mapped.ToList());
        everywhere.Same(Numbers, q => q.AsExpandable().Map(n => n + 1).Where(n => IsEven.Invoke(n)));
    }

    [Fact]
    public void EveryWayToRun_GoesThroughTheWrapper() =>
        everywhere.Each(context =>
        {
            IQueryable<int> source = context.From(Numbers);
            IQueryable<int>[] evens =
            [
                source.AsExpandable().Where(n => IsEven.Invoke(n)),
                new EvensOnly<int>(source),
                new EvensOnly<int>(source.AsExpandable()),
            ];
            foreach (IQueryable<int> query in evens)
            {
                using DryadTable<int> table = query.Materialize();
                using DryadTable<int> looped = query.DoWhile(
                    q => q,
                    (_, _) => false,
                    cancellationToken: TestContext.Current.CancellationToken
                );
                query.Map(n => $"{n}").WriteLines(_folder["written.txt"]);
                context.Submit(DryadOutput.Lines(query.Map(n => $"{n}"), _folder["submitted.txt"])).Wait();

                Assert.All([query, table, looped, query.StreamAsync().ToBlockingEnumerable()], rows => Assert.Equal([2, 4], rows));
                Assert.All(["written.txt", "submitted.txt"], name => Assert.Equal("2\n4\n", File.ReadAllText(_folder[name])));
                Assert.Equal(6, query.Fold(() => 0, (sum, n) => sum + n, (a, b) => a + b));
                Assert.Equal(6, query.EvaluateAsync(q => q.Sum(), TestContext.Current.CancellationToken).Result);
                Assert.Contains("Where", query.Explain());
                Assert.Equal(2, source.Count(n => query.Contains(n)));
                Assert.Equal(4, source.Join(query, n => n, n => n, (n, _) => n).Max());
            }
        });

    [Fact]
    public void WithSource_SeesTheFiles() =>
        everywhere.Each(context =>
            Assert.EndsWith("in.txt", context.ReadLines(_folder.Write("in.txt", "a\n")).AsExpandable().WithSource().Single().Uri)
        );

    [Fact]
    public void Token_ReachesTheJob_AndTheLambdaIsExpanded() =>
        everywhere.Each(context =>
        {
            using var cancellation = new CancellationTokenSource();
            IQueryable<int> source = context.From(Numbers).AsExpandable();
            Assert.Equal(2, source.EvaluateAsync(q => q.Count(n => IsEven.Invoke(n)), cancellation.Token).Result);

            // It is cancelled after the task has started, so only the job can notice.
            Task<int> count = source.EvaluateAsync(q => Cancel(cancellation) + q.Count(), cancellation.Token);

            Assert.ThrowsAny<OperationCanceledException>(() => count.GetAwaiter().GetResult());
        });

    [Fact]
    public void LargeQuery_WithComposedPredicates_GivesLinqsAnswer()
    {
        Expression<Func<int, bool>> wanted = PredicateBuilder.New<int>(false).Or(IsEven).Or(n => n % 7 == 0).And(n => n > 10);

        everywhere.Same(Enumerable.Range(0, 30_000), q => q.AsExpandable().Where(wanted).Map(n => $"{n % 9000}").Distinct().Order());
        everywhere.Same(Numbers, q => q.Join(q.AsExpandable().Where(n => IsEven.Invoke(n)), n => n, n => n, (a, b) => a + b));
    }

    [Fact]
    public void QueryOfAContext_IsAnInputOfAQueryInMemory() =>
        everywhere.Each(context =>
        {
            IQueryable<int> evens = context.From(Numbers).Map(n => n * 2).Where(n => n < 5);
            Assert.Equal([2, 4], Numbers.AsQueryable().Join(evens, n => n, n => n, (n, _) => n));
            Assert.Equal([1, 3], Numbers.AsQueryable().Except(evens));
            Assert.Equal(8, Numbers.AsQueryable().Concat(context.From(Numbers)).Count());
        });

    [Fact]
    public void WrapperOfAList_StaysInMemory() => Assert.Equal([2, 3, 4, 5], Numbers.AsQueryable().AsExpandable().Map(n => n + 1));

    [Fact]
    public void EvaluateAsync_TakesLambdasForDelegates()
    {
        int step = 10;

        everywhere.Same(
            Numbers,
            q => q.EvaluateAsync(all => all.Fold(() => 0, (sum, n) => sum + (n * step), (a, b) => a + b, default), default).Result
        );
        everywhere.Same(
            Numbers,
            q =>
                q.EvaluateAsync(
                    all =>
                        all.Map(n => n + step)
                            .FlatMap(n => new[] { n, n })
                            .Apply(rows => rows.Skip(1))
                            .SlidingWindow(2, pair => pair[0] * pair[1])
                            .FoldBy(n => n % 2, () => 0, (sum, n) => sum + n, (a, b) => a + b, null)
                            .Max(pair => pair.Value) + all.Count(),
                    default
                ).Result
        );
    }

    [Fact]
    public void Provider_RefusesNull_AndExecutesAQueryAsItself() =>
        everywhere.Each(context =>
        {
            IQueryable<int> query = context.From(Numbers);
            IQueryProvider provider = query.Provider;
            Func<object>[] calls =
            [
                () => provider.CreateQuery(null),
                () => provider.CreateQuery<int>(null),
                () => provider.Execute(null),
                () => provider.Execute<int>(null),
            ];

            Assert.All(calls, call => Assert.Throws<ArgumentNullException>("expression", call));
            Assert.Equal(Numbers, provider.Execute<IEnumerable<int>>(query.Expression));
        });

    private static int Cancel(CancellationTokenSource cancellation)
    {
        cancellation.Cancel();
        return 0;
    }

    /// <summary>A wrapper that hides the query in it, and rewrites only when it is run: it reads just the even numbers.</summary>
    private sealed class EvensOnly<T>(IQueryable<int> inner, Expression expression = null) : IQueryable<T>, IQueryProvider
    {
        public Type ElementType => typeof(T);

        public Expression Expression => expression ?? Expression.Constant(this, typeof(IQueryable<T>));

        public IQueryProvider Provider => this;

        public IQueryable CreateQuery(Expression query) => throw new NotSupportedException();

        public IQueryable<TNext> CreateQuery<TNext>(Expression query) => new EvensOnly<TNext>(inner, query);

        public object Execute(Expression query) => throw new NotSupportedException();

        public TResult Execute<TResult>(Expression query) => inner.Provider.Execute<TResult>(new Filter(inner).Visit(query));

        public IEnumerator<T> GetEnumerator() => Execute<IEnumerable<T>>(Expression).GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();
    }

    private sealed class Filter(IQueryable<int> inner) : System.Linq.Expressions.ExpressionVisitor
    {
        protected override Expression VisitConstant(ConstantExpression node) =>
            node.Value is EvensOnly<int> ? inner.Where(IsEven).Expression : node;
    }
}
