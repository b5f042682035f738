using System.Reflection;
using System.Runtime.CompilerServices;
using MessagePack;
using MessagePack.Formatters;

namespace DryadNet.Protocol;

/// <summary>A record as the array of its <see cref="RecordShape.Members"/>.</summary>
internal sealed class RecordFormatter<T> : IMessagePackFormatter<T>
{
    private readonly (PropertyInfo Property, BoxedFormatter Formatter)[] _members =
    [
        .. RecordShape.Members(typeof(T)).Select(property => (property, BoxedFormatter.For(property.PropertyType))),
    ];

    public void Serialize(ref MessagePackWriter writer, T value, MessagePackSerializerOptions options)
    {
        if (value is not object record)
        {
            writer.WriteNil();
            return;
        }

        writer.WriteArrayHeader(_members.Length);
        foreach ((PropertyInfo property, BoxedFormatter formatter) in _members)
        {
            formatter.Write(ref writer, property.GetValue(record), options);
        }
    }

    public T Deserialize(ref MessagePackReader reader, MessagePackSerializerOptions options)
    {
        if (reader.TryReadNil())
        {
            return default!;
        }

        options.Security.DepthStep(ref reader);
        if (reader.ReadArrayHeader() != _members.Length)
        {
            throw new MessagePackSerializationException($"A {typeof(T).Name} has {_members.Length} members.");
        }

        object record = RuntimeHelpers.GetUninitializedObject(typeof(T));
        foreach ((PropertyInfo property, BoxedFormatter formatter) in _members)
        {
            property.SetValue(record, formatter.Read(ref reader, options));
        }

        reader.Depth--;
        return (T)record;
    }
}
