using DryadNet.Operators;

namespace DryadNet;

public static partial class DryadQueryable
{
    /// <summary>Runs now and keeps the result, partitioned as it is, in memory or on disk, until disposed.</summary>
    public static DryadTable<T> Materialize<T>(this IQueryable<T> source, CancellationToken cancellationToken = default)
    {
        ArgumentNullException.ThrowIfNull(source);
        return WrappedProvider.Of(source) is { } provider
            ? provider.Materialize<T>(source.Expression, cancellationToken)
            : new ListTable<T>([.. InMemoryOperators.Watch(source, cancellationToken)]);
    }

    /// <summary>Materialize without blocking the caller. No thread waits while the job runs, and the token cancels it.</summary>
    public static Task<DryadTable<T>> MaterializeAsync<T>(this IQueryable<T> source, CancellationToken cancellationToken = default)
    {
        ArgumentNullException.ThrowIfNull(source);
        return WrappedProvider.Of(source) is { } provider
            ? provider.MaterializeAsync<T>(source.Expression, cancellationToken)
            : OwnThread.Run(() => source.Materialize(cancellationToken), cancellationToken);
    }

    /// <summary>
    /// Applies the body once, then again while condition(before, after) holds, and stops without error after
    /// <paramref name="maxRounds"/>. Frees each round, never the source.
    /// </summary>
    public static DryadTable<T> DoWhile<T>(
        this IQueryable<T> source,
        Func<IQueryable<T>, IQueryable<T>> body,
        Func<IQueryable<T>, IQueryable<T>, bool> condition,
        int maxRounds = int.MaxValue,
        CancellationToken cancellationToken = default
    )
    {
        CheckLoop(source, body, condition, maxRounds);
        return Loop(
                source,
                input => Task.FromResult(body(input).Materialize(cancellationToken)),
                (before, after) => Task.FromResult(condition(before, after)),
                maxRounds,
                cancellationToken
            )
            .GetAwaiter()
            .GetResult();
    }

    /// <summary>
    /// DoWhile without blocking the caller. The body and the condition are called on threads of their own, so they may run queries,
    /// which the token cancels too.
    /// </summary>
    public static Task<DryadTable<T>> DoWhileAsync<T>(
        this IQueryable<T> source,
        Func<IQueryable<T>, IQueryable<T>> body,
        Func<IQueryable<T>, IQueryable<T>, bool> condition,
        int maxRounds = int.MaxValue,
        CancellationToken cancellationToken = default
    )
    {
        CheckLoop(source, body, condition, maxRounds);
        return Loop(
            source,
            input => OwnThread.Run(() => body(input).MaterializeAsync(cancellationToken), cancellationToken).Unwrap(),
            (before, after) => OwnThread.Run(() => condition(before, after), cancellationToken),
            maxRounds,
            cancellationToken
        );
    }

    private static void CheckLoop(IQueryable source, Delegate body, Delegate condition, int maxRounds)
    {
        ArgumentNullException.ThrowIfNull(source);
        ArgumentNullException.ThrowIfNull(body);
        ArgumentNullException.ThrowIfNull(condition);
        ArgumentOutOfRangeException.ThrowIfNegativeOrZero(maxRounds);
    }

    /// <summary>It stays on the calling thread if the tasks that it is given are complete.</summary>
    private static async Task<DryadTable<T>> Loop<T>(
        IQueryable<T> source,
        Func<IQueryable<T>, Task<DryadTable<T>>> runRound,
        Func<IQueryable<T>, IQueryable<T>, Task<bool>> goesOn,
        int maxRounds,
        CancellationToken token
    )
    {
        QueryScope scope = QueryScope.Here();
        using QueryScope.Exit exit = (scope with { Name = QueryNames.Of(source.Expression) ?? scope.Name }).Enter();
        DryadTable<T>? before = null;
        DryadTable<T>? after = null;
        try
        {
            for (int round = 1; ; round++)
            {
                IQueryable<T> input = WithToken(before ?? source, token);
                after = await runRound(input).ConfigureAwait(false);
                if (round == maxRounds || !await goesOn(input, WithToken(after, token)).ConfigureAwait(false))
                {
                    (DryadTable<T> result, after) = (after, null);
                    return result;
                }

                before?.Dispose();
                (before, after) = (after, null);
            }
        }
        finally
        {
            before?.Dispose();
            after?.Dispose();
        }
    }
}
