using DryadNet.Vertex;

namespace DryadNet;

/// <summary>A hash for sampling, bucketing and sketches. It is no defence against chosen input.</summary>
public static class DryadHash
{
    private static readonly TypeCache<string?> Refusals = new(KeyTraits.StableHashRefusal);

    /// <summary>
    /// A hash of any value that can be a key. Equal values hash alike, in every process and release, which
    /// <see cref="object.GetHashCode"/> does not promise. Hash a tuple to combine several values.
    /// </summary>
    /// <param name="value">A number, string, date, Guid or enum; a tuple, record or anonymous type of those; or an <see cref="IStableHash"/>.</param>
    /// <param name="seed">Each seed gives another hash function.</param>
    /// <exception cref="ArgumentException">The value compares by reference, or has its own Equals and no <see cref="IStableHash"/>.</exception>
    public static long Of<T>(T value, int seed = 0)
    {
        if ((Facts<T>.IsExact ? Facts<T>.Refusal : Refusals[value?.GetType() ?? typeof(string)]) is { } reason)
        {
            throw new ArgumentException($"DryadHash cannot hash this value: {reason}.", nameof(value));
        }

        // One is added so that zero under the default seed does not hash to zero, and thus fall into every sample.
        return (long)StableHash.Combine(StableHash.Of((ulong)(uint)seed + 1), KeyHasher<T>.Hash(value, isLocal: false, depth: 0));
    }

    private static class Facts<T>
    {
        public static readonly bool IsExact = typeof(T).IsExact();
        public static readonly string? Refusal = IsExact ? Refusals[typeof(T)] : null;
    }
}
