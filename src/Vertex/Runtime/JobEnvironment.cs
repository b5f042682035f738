using DryadNet.Jobs;

namespace DryadNet.Vertex;

/// <summary>What all attempts of one job in one process share. Disposed after the last of them has ended.</summary>
internal sealed class JobEnvironment : IDisposable
{
    private readonly Dictionary<string, Lazy<object>> _shared = [];

    public required string JobId { get; init; }

    public required JobSettings Settings { get; init; }

    /// <summary>The captured values, by the slots that generated code names.</summary>
    public required IReadOnlyList<object?> Captures { get; init; }

    /// <summary>Where finished outputs may stay in memory.</summary>
    public required MemoryAccount ChannelMemory { get; init; }

    /// <summary>Memory for the operators of one attempt.</summary>
    public required long SlotMemoryBytes { get; init; }

    public required string ScratchDirectory { get; init; }

    /// <summary>The slots that the job can expect, in all processes together.</summary>
    public required int Slots { get; init; }

    /// <summary>Whether other processes take part, so that routing cannot use <see cref="object.GetHashCode"/>.</summary>
    public bool IsDistributed { get; init; }

    /// <summary>When it was made, as a timestamp of <see cref="System.Diagnostics.Stopwatch"/>.</summary>
    public long Started { get; } = System.Diagnostics.Stopwatch.GetTimestamp();

    /// <summary>Makes something once for all attempts, such as a broadcast table. A failure to make it is not remembered.</summary>
    public T Share<T>(string key, Func<T> create)
        where T : class
    {
        Lazy<object>? entry;
        bool mine = false;
        lock (_shared)
        {
            if (!_shared.TryGetValue(key, out entry))
            {
                _shared[key] = entry = new Lazy<object>(create);
                mine = true;
            }
        }

        try
        {
            return (T)entry.Value;
        }
        catch
        {
            lock (_shared)
            {
                if (_shared.GetValueOrDefault(key) == entry)
                {
                    _shared.Remove(key);
                }
            }

            if (mine)
            {
                throw;
            }
        }

        // The attempt that was making it failed or was cancelled, which says nothing about this one.
        return Share(key, create);
    }

    public void Dispose()
    {
        lock (_shared)
        {
            foreach (Lazy<object> entry in _shared.Values.Where(entry => entry.IsValueCreated))
            {
                (entry.Value as IDisposable)?.Dispose();
            }

            _shared.Clear();
        }
    }
}
