using System.Collections;
using MessagePack;

namespace DryadNet.Vertex;

/// <summary>A group with a key of any type.</summary>
internal interface IKeyedGroup<T>
{
    Group<T> Elements { get; }
}

internal sealed class Grouping<TKey, T>(TKey key, Group<T> elements)
    : IGrouping<TKey, T>,
        IReadOnlyCollection<T>,
        ICustomCodec<Grouping<TKey, T>>,
        IKeyedGroup<T>,
        IGroup
{
    public Group<T> Elements => elements;

    public TKey Key => key;

    public int Count => elements.Count;

    public bool IsLarge => elements.IsLarge;

    public static void Write(ref MessagePackWriter writer, Grouping<TKey, T> value, CodecContext context)
    {
        Codec<TKey>.Write(ref writer, value.Key, context);
        Group<T>.Write(ref writer, value.Elements, context);
    }

    public static Grouping<TKey, T> Read(ref MessagePackReader reader, CodecContext context) =>
        new(Codec<TKey>.Read(ref reader, context), Group<T>.Read(ref reader, context));

    public IEnumerator<T> GetEnumerator() => elements.GetEnumerator();

    IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();
}
