using MessagePack;

namespace DryadNet.Vertex;

/// <summary>Writes a collection as its settings and elements, and rebuilds it in the same order.</summary>
internal sealed class CollectionCodec<T, TSettings, TItem>(CollectionShape<T, TSettings, TItem> shape) : ValueCodec<T>
    where T : class
{
    private readonly FieldCode<T>? _extraFields = shape.ExtraFields.Length > 0 ? new(shape.ExtraFields) : null;

    public override bool AllowsCycles => shape.Build is null;

    public override void Write(ref MessagePackWriter writer, T value, ref CodecState state)
    {
        // Until its settings have been read, the collection does not exist for them to refer to.
        bool isGuarded = state.Graph?.Unfinished.Add(value) ?? false;
        Declared<TSettings>.Write(ref writer, shape.Settings(value), ref state);
        if (isGuarded)
        {
            state.Graph!.Unfinished.Remove(value);
        }

        IEnumerable<TItem> elements = shape.Elements(value);
        ICollection<TItem> items = elements as ICollection<TItem> ?? [.. elements];
        writer.Write(items.Count);
        ValueCodec<TItem> codec = Declared<TItem>.Codec;
        foreach (TItem item in items)
        {
            codec.Write(ref writer, item, ref state);
        }

        _extraFields?.Write(ref writer, ref value, ref state);
    }

    public override T Read(ref MessagePackReader reader, ref CodecState state)
    {
        ObjectGraph? graph = state.Graph;
        (int number, int backReferences) = (graph?.Latest ?? 0, graph?.BackReferences ?? 0);
        TSettings settings = Declared<TSettings>.Read(ref reader, ref state);
        var items = new TItem[reader.ReadInt32()];
        T? collection = shape.Create?.Invoke(settings, items.Length);
        if (collection != null)
        {
            graph?.Set(number, collection);
        }

        ValueCodec<TItem> codec = Declared<TItem>.Codec;
        for (int i = 0; i < items.Length; i++)
        {
            items[i] = codec.Read(ref reader, ref state);
        }

        if (collection is null)
        {
            return shape.Build!(settings, items);
        }

        _extraFields?.Read(ref reader, ref collection, ref state);
        if (graph is null || graph.BackReferences == backReferences)
        {
            Fill(collection, items);
        }
        else
        {
            FillLater(graph, collection, items);
        }

        return collection;
    }

    private void FillLater(ObjectGraph graph, T collection, TItem[] items) => graph.Postpone(() => Fill(collection, items));

    private void Fill(T collection, TItem[] items)
    {
        foreach (TItem item in items)
        {
            shape.Add!(collection, item);
        }
    }
}
