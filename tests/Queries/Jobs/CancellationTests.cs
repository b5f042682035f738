namespace DryadNet.Tests.Jobs;

/// <summary>Each query here would run for years, so a test ends only if cancellation works.</summary>
public sealed class CancellationTests : IDisposable
{
    private static Action? s_onProgress;
    private readonly JobLog _jobs = new();
    private readonly TempFolder _folder = new();
    private readonly CancellationTokenSource _cancellation = new();
    private readonly DryadContext _context;
    private readonly IQueryable<long> _endless;

    public CancellationTests()
    {
        // Cancel would go on with the waiting test on the thread of the vertex.
        s_onProgress = () => _ = _cancellation.CancelAsync();
        _context = Contexts.InProcess(new() { Progress = _jobs, ScratchDirectory = _folder["scratch"] });
        _endless = _context.Range(0, 1L << 55, 4).Where(n => Reached(n));
    }

    public void Dispose()
    {
        _context.Dispose();
        _cancellation.Dispose();
        _folder.Dispose();
    }

    [Fact]
    public void Write_Cancelled_LeavesTheOldOutputAndNothingElse()
    {
        string path = _folder.Write("out.bin", "old");
        OperationCanceledException error = Assert.ThrowsAny<OperationCanceledException>(() =>
            _endless.WriteRecords(path, null, _cancellation.Token)
        );
        Assert.Equal(_cancellation.Token, error.CancellationToken);
        Assert.Equal(JobState.Canceled, Assert.Single(_jobs.Ended).State);
        _context.Dispose();
        Assert.Equal(["out.bin"], _folder.Files());
        Assert.Equal("old", File.ReadAllText(path));
    }

    [Fact]
    public void Materialize_CanBeCancelled() =>
        Assert.ThrowsAny<OperationCanceledException>(() => _endless.Materialize(_cancellation.Token));

    [Fact]
    public void Fold_CanBeCancelled() =>
        Assert.ThrowsAny<OperationCanceledException>(() => _endless.Fold(() => 0L, (a, n) => a + n, (a, b) => a + b, _cancellation.Token));

    [Fact]
    public void DoWhile_CanBeCancelled_InItsCondition() =>
        Assert.ThrowsAny<OperationCanceledException>(() =>
            _context.From([1L]).DoWhile(q => q, (_, after) => after.Concat(_endless).Sum() > 0, cancellationToken: _cancellation.Token)
        );

    [Fact]
    public Task MaterializeAsync_CanBeCancelled() =>
        Assert.ThrowsAnyAsync<OperationCanceledException>(() => _endless.MaterializeAsync(_cancellation.Token));

    [Fact]
    public Task FoldAsync_CanBeCancelled() =>
        Assert.ThrowsAnyAsync<OperationCanceledException>(() =>
            _endless.FoldAsync(() => 0L, (a, n) => a + n, (a, b) => a + b, _cancellation.Token)
        );

    [Fact]
    public Task DoWhileAsync_CanBeCancelled_InItsCondition() =>
        Assert.ThrowsAnyAsync<OperationCanceledException>(() =>
            _context.From([1L]).DoWhileAsync(q => q, (_, after) => after.Concat(_endless).Sum() > 0, cancellationToken: _cancellation.Token)
        );

    [Fact]
    public void ForEach_CanBeCancelled() =>
        Assert.ThrowsAny<OperationCanceledException>(() =>
            _context.Range(0, 1L << 55, 4).ForEach(n => s_onProgress!(), _cancellation.Token)
        );

    [Fact]
    public Task MapAsync_GivesItsCallsTheJobsToken() =>
        Assert.ThrowsAnyAsync<OperationCanceledException>(() =>
            _context
                .Range(0, 9)
                .MapAsync(
                    async (n, token) =>
                    {
                        s_onProgress!();
                        await Task.Delay(Timeout.Infinite, token);
                        return n;
                    }
                )
                .MaterializeAsync(_cancellation.Token)
        );

    [Fact]
    public Task FromAsync_GivesItsSequenceTheJobsToken()
    {
        static async IAsyncEnumerable<int> Stalled(
            [System.Runtime.CompilerServices.EnumeratorCancellation] CancellationToken token = default
        )
        {
            yield return 1;
            s_onProgress!();
            await Task.Delay(Timeout.Infinite, token);
        }

        return Assert.ThrowsAnyAsync<OperationCanceledException>(() =>
            _context.FromAsync(Stalled(CancellationToken.None)).MaterializeAsync(_cancellation.Token)
        );
    }

    [Fact]
    public Task EvaluateAsync_CanBeCancelled() =>
        Assert.ThrowsAnyAsync<OperationCanceledException>(() =>
            _endless.EvaluateAsync(q => q.Where(n => n > 1).Count(), _cancellation.Token)
        );

    [Fact]
    public Task StreamAsync_CanBeCancelled() =>
        Assert.ThrowsAnyAsync<OperationCanceledException>(async () => await _endless.StreamAsync(_cancellation.Token).CountAsync());

    [Fact]
    public void EndlessSelectMany_CanBeCancelled()
    {
        Contexts.RequireEngine();
        Assert.ThrowsAny<OperationCanceledException>(() =>
            _context.From([1]).FlatMap(_ => Enumerable.InfiniteSequence(0L, 1L)).Where(n => Reached(n)).Materialize(_cancellation.Token)
        );
    }

    [Fact]
    public void CancelledToken_StartsNoJob()
    {
        _cancellation.Cancel();
        Assert.ThrowsAny<OperationCanceledException>(() => _endless.Materialize(_cancellation.Token));
        Assert.Empty(_jobs.Reports);
    }

    [Fact]
    public async Task DisposingTheContext_CancelsItsJobs()
    {
        var started = new TaskCompletionSource(TaskCreationOptions.RunContinuationsAsynchronously);
        s_onProgress = () => started.TrySetResult();
        Task<int> count = _endless.EvaluateAsync(q => q.Count());
        await Task.WhenAny(started.Task, count);
        _context.Dispose();
        await Assert.ThrowsAnyAsync<OperationCanceledException>(() => count);
    }

    [Fact]
    public async Task Job_OutlivesACancelledWait_AndEndsOnCancel()
    {
        Contexts.RequireEngine();
        DryadJob job = _context.Submit(DryadOutput.Records(_endless, _folder["out.bin"]));
        await Assert.ThrowsAnyAsync<OperationCanceledException>(() => job.WaitAsync(_cancellation.Token));
        Assert.True(job.Status.State is JobState.Queued or JobState.Running);
        job.Cancel();
        Assert.ThrowsAny<OperationCanceledException>(() => job.Wait());
        Assert.Equal(JobState.Canceled, job.Status.State);
    }

    private static bool Reached(long n)
    {
        if (n == 1000)
        {
            s_onProgress!();
        }

        return false;
    }
}
