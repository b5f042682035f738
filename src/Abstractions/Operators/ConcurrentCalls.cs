using System.Runtime.ExceptionServices;

namespace DryadNet.Operators;

/// <summary>Keeps a number of asynchronous calls under way for a reader that takes their results in order.</summary>
internal static class ConcurrentCalls
{
    /// <summary>Results wait behind a slow call, and other calls start meanwhile, up to this many times the concurrency.</summary>
    private const int WaitingPerCall = 16;

    /// <summary>How long a reader that stops waits for calls that ignore their token.</summary>
    private static readonly TimeSpan LongestWindDown = TimeSpan.FromSeconds(5);

    /// <summary>Whatever the source or a call throws comes in its place among the results, and no call starts after it.</summary>
    public static IEnumerable<TResult> Map<T, TResult>(
        IEnumerable<T> source,
        Func<T, CancellationToken, ValueTask<TResult>> selector,
        int concurrency,
        CancellationToken token
    )
    {
        using IEnumerator<T> elements = source.GetEnumerator();
        using var calls = new Window<T, TResult>(selector, concurrency, token);
        ExceptionDispatchInfo? unreadable = null;
        for (bool hasMore = true; calls.Count > 0 || hasMore;)
        {
            token.ThrowIfCancellationRequested();
            if (hasMore && calls.HasRoom)
            {
                try
                {
                    hasMore = elements.MoveNext();
                }
                catch (Exception error) when (calls.Count > 0)
                {
                    (hasMore, unreadable) = (false, ExceptionDispatchInfo.Capture(error));
                }

                if (hasMore)
                {
                    calls.Start(elements.Current);
                }
            }
            else
            {
                calls.WaitForResult(orRoom: hasMore);
            }

            if (calls.HasResult)
            {
                yield return calls.Take();
            }
        }

        unreadable?.Throw();
    }

    /// <summary>The calls that have started and whose results have not been taken. One thread uses it, and any may end a call.</summary>
    private sealed class Window<T, TResult>(
        Func<T, CancellationToken, ValueTask<TResult>> selector,
        int concurrency,
        CancellationToken token
    ) : IDisposable
    {
        private readonly CancellationTokenSource _stop = CancellationTokenSource.CreateLinkedTokenSource(token);
        private readonly Queue<Call> _calls = new();

        // It is never disposed, since a call that ignores its token may end at any time. It holds no handle.
        private readonly ManualResetEventSlim _ended = new();
        private int _running;
        private volatile bool _hasFailed;

        public int Count => _calls.Count;

        public bool HasRoom =>
            Volatile.Read(ref _running) < concurrency && !_hasFailed && _calls.Count < (long)concurrency * WaitingPerCall;

        public bool HasResult => _calls.TryPeek(out Call? first) && first.HasEnded;

        public void Start(T element)
        {
            var call = new Call();
            _calls.Enqueue(call);
            Interlocked.Increment(ref _running);
            using (new NoSynchronizationContext())
            {
                _ = RunAsync(call, element);
            }
        }

        public void WaitForResult(bool orRoom)
        {
            _ended.Reset();
            Interlocked.MemoryBarrier();
            if (!HasResult && !(orRoom && HasRoom))
            {
                _ended.Wait(token);
            }
        }

        public TResult Take()
        {
            Call call = _calls.Dequeue();
            call.Error?.Throw();
            return call.Result!;
        }

        /// <summary>A retry that started beside the calls of this attempt would exceed the concurrency, so they are waited for.</summary>
        public void Dispose()
        {
            _stop.Cancel();
            SpinWait.SpinUntil(() => Volatile.Read(ref _running) == 0 || token.IsCancellationRequested, LongestWindDown);
            _stop.Dispose();
        }

        private async Task RunAsync(Call call, T element)
        {
            try
            {
                call.Result = await selector(element, _stop.Token).ConfigureAwait(false);
            }
            catch (Exception error)
            {
                (call.Error, _hasFailed) = (ExceptionDispatchInfo.Capture(error), true);
            }

            call.HasEnded = true;
            Interlocked.Decrement(ref _running);
            _ended.Set();
        }

        private sealed class Call
        {
            public volatile bool HasEnded;

            public TResult? Result { get; set; }

            public ExceptionDispatchInfo? Error { get; set; }
        }
    }
}
