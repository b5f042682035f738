using System.Collections;
using System.Runtime.CompilerServices;
using MessagePack;

namespace DryadNet.Vertex;

/// <summary>A group of any type.</summary>
internal interface IGroup
{
    /// <summary>Whether an operator that holds its elements, or values of them, has to mind the budget.</summary>
    bool IsLarge { get; }
}

/// <summary>Collects the elements of a group that the query uses as a sequence.</summary>
internal struct CollectState<T>
{
    private Group<T>? _group;

    public readonly IEnumerable<T> Elements => _group ?? Group<T>.Empty;

    public void Add(T element, GroupSpace space) => (_group ??= new Group<T>()).Add(element, space);

    /// <summary>For plain values. The other part stays as it is, since another attempt may read it.</summary>
    public void Merge(CollectState<T> other, GroupSpace space) =>
        (_group ??= new Group<T>()).AddRange(other._group ?? Group<T>.Empty, space);

    public readonly IGrouping<TKey, T> With<TKey>(TKey key) => new Grouping<TKey, T>(key, _group ?? Group<T>.Empty);
}

/// <summary>A group's elements in order: those that spilled, then those in memory.</summary>
internal sealed partial class Group<T> : ICollection<T>, IReadOnlyCollection<T>, ICustomCodec<Group<T>>, IHeapSize, IGroup
{
    /// <summary>With fewer elements, LINQ's own operators need little memory, whatever is computed from each.</summary>
    private const int LargeCount = 8192;

    /// <summary>What stays in memory of a group that has spilled, since any number of those may be alive at once.</summary>
    private const long SpilledTailBytes = 128 << 10;

    /// <summary>After so many searches, an index has paid for itself.</summary>
    private const int SearchesBeforeIndex = 16;

    private readonly List<Cell<T>> _tail = [];
    private List<Extent>? _spilled;
    private CodecContext? _codecs;
    private SpillRegion? _region;
    private long _spilledCount;
    private long _tailBytes;
    private int _searches;
    private HashSet<T>? _index;

    public static Group<T> Empty { get; } = new();

    public int Count => checked((int)(_spilledCount + _tail.Count));

    public long HeapBytes => _tailBytes + 128;

    public bool IsLarge => _spilled is not null || _tail.Count >= LargeCount;

    public bool IsWorthIndexing => _spilled is null && _tail.Count > SearchesBeforeIndex;

    /// <summary>What <see cref="Candidates.WithKey"/> has made of it. A race only makes that twice.</summary>
    public object? Index { get; set; }

    /// <summary>What searches by range have made of it.</summary>
    public GroupSearches? Searches { get; set; }

    bool ICollection<T>.IsReadOnly => true;

    /// <summary>All its elements, or none if it has spilled.</summary>
    public ReadOnlySpan<Cell<T>> InMemory => _spilled is null ? System.Runtime.InteropServices.CollectionsMarshal.AsSpan(_tail) : [];

    /// <summary>The group that a sequence is, with or without a key.</summary>
    public static Group<T>? Behind(IEnumerable<T> elements) => elements as Group<T> ?? (elements as IKeyedGroup<T>)?.Elements;

    public static void Write(ref MessagePackWriter writer, Group<T> value, CodecContext context)
    {
        // A group that is larger than memory stays in its file while the process that has the file is the reader.
        if (context.IsLocal && value._spilled is not null)
        {
            writer.Write(~context.Pin(value));
            return;
        }

        WriteElements(ref writer, value, context);
    }

    /// <summary>Writes any elements so that they are read as a group.</summary>
    public static void WriteElements(ref MessagePackWriter writer, IReadOnlyCollection<T> elements, CodecContext context)
    {
        writer.Write(elements.Count);
        foreach (T element in elements)
        {
            Codec<T>.Write(ref writer, element, context);
        }
    }

    public static Group<T> Read(ref MessagePackReader reader, CodecContext context)
    {
        int count = reader.ReadInt32();
        if (count < 0)
        {
            return (Group<T>)context.Pinned(~count);
        }

        var group = new Group<T>();
        long start = reader.Consumed;
        for (int i = 0; i < count; i++)
        {
            group._tail.Add(new Cell<T>(Codec<T>.Read(ref reader, context)));
        }

        group._tailBytes = 3 * (reader.Consumed - start);
        return group;
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization | MethodImplOptions.AggressiveInlining)]
    public void Add(T element, GroupSpace space)
    {
        long before = space.Meter.Bytes;
        space.Meter.Count(in element);
        _tail.Add(new Cell<T>(element));
        Charge(1, before, space);
    }

    /// <summary>Adds elements that keep nothing else alive.</summary>
    public void AddRange(Group<T> other, GroupSpace space)
    {
        if (other._spilled is null)
        {
            _tail.AddRange(other.InMemory);
            Charge(other.Count, space.Meter.Bytes, space);
            return;
        }

        foreach (T element in other)
        {
            Add(element, space);
        }
    }

    public IEnumerator<T> GetEnumerator()
    {
        if (_spilled is not null)
        {
            using var reader = new RowReader<Cell<T>>(_spilled, _codecs!);
            while (reader.Next())
            {
                for (int i = 0; i < reader.Batch.Length; i++)
                {
                    yield return reader.Batch[i].Value;
                }
            }

            GC.KeepAlive(_region);
        }

        for (int i = 0; i < _tail.Count; i++)
        {
            yield return _tail[i].Value;
        }
    }

    /// <summary>Every row of a job may search a subquery's one group, from any thread. A race only builds the index twice.</summary>
    public bool Contains(T item)
    {
        if (_searches < SearchesBeforeIndex && ++_searches == SearchesBeforeIndex && IsWorthIndexing && KeyTraits.IsStable(typeof(T), null))
        {
            _index = [.. this];
        }

        return _index?.Contains(item) ?? this.Any(element => EqualityComparer<T>.Default.Equals(element, item));
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public void CopyTo(T[] array, int arrayIndex)
    {
        if (_spilled is null)
        {
            foreach (ref readonly Cell<T> cell in InMemory)
            {
                array[arrayIndex++] = cell.Value;
            }

            return;
        }

        foreach (T element in this)
        {
            array[arrayIndex++] = element;
        }
    }

    IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

    void ICollection<T>.Add(T item) => throw new NotSupportedException();

    void ICollection<T>.Clear() => throw new NotSupportedException();

    bool ICollection<T>.Remove(T item) => throw new NotSupportedException();
}
