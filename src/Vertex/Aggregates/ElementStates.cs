using System.Runtime.CompilerServices;
using System.Runtime.ExceptionServices;
using DryadNet.Jobs;

namespace DryadNet.Vertex;

/// <summary>The latest value: the last element, or the accumulator of a fold.</summary>
internal struct LastState<T>
{
    public T Value;
    public bool Has;

    public void Add(T value) => (Value, Has) = (value, true);

    public void Merge(LastState<T> other) => this = other.Has ? other : this;
}

/// <summary>The first element, and whether there is a second.</summary>
internal struct FirstState<T>
{
    public T Value;
    public bool Has;
    public bool HasMore;

    public void Add(T value) => Merge(new FirstState<T> { Value = value, Has = true });

    public void Merge(FirstState<T> other)
    {
        if (Has)
        {
            HasMore |= other.Has;
        }
        else
        {
            this = other;
        }
    }
}

/// <summary>The first of the least keys (sign -1) or greatest (sign 1). A null key loses to every other.</summary>
internal struct ExtremeState<TKey>
{
    public TKey Value;
    public bool Has;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public readonly bool Accepts(TKey key, IComparer<TKey>? comparer, int sign) =>
        !Has
        || (
            key is not null
            && (Value is null || sign * Math.Sign(comparer?.Compare(key, Value) ?? Comparer<TKey>.Default.Compare(key, Value)) > 0)
        );

    /// <summary>Whether the key is the new extreme.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public bool Add(TKey key, IComparer<TKey>? comparer, int sign)
    {
        if (!Accepts(key, comparer, sign))
        {
            return false;
        }

        (Value, Has) = (key, true);
        return true;
    }

    public bool Merge(ExtremeState<TKey> other, IComparer<TKey>? comparer, int sign) => other.Has && Add(other.Value, comparer, sign);
}

/// <summary>The element with the extreme key.</summary>
internal struct ExtremeByState<TKey, T>
{
    public T Value;
    private ExtremeState<TKey> _key;

    public readonly bool Has => _key.Has;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public readonly bool Accepts(TKey key, IComparer<TKey>? comparer, int sign) => _key.Accepts(key, comparer, sign);

    public void Add(TKey key, T element, IComparer<TKey>? comparer, int sign) => Value = _key.Add(key, comparer, sign) ? element : Value;

    public void Merge(ExtremeByState<TKey, T> other, IComparer<TKey>? comparer, int sign) =>
        Value = _key.Merge(other._key, comparer, sign) ? other.Value : Value;
}

/// <summary>The extreme key and its element, of rows that come in any order. Of equal keys, the one with the least position wins.</summary>
internal struct PlacedExtremeState<TKey, T, TPosition>
    where TPosition : IComparable<TPosition>
{
    public TKey Key;
    public T Value;
    public bool Has;
    private TPosition _position;

    public void Add(TKey key, T element, TPosition position, IComparer<TKey>? comparer, int sign)
    {
        int lead =
            !Has ? 1
            : key is null || Key is null ? (key is null ? 0 : 1) - (Key is null ? 0 : 1)
            : sign * Math.Sign(comparer?.Compare(key, Key) ?? Comparer<TKey>.Default.Compare(key, Key));
        if (lead > 0 || (lead == 0 && position.CompareTo(_position) < 0))
        {
            (Key, Value, _position, Has) = (key, element, position, true);
        }
    }

    public void Merge(PlacedExtremeState<TKey, T, TPosition> other, IComparer<TKey>? comparer, int sign)
    {
        if (other.Has)
        {
            Add(other.Key, other.Value, other._position, comparer, sign);
        }
    }
}

/// <summary>Checks the promise of AssumeOrderedBy, within partitions and between them.</summary>
internal struct AscentState<TKey>
{
    public bool Has;
    private TKey _first;
    private TKey _last;

    public void Add(TKey key, IComparer<TKey>? comparer) =>
        Merge(
            new AscentState<TKey>
            {
                _first = key,
                _last = key,
                Has = true,
            },
            comparer
        );

    public void Merge(AscentState<TKey> other, IComparer<TKey>? comparer)
    {
        if (!Has)
        {
            this = other;
        }
        else if (other.Has)
        {
            _last =
                (comparer ?? Comparer<TKey>.Default).Compare(_last, other._first) <= 0
                    ? other._last
                    : throw new DryadException(
                        $"AssumeOrderedBy does not hold: the key '{other._first}' comes after '{_last}'. Use OrderBy instead."
                    );
        }
    }
}

/// <summary>A value that was computed earlier than LINQ would, or what computing it threw, which is thrown only if the query asks for it.</summary>
internal struct GuardedState<T>(T state, Failure? error)
{
    public T State = state;
    public Failure? Error = error;

    public readonly T Checked
    {
        get
        {
            if (Error is not null)
            {
                ExceptionDispatchInfo.Throw(Error.Original ?? Failures.Rebuild(Error));
            }

            return State;
        }
    }
}
