namespace DryadNet.Tests.Operators;

public sealed class ArgumentTests : IDisposable
{
    private readonly DryadContext _context = Contexts.Create();

    public void Dispose() => _context.Dispose();

    [Fact]
    public void BadArguments_AreRefusedAtTheCall()
    {
        IQueryable<int> q = _context.From([1]);
        Assert.Throws<ArgumentNullException>("source", () => _context.From<int>(null));
        Assert.Throws<ArgumentOutOfRangeException>("partitions", () => _context.From([1], 0));
        Assert.Throws<ArgumentNullException>("source", () => DryadQueryable.AsOrdered<int>(null));
        Assert.Throws<ArgumentNullException>("source", () => DryadQueryable.StreamAsync<int>(null));
        Assert.Throws<ArgumentNullException>("selector", () => q.Map<int, int>(null));
        Assert.Throws<ArgumentNullException>("function", () => q.Fork<int, int, int>(null));
        Assert.Throws<ArgumentNullException>("merge", () => q.Fold(() => 0, (a, n) => a + n, null));
        Assert.Throws<ArgumentOutOfRangeException>("partitions", () => q.HashPartition(n => n, 0));
        Assert.Throws<ArgumentOutOfRangeException>("partitions", () => q.RoundRobinPartition(-1));
        Assert.Throws<ArgumentOutOfRangeException>("size", () => q.SlidingWindow(0, w => w.Count));
        Assert.Throws<ArgumentOutOfRangeException>("maxRounds", () => q.DoWhile(x => x, (_, _) => true, 0));
        Assert.Throws<ArgumentException>("boundaries", () => q.RangePartitionAt(n => n, [2, 1]));
        Assert.Throws<ArgumentException>("outputs", () => _context.Submit());
    }

    [Fact]
    public void BadOptionsAndTargets_AreRefused()
    {
        Assert.Throws<ArgumentOutOfRangeException>("options.Parallelism", () => Contexts.Create(new() { Parallelism = 0 }));
        Assert.Throws<ArgumentOutOfRangeException>("options.MemoryBytes", () => Contexts.Create(new() { MemoryBytes = -1 }));
        Assert.Contains("lokal", Assert.ThrowsAny<DryadException>(() => DryadContext.Create("lokal")).Message);
    }

    [Fact]
    public void DisposedContext_RefusesQueries()
    {
        IQueryable<int> q = _context.From([1]);
        _context.Dispose();
        Assert.Throws<ObjectDisposedException>(() => q.Count());
        Assert.Throws<ObjectDisposedException>(() => _context.From([1]));
    }

    [Fact]
    public void UntypedProviderMethods_Work()
    {
        IQueryable<int> q = _context.From([1, 2]).Where(n => n > 1);
        Assert.Equal([2], (IQueryable<int>)q.Provider.CreateQuery(q.Expression));
        Assert.Equal(
            1,
            q.Provider.Execute(System.Linq.Expressions.Expression.Call(typeof(Queryable), "Count", [typeof(int)], q.Expression))
        );
    }

    [Fact]
    public async Task Operators_WorkOnAnyOtherQueryable_AndAreDeferred()
    {
        List<int> list = [];
        IQueryable<int> query = list.AsQueryable()
            .HashPartition(n => n)
            .Apply(all => new[] { all.Sum(), all.Count() })
            .Map(n => n + 1)
            .Where(n => n > 0);
        list.AddRange([1, 2, 3]);
        Assert.Equal([7, 4], query);
        Assert.Equal([7, 4], await query.StreamAsync().ToListAsync());
        Assert.Equal(11, await query.EvaluateAsync(q => q.Sum()));
        Assert.Equal([28, 16], query.DoWhile(q => q.Select(n => n * 2), (_, after) => after.Max() < 20));
        Assert.Contains("DryadContext", Assert.Throws<DryadPlanException>(() => query.Explain()).Message);
    }
}
