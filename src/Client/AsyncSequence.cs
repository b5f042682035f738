using System.Collections;
using DryadNet.Operators;
using DryadNet.Vertex;

namespace DryadNet;

/// <summary>What FromAsync was given, as a sequence for the thread that uploads a job's collections.</summary>
internal sealed class AsyncSequence<T>(IAsyncEnumerable<T> source) : IEnumerable<T>
{
    public IEnumerable<T> Read(CancellationToken token)
    {
        IAsyncEnumerator<T> elements = source.GetAsyncEnumerator(token);
        try
        {
            while (MoveNext(elements, token))
            {
                yield return elements.Current;
            }
        }
        finally
        {
            using (new NoSynchronizationContext())
            {
                elements.DisposeAsync().AsTask().GetAwaiter().GetResult();
            }
        }
    }

    public IEnumerator<T> GetEnumerator() => Read(StageProgram.Current?.Context.Cancellation ?? CancellationToken.None).GetEnumerator();

    IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

    private static bool MoveNext(IAsyncEnumerator<T> elements, CancellationToken token)
    {
        token.ThrowIfCancellationRequested();
        using (new NoSynchronizationContext())
        {
            ValueTask<bool> next = elements.MoveNextAsync();
            return next.IsCompleted ? next.Result : next.AsTask().GetAwaiter().GetResult();
        }
    }
}
