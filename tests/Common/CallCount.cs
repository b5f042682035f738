using System.Collections.Concurrent;

namespace DryadNet.Testing;

/// <summary>
/// Counts the calls that a job makes in this process, those of failed attempts included. A query that changes a variable is refused, so
/// the count is kept in a semaphore.
/// </summary>
internal sealed class CallCount
{
    private static readonly ConcurrentDictionary<Guid, SemaphoreSlim> Counts = [];

    private readonly Guid _id = Guid.NewGuid();

    public int Value => Semaphore.CurrentCount;

    private SemaphoreSlim Semaphore => Counts.GetOrAdd(_id, _ => new SemaphoreSlim(0));

    /// <summary>Counts a call, and returns its number, from 1.</summary>
    public int Next() => Semaphore.Release() + 1;

    public void Reset() => Counts.TryRemove(_id, out _);
}
