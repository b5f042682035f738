namespace DryadNet.Vertex;

/// <summary>The elements of a group in the stable order of a key, with a tree over a second key for intervals.</summary>
internal sealed class RangeIndex<T, TKey, TEnd>
{
    private readonly T[] _original;
    private readonly T[] _sorted;
    private readonly TKey[] _keys;

    /// <summary>Where each sorted element is in the group.</summary>
    private readonly int[] _places;

    /// <summary>A binary heap's layout: the second half has each element's end, and a node the farther of its children's.</summary>
    private readonly TEnd[]? _ends;
    private readonly TEnd? _nearestEnd;

    /// <summary>1 if the group ascends by the key, -1 if it descends, and otherwise 0.</summary>
    private readonly int _direction;

    /// <summary>Null and NaN are in no range, so their elements are left out.</summary>
    public RangeIndex(T[] elements, RangeQuery<T, TKey, TEnd> query)
    {
        _original = elements;
        TKey[] keys = Array.ConvertAll(elements, query.Key.Invoke);
        TEnd[]? ends = query.End is null ? null : Array.ConvertAll(elements, query.End.Invoke);
        _places = [.. Enumerable.Range(0, keys.Length).Where(i => IsOrdered(keys[i]) && (ends is null || IsOrdered(ends[i])))];
        _keys = Array.ConvertAll(_places, place => keys[place]);
        _direction =
            _keys.Length < keys.Length ? 0
            : IsSorted(1) ? 1
            : IsSorted(-1) ? -1
            : 0;
        if (_direction != 1)
        {
            Array.Sort(_keys, _places);
            for (int start = 0; start < _keys.Length; start = EndOfRun(start))
            {
                _places.AsSpan(start..EndOfRun(start)).Sort();
            }
        }

        _sorted = _direction == 1 ? elements : Array.ConvertAll(_places, place => elements[place]);
        if (ends is not null && _keys.Length > 0)
        {
            var order = new KeyOrder<TEnd>(null, query.EndSign);
            _ends = [.. new TEnd[_keys.Length], .. _places.Select(place => ends[place])];
            _nearestEnd = _ends.Skip(_keys.Length).Min(order);
            for (int node = _keys.Length - 1; node > 0; node--)
            {
                _ends[node] = _ends[(2 * node) + (order.Compare(_ends[2 * node], _ends[(2 * node) + 1]) < 0 ? 1 : 0)];
            }
        }
    }

    /// <summary>The sorted elements whose keys are within the bounds.</summary>
    public ArraySegment<T> Within(RangeQuery<T, TKey, TEnd> query)
    {
        int start = query.IsAboveLow is null ? 0 : FirstWhere(query.IsAboveLow, true),
            end = query.IsBelowHigh is null ? _keys.Length : FirstWhere(query.IsBelowHigh, false);
        return new ArraySegment<T>(_sorted, start, Math.Max(end - start, 0));
    }

    /// <summary>Those of <see cref="Within"/> that reach far enough, in any order or in the group's. Null if a scan is as good.</summary>
    public IEnumerable<T>? Find(RangeQuery<T, TKey, TEnd> query, bool inOrder)
    {
        ArraySegment<T> range = Within(query);
        if (_ends is null && (!inOrder || _direction != 0))
        {
            return inOrder && _direction < 0
                ? new ArraySegment<T>(_original, _keys.Length - range.Offset - range.Count, range.Count)
                : range;
        }

        if (_ends is null && range.Count > _keys.Length / 8)
        {
            return null;
        }

        List<int> places = _ends is null ? [.. _places.AsSpan(range.Offset, range.Count)] : Reaching(range, query.Reaches!);
        if (inOrder)
        {
            places.Sort();
        }

        return places.ConvertAll(place => _original[place]);
    }

    /// <summary>One end of a range, up to so many elements that pass a test, and on to the last with the same key as theirs.</summary>
    public ArraySegment<T> Nearest(ArraySegment<T> range, Func<T, bool> test, int count, bool isGreatest)
    {
        for (int i = 0; i < range.Count; i++)
        {
            int at = isGreatest ? range.Count - 1 - i : i;
            if (test(range[at]) && --count == 0)
            {
                return isGreatest
                    ? range[Math.Max(StartOfRun(range.Offset + at) - range.Offset, 0)..]
                    : range[..Math.Min(EndOfRun(range.Offset + at) - range.Offset, range.Count)];
            }
        }

        return range;
    }

    /// <summary>The difference of two infinities is NaN, which would break the order that a bound is searched by.</summary>
    private static bool IsOrdered<TValue>(TValue value) =>
        value is double.PositiveInfinity or double.NegativeInfinity or float.PositiveInfinity or float.NegativeInfinity
            ? throw new NotFiniteNumberException()
            : value is not (null or double.NaN or float.NaN);

    private int Compare(int left, int right) => Comparer<TKey>.Default.Compare(_keys[left], _keys[right]);

    private bool IsSorted(int sign) => Enumerable.Range(0, Math.Max(_keys.Length - 1, 0)).All(i => sign * Compare(i, i + 1) <= 0);

    private int StartOfRun(int at)
    {
        while (at > 0 && Compare(at - 1, at) == 0)
        {
            at--;
        }

        return at;
    }

    private int EndOfRun(int at)
    {
        while (++at < _keys.Length && Compare(at - 1, at) == 0) { }

        return at;
    }

    /// <summary>A bound's arithmetic is checked. If it overflows for neither end, it does for no key between them.</summary>
    private int FirstWhere(Func<TKey, bool> bound, bool outcome)
    {
        if (_keys.Length == 0)
        {
            return 0;
        }

        (bool first, bool last) = (bound(_keys[0]), bound(_keys[^1]));
        if (first == outcome || last != outcome)
        {
            return first == outcome ? 0 : _keys.Length;
        }

        int start = 1;
        for (int end = _keys.Length - 1; start < end;)
        {
            int middle = (start + end) >>> 1;
            (start, end) = bound(_keys[middle]) == outcome ? (start, middle) : (middle + 1, end);
        }

        return start;
    }

    private List<int> Reaching(ArraySegment<T> range, Func<TEnd, bool> reaches)
    {
        List<int> places = [];
        int leaves = _keys.Length;
        if (reaches(_nearestEnd!) | reaches(_ends![1]))
        {
            for (int low = leaves + range.Offset, high = low + range.Count; low < high; low >>= 1, high >>= 1)
            {
                Descend((low & 1) == 1 ? low++ : 0);
                Descend((high & 1) == 1 ? --high : 0);
            }
        }

        return places;

        void Descend(int node)
        {
            if (node == 0 || !reaches(_ends[node]))
            {
                return;
            }

            if (node >= leaves)
            {
                places.Add(_places[node - leaves]);
                return;
            }

            Descend(2 * node);
            Descend((2 * node) + 1);
        }
    }
}
