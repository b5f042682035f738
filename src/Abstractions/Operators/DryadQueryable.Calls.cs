using System.Runtime.CompilerServices;
using DryadNet.Operators;

namespace DryadNet;

public static partial class DryadQueryable
{
    /// <summary>
    /// Map for a selector that waits, such as a call of a web service. The results keep their order. The stage's vertices share
    /// <paramref name="maxConcurrency"/> among them, and get no speculative copies.
    /// </summary>
    /// <param name="source">The elements.</param>
    /// <param name="selector">Its token is cancelled once its result is no longer wanted.</param>
    /// <param name="maxConcurrency">The most calls that are under way at once, on all workers together.</param>
    public static IQueryable<TResult> MapAsync<T, TResult>(
        this IQueryable<T> source,
        Func<T, CancellationToken, ValueTask<TResult>> selector,
        int maxConcurrency = 16
    )
    {
        ArgumentNullException.ThrowIfNull(source);
        ArgumentNullException.ThrowIfNull(selector);
        ArgumentOutOfRangeException.ThrowIfNegativeOrZero(maxConcurrency);
        return Extend(
            source,
            MapAsync<T, TResult>,
            [Typed(selector), Typed(maxConcurrency)],
            () => ConcurrentCalls.Map(source, selector, maxConcurrency, CancellationToken.None)
        );
    }

    /// <summary>
    /// Hands the selector runs of up to <paramref name="size"/> consecutive elements, with no shuffle. A run ends where its partition does.
    /// </summary>
    public static IQueryable<TResult> MapBatches<T, TResult>(
        this IQueryable<T> source,
        int size,
        Func<IReadOnlyList<T>, IEnumerable<TResult>> selector
    )
    {
        ArgumentNullException.ThrowIfNull(source);
        ArgumentOutOfRangeException.ThrowIfNegativeOrZero(size);
        ArgumentNullException.ThrowIfNull(selector);
        return Extend(
            source,
            MapBatches<T, TResult>,
            [Typed(size), Typed(selector)],
            () => Enumerable.Chunk(source, size).SelectMany(selector)
        );
    }

    /// <summary>
    /// Runs the action for every element, in parallel and where the element is: once, unless an attempt fails. It gets no speculative copies.
    /// </summary>
    /// <remarks>The action may have any side effect. On a cluster, what it captures is a copy.</remarks>
    public static JobStatus ForEach<T>(this IQueryable<T> source, Action<T> action, CancellationToken cancellationToken = default)
    {
        ArgumentNullException.ThrowIfNull(source);
        ArgumentNullException.ThrowIfNull(action);
        if (action.Method.IsDefined(typeof(AsyncStateMachineAttribute), inherit: false))
        {
            throw new ArgumentException(
                "The action is async, so the job would not wait for it or see it fail. Use MapAsync, and then Count to run it.",
                nameof(action)
            );
        }

        IQueryable<bool> calls = ForEach(source, action, result: true);
        if (WrappedProvider.Of(source) is { } provider)
        {
            return provider.Write(DryadOutput.Nowhere(calls), cancellationToken);
        }

        _ = InMemoryOperators.Watch(calls, cancellationToken).LongCount();
        return new JobStatus
        {
            Id = "in-memory",
            State = JobState.Succeeded,
            Progress = 1,
        };
    }

    /// <summary>The query that ForEach runs. It gives <paramref name="result"/> after each action, so that its reader can stop there.</summary>
    private static IQueryable<bool> ForEach<T>(IQueryable<T> source, Action<T> action, bool result) =>
        Extend(
            source,
            (Func<IQueryable<T>, Action<T>, bool, IQueryable<bool>>)ForEach,
            [Typed(action), Typed(result)],
            () => InMemoryOperators.ForEach(source, action, result)
        );
}
