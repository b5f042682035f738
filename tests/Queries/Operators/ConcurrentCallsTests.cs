using DryadNet.Operators;

namespace DryadNet.Tests.Operators;

/// <summary>How MapAsync keeps its calls under way. Each call ends only when the test lets it, so nothing here is timed.</summary>
public sealed class ConcurrentCallsTests
{
    [Fact]
    public void SlowCall_HoldsUpNoOther_UntilTheWaitingResultsReachTheirBound()
    {
        var first = new TaskCompletionSource<int>();
        int started = 0,
            startedBeforeFirstResult = 0;
        ValueTask<int> Call(int n, CancellationToken token)
        {
            if (++started == 32)
            {
                _ = Task.Run(
                    () =>
                    {
                        startedBeforeFirstResult = started;
                        first.SetResult(0);
                    },
                    token
                );
            }

            return n == 0 ? new(first.Task) : new(n);
        }

        Assert.Equal(Enumerable.Range(0, 100), ConcurrentCalls.Map(Enumerable.Range(0, 100), Call, concurrency: 2, default));
        Assert.Equal(32, startedBeforeFirstResult);
    }

    [Fact]
    public void FirstFailureInOrder_IsThrown_AndLaterCallsAreCancelled()
    {
        var third = new TaskCompletionSource();
        Task? second = null;
        async ValueTask<int> Call(int n, CancellationToken token)
        {
            if (n == 3)
            {
                third.SetResult();
                throw new IOException("Third");
            }

            await (n == 2 ? second = Task.Delay(Timeout.Infinite, token) : third.Task);
            return n == 1 ? throw new IOException("First") : n;
        }

        List<int> results = [];
        var error = Assert.Throws<IOException>(() => results.AddRange(ConcurrentCalls.Map(Enumerable.Range(0, 4), Call, 4, default)));

        Assert.Equal("First", error.Message);
        Assert.Equal([0], results);
        Assert.True(second!.IsCanceled);
    }

    [Fact]
    public void CallerWithASynchronizationContext_DoesNotDeadlock()
    {
        static async IAsyncEnumerable<int> Numbers()
        {
            await Task.Yield();
            yield return 1;
        }

        static async ValueTask<int> Twice(int n, CancellationToken token)
        {
            await Task.Yield();
            return 2 * n;
        }

        using DryadContext context = DryadContext.Debug();
        SynchronizationContext? before = SynchronizationContext.Current;
        SynchronizationContext.SetSynchronizationContext(new Busy());
        try
        {
            Assert.Equal([2], context.FromAsync(Numbers()).MapAsync(Twice));
        }
        finally
        {
            SynchronizationContext.SetSynchronizationContext(before);
        }
    }

    /// <summary>Like a UI thread that is blocked, it never runs what is posted to it.</summary>
    private sealed class Busy : SynchronizationContext
    {
        public override void Post(SendOrPostCallback d, object? state) { }
    }
}
