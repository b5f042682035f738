using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>Compares and hashes keys of any type. Any number of threads may share one, if they may share its comparer.</summary>
internal sealed class KeyComparer<T>
{
    private readonly IEqualityComparer<T>? _comparer;
    private readonly Func<T, ulong>? _comparersStableHash;
    private readonly KeyHash<T>? _defaultHash;
    private readonly bool _routesLocally;

    /// <param name="comparer">Null for the default one.</param>
    /// <param name="distributed">Whether other processes route the same keys.</param>
    public KeyComparer(IEqualityComparer<T>? comparer, bool distributed)
    {
        _routesLocally = !distributed && !KeyTraits.IsStable(typeof(T), comparer);
        if (KeyTraits.IsDefault(typeof(T), comparer))
        {
            _defaultHash = KeyHasher<T>.Hash;
        }
        else
        {
            _comparer = comparer;
            _comparersStableHash = comparer is IStableHashComparer<T> stable
                ? key => StableHash.Of(stable.GetStableHash(key))
                : KeyTraits.StringHash(comparer) as Func<T, ulong>;
        }
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public bool Equals(T a, T b) => _comparer is null ? EqualityComparer<T>.Default.Equals(a, b) : _comparer.Equals(a, b);

    /// <summary>A well-mixed hash for tables in this process.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public ulong Hash(T key) =>
        _comparer is null ? _defaultHash!(key, isLocal: true, depth: 0)
        : key is null ? 0
        : StableHash.OfKey(_comparer.GetHashCode(key));

    /// <summary>The hash that picks a partition. In a distributed job, whatever has no stable hash counts as a constant.</summary>
    public ulong Route(T key) =>
        _comparer is null ? _defaultHash!(key, _routesLocally, depth: 0)
        : key is null ? 0
        : _comparersStableHash?.Invoke(key) ?? (_routesLocally ? Hash(key) : 0);
}
