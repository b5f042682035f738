namespace DryadNet.Tests.Jobs;

public sealed class RunningTests : IDisposable
{
    private static readonly SemaphoreSlim Gate = new(0);
    private readonly JobLog _jobs = new();
    private readonly DryadContext _context;

    public RunningTests() => _context = Contexts.Create(new() { Progress = _jobs, MemoryBytes = 32 << 20 });

    public void Dispose() => _context.Dispose();

    [Fact]
    public void Progress_HearsOfTheEnd_BeforeTheCallReturns()
    {
        using var folder = new TempFolder();
        IQueryable<string> lines = _context.ReadLines(folder.Write("in.txt", "b\na\nb\n"));
        Assert.Equal(2, lines.Distinct().Count());
        Assert.Equal(3, lines.ToList().Count);
        JobStatus written = lines.WriteLines(folder["out.txt"]);
        Assert.Equal(3, _jobs.Ended.Count());
        Assert.All(_jobs.Ended, status => Assert.Equal((JobState.Succeeded, 1.0, 6L), (status.State, status.Progress, status.BytesRead)));
        Assert.Equal(written.Id, _jobs.Ended.Last().Id);
    }

    [Fact]
    public void Progress_HearsOfAFailure()
    {
        Assert.ThrowsAny<Exception>(() => _context.From([0]).Select(n => 1 / n).ToList());
        Assert.Equal(JobState.Failed, Assert.Single(_jobs.Ended).State);
    }

    [Fact]
    public void SmallBudget_Spills_AndSaysSo()
    {
        Contexts.RequireEngine();
        var jobs = new JobLog();
        using DryadContext context = Contexts.InProcess(Contexts.Tight with { Progress = jobs });
        Assert.Equal(Enumerable.Range(0, 200_000).Select(n => (long)n).Reverse(), context.Range(0, 200_000, 4).OrderBy(n => -n));
        Assert.True(jobs.Ended.Single().BytesSpilled > 0);
    }

    [Fact]
    public void Enumerating_Streams_AndLeavingEarlyCancelsTheJob()
    {
        Assert.Equal([0, 2, 4], _context.Range(0, 1L << 40).Select(n => n * 2).AsEnumerable().Take(3).ToList());
        Assert.Equal(JobState.Canceled, Assert.Single(_jobs.Ended).State);
    }

    [Fact]
    public async Task StreamAsync_Streams_AndLeavingEarlyCancelsTheJob()
    {
        Assert.Equal([0, 2, 4], await _context.Range(0, 1L << 40).Select(n => n * 2).StreamAsync().Take(3).ToListAsync());
        Assert.Equal(JobState.Canceled, Assert.Single(_jobs.Ended).State);
    }

    [Fact]
    public async Task AsyncMethods_GiveResultsAndErrors()
    {
        IQueryable<int> numbers = _context.From(Enumerable.Range(0, 5000), 3);
        int limit = 10;
        Assert.Equal(Enumerable.Range(0, 5000), await numbers.StreamAsync().ToListAsync());
        Assert.Equal(45, await numbers.EvaluateAsync(q => q.Take(limit).Sum()));
        Assert.Equal(4999 + 2500, await numbers.EvaluateAsync(q => q.Max() + q.Count(n => n > q.Average())));
        await Assert.ThrowsAsync<InvalidOperationException>(() => numbers.EvaluateAsync(q => q.Single()));
        Exception error = await Assert.ThrowsAnyAsync<Exception>(async () =>
            await numbers.Select(n => 1 / (n - 4000)).StreamAsync().ToListAsync()
        );
        Assert.IsType<DivideByZeroException>(error.GetBaseException());
    }

    [Fact]
    public async Task AsyncMethods_ReturnWhileTheJobIsStillAtWork()
    {
        using DryadContext context = Contexts.InProcess();
        IQueryable<bool> gated = context.From([1]).Map(_ => Gate.Wait(Timeout.Infinite));
        Task<bool> value = gated.EvaluateAsync(q => q.Single());
        ValueTask<List<bool>> elements = gated.StreamAsync().ToListAsync();
        Assert.False(value.IsCompleted || elements.IsCompleted);
        Gate.Release(2);
        Assert.True(await value);
        Assert.Equal([true], await elements);
    }

    [Fact]
    public void LoopOverOneQuery_MayRunAnother_EvenWithOneSlot()
    {
        using DryadContext context = Contexts.Create(new() { Parallelism = 1, MemoryBytes = 1 << 20 });
        long total = 0;
        foreach (long n in context.Range(0, 500_000, 20))
        {
            total += n % 100_000 == 0 ? context.Range(n, 2).Sum() : 0;
        }

        Assert.Equal(2_000_005, total);
    }

    [Fact]
    public async Task OneContext_RunsJobsFromManyThreads()
    {
        IEnumerable<Task<long>> sums = Enumerable
            .Range(1, 12)
            .Select(k => _context.Range(0, 1000, 3).EvaluateAsync(q => q.Select(n => n % k).Distinct().Sum()));
        Assert.Equal(Enumerable.Range(1, 12).Select(k => k * (k - 1L) / 2), await Task.WhenAll(sums));
    }

    [Fact]
    public void Explain_RunsNothing()
    {
        Assert.Contains("Range", _context.Range(0, 10).Where(n => 1 / n > 0).Explain());
        Assert.Empty(_jobs.Reports);
    }

    [Fact]
    public void MoreElementsThanAnIntCanCount_Work()
    {
        Contexts.RequireEngine();
        const long count = (1L << 31) + 10;
        IQueryable<long> numbers = _context.Range(0, count);
        Assert.Equal(count - 1, numbers.LongCount(n => n != 5));
        Assert.Throws<OverflowException>(() => numbers.Count());
    }
}
