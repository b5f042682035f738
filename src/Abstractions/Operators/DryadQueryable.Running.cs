using System.Linq.Expressions;
using System.Runtime.CompilerServices;
using System.Threading.Channels;
using DryadNet.Operators;

namespace DryadNet;

public static partial class DryadQueryable
{
    private const int MaxElementsAhead = 256;

    /// <summary>Enumerates the query without blocking the caller. Leaving the loop early cancels the job.</summary>
    public static IAsyncEnumerable<T> StreamAsync<T>(this IQueryable<T> source, CancellationToken cancellationToken = default)
    {
        ArgumentNullException.ThrowIfNull(source);
        return Stream(source, QueryScope.Here(), cancellationToken);
    }

    /// <summary>Computes a value from the query, as in <c>q => q.Count()</c>, without blocking the caller.</summary>
    public static Task<TResult> EvaluateAsync<T, TResult>(
        this IQueryable<T> source,
        Expression<Func<IQueryable<T>, TResult>> scalar,
        CancellationToken cancellationToken = default
    )
    {
        ArgumentNullException.ThrowIfNull(source);
        ArgumentNullException.ThrowIfNull(scalar);
        return OwnThread.Run(() => QuotedDelegates.Compile(scalar)(WithToken(source, cancellationToken)), cancellationToken);
    }

    /// <summary>The plan, or the generated C#, without running it.</summary>
    public static string Explain<T>(this IQueryable<T> source, ExplainFormat format = ExplainFormat.Text)
    {
        ArgumentNullException.ThrowIfNull(source);
        if (!Enum.IsDefined(format))
        {
            throw new ArgumentOutOfRangeException(nameof(format), format, "There is no such format.");
        }

        return WrappedProvider.Of(source) is { } provider
            ? provider.Explain(source.Expression, format)
            : throw new DryadPlanException("Explain needs a query of a DryadContext. Start the query with context.From(collection).");
    }

    private static IQueryable<T> WithToken<T>(IQueryable<T> source, CancellationToken token) =>
        WrappedProvider.Of(source) is { } provider && token.CanBeCanceled
            ? new DryadQuery<T>(new CancellableProvider(provider, token), source.Expression)
            : source;

    private static async IAsyncEnumerable<T> Stream<T>(
        IQueryable<T> source,
        QueryScope caller,
        [EnumeratorCancellation] CancellationToken cancellationToken
    )
    {
        using var stop = CancellationTokenSource.CreateLinkedTokenSource(cancellationToken);
        var elements = Channel.CreateBounded<T>(new BoundedChannelOptions(MaxElementsAhead) { SingleReader = true, SingleWriter = true });
        Task producer;

        // A web server or a serializer may be what enumerates it, with none of the program's code on its stack.
        using (caller.Enter())
        {
            producer = OwnThread.Run(() => Pump(WithToken(source, stop.Token), elements.Writer, stop.Token), CancellationToken.None);
        }

        try
        {
            await foreach (T element in elements.Reader.ReadAllAsync(cancellationToken).ConfigureAwait(false))
            {
                cancellationToken.ThrowIfCancellationRequested();
                yield return element;
            }
        }
        finally
        {
            await stop.CancelAsync().ConfigureAwait(false);
            await producer.ConfigureAwait(false);
        }
    }

    private static bool Pump<T>(IEnumerable<T> source, ChannelWriter<T> writer, CancellationToken token)
    {
        try
        {
            foreach (T element in InMemoryOperators.Watch(source, token))
            {
                if (!writer.TryWrite(element))
                {
                    writer.WriteAsync(element, token).AsTask().GetAwaiter().GetResult();
                }
            }

            return writer.TryComplete();
        }
        catch (Exception error)
        {
            return writer.TryComplete(error);
        }
    }
}
