using MessagePack;
using MessagePack.Formatters;

namespace DryadNet.Protocol;

/// <summary>An abstract record as the index of one of its <see cref="RecordShape.Cases"/>, and that case.</summary>
internal sealed class UnionFormatter<T> : IMessagePackFormatter<T>
{
    private static readonly Type[] Cases = RecordShape.Cases(typeof(T));
    private readonly BoxedFormatter[] _formatters = [.. Cases.Select(BoxedFormatter.For)];

    public void Serialize(ref MessagePackWriter writer, T value, MessagePackSerializerOptions options)
    {
        int index = Array.IndexOf(Cases, value!.GetType());
        writer.WriteArrayHeader(2);
        writer.Write(index);
        _formatters[index].Write(ref writer, value, options);
    }

    public T Deserialize(ref MessagePackReader reader, MessagePackSerializerOptions options)
    {
        reader.ReadArrayHeader();
        return (T)_formatters[reader.ReadInt32()].Read(ref reader, options)!;
    }
}
