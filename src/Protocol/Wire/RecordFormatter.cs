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

/// <summary>Calls the formatter of a type that is known only at run time.</summary>
internal abstract class BoxedFormatter
{
    public static BoxedFormatter For(Type type) => (BoxedFormatter)Activator.CreateInstance(typeof(Of<>).MakeGenericType(type))!;

    public abstract void Write(ref MessagePackWriter writer, object? value, MessagePackSerializerOptions options);

    public abstract object? Read(ref MessagePackReader reader, MessagePackSerializerOptions options);

    private sealed class Of<T> : BoxedFormatter
    {
        public override void Write(ref MessagePackWriter writer, object? value, MessagePackSerializerOptions options) =>
            options.Resolver.GetFormatterWithVerify<T>().Serialize(ref writer, (T)value!, options);

        public override object? Read(ref MessagePackReader reader, MessagePackSerializerOptions options) =>
            options.Resolver.GetFormatterWithVerify<T>().Deserialize(ref reader, options);
    }
}
