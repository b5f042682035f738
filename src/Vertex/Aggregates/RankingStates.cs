using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>The order of one sort key: ascending with sign 1, and descending with -1. A null comparer is the default one.</summary>
internal readonly struct KeyOrder<T>(IComparer<T>? comparer, int sign) : IComparer<T>
{
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public int Compare(T? x, T? y)
    {
        (x, y) = sign < 0 ? (y, x) : (x, y);
        return comparer is null ? Comparer<T>.Default.Compare(x, y) : comparer.Compare(x, y);
    }
}

/// <summary>The order of a sort key and those that break its ties.</summary>
internal readonly struct PairOrder<TFirst, TRest, TRestOrder>(KeyOrder<TFirst> first, TRestOrder rest) : IComparer<(TFirst, TRest)>
    where TRestOrder : struct, IComparer<TRest>
{
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public int Compare((TFirst, TRest) x, (TFirst, TRest) y) =>
        first.Compare(x.Item1, y.Item1) is var order and not 0 ? order : rest.Compare(x.Item2, y.Item2);
}

/// <summary>The value whose key comes first. Of equal keys the earliest row wins, or the latest if <c>takesTies</c> is set.</summary>
internal struct BestState<TKey, T, TOrder>
    where TOrder : struct, IComparer<TKey>
{
    public T Value;
    public bool Has;
    private TKey _key;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public readonly bool Accepts(TKey key, TOrder order, bool takesTies) => !Has || order.Compare(key, _key) < (takesTies ? 1 : 0);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Add(TKey key, T value, TOrder order, bool takesTies)
    {
        if (Accepts(key, order, takesTies))
        {
            (_key, Value, Has) = (key, value, true);
        }
    }

    public void Merge(BestState<TKey, T, TOrder> other, TOrder order, bool takesTies)
    {
        if (other.Has)
        {
            Add(other._key, other.Value, order, takesTies);
        }
    }
}

/// <summary>The values whose keys come first, up to a limit, in the order of a stable sort.</summary>
internal struct TopState<TKey, T, TOrder, TRoom>
    where TOrder : struct, IComparer<TKey>
    where TRoom : struct, IRoom<(TKey Key, T Value)>
{
    public int Count;

    // Most rows are turned down by the last entry alone, and a group of one row needs no array.
    private (TKey Key, T Value) _last;
#pragma warning disable CS0649 // It is filled through its own methods.
    private TRoom _others;
#pragma warning restore CS0649

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public readonly bool Accepts(TKey key, TOrder order, int limit) => Count < limit || order.Compare(key, _last.Key) < 0;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Add(TKey key, T value, TOrder order, int limit)
    {
        if (Accepts(key, order, limit))
        {
            Insert((key, value), order, limit);
        }
    }

    /// <summary>Copies the other's entries, since another attempt may yet read it.</summary>
    public void Merge(TopState<TKey, T, TOrder, TRoom> other, TOrder order, int limit)
    {
        for (int i = 0; i < other.Count && Accepts(other.At(i).Key, order, limit); i++)
        {
            Insert(other.At(i), order, limit);
        }
    }

    public TPart[] Select<TPart>(Func<T, TPart> part)
    {
        var parts = new TPart[Count];
        for (int i = 0; i < parts.Length; i++)
        {
            parts[i] = part(At(i).Value);
        }

        return parts;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private (TKey Key, T Value) At(int rank) => rank == Count - 1 ? _last : _others.At(rank);

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    private void Insert((TKey Key, T Value) entry, TOrder order, int limit)
    {
        int place = 0;
        for (int end = Count; place < end;)
        {
            int middle = (place + end) / 2;
            (place, end) = order.Compare(entry.Key, At(middle).Key) < 0 ? (place, middle) : (middle + 1, end);
        }

        if (Count < limit && Count++ > 0)
        {
            _others.Reserve(Count - 1, limit - 1);
            _others.At(Count - 2) = _last;
        }

        if (place == Count - 1)
        {
            _last = entry;
            return;
        }

        _last = _others.At(Count - 2);
        _others.Shift(place, Count - 2);
        _others.At(place) = entry;
    }
}

/// <summary>The places of the elements that a <see cref="TopState{TKey, T, TOrder, TRoom}"/> has kept.</summary>
internal static class Ranks
{
    public static IEnumerable<int> Between(int first, int count) => Enumerable.Range(first, Math.Max(count - first, 0));
}
