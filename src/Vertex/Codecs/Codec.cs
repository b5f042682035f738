using System.Buffers;
using MessagePack;

namespace DryadNet.Vertex;

/// <summary>
/// Writes and reads elements. Each value decodes by itself; objects that it holds twice arrive as two, and a cycle fails.
/// </summary>
internal static class Codec<T>
{
    private static readonly bool IsImmutable = Codec.IsImmutable(typeof(T));

    public static void Write(ref MessagePackWriter writer, T value, CodecContext context)
    {
        var state = new CodecState(context);
        Declared<T>.Codec.Write(ref writer, value, ref state);
    }

    public static T Read(ref MessagePackReader reader, CodecContext context)
    {
        var state = new CodecState(context);
        return Declared<T>.Codec.Read(ref reader, ref state);
    }

    /// <summary>A deep copy, or the value itself if nothing in it can change.</summary>
    public static T Clone(T value) =>
        IsImmutable || value is null || (!typeof(T).IsValueType && TypeSurvey.Of(value.GetType()).IsImmutable) ? value : Copy(value);

    private static T Copy(T value)
    {
        var context = new CodecContext(isLocal: true) { IsCloning = true };
        var buffer = new ArrayBufferWriter<byte>();
        var writer = new MessagePackWriter(buffer);
        Write(ref writer, value, context);
        writer.Flush();
        var reader = new MessagePackReader(buffer.WrittenMemory);
        return Read(ref reader, context);
    }
}

/// <summary>
/// Writes and reads single values, such as captured ones. Within such a value, shared objects stay shared and cycles are kept.
/// </summary>
internal static class Codec
{
    /// <summary>
    /// Tables store some values in this format. Raise the version, and that of tables, whenever any value's bytes change.
    /// </summary>
    public const int Version = 1;

    private static readonly CodecContext Remote = new() { KeepsIdentity = true };

    public static byte[] Serialize<T>(T value) => Serialize(value, Remote, new ObjectGraph());

    public static T Deserialize<T>(ReadOnlyMemory<byte> bytes) => Deserialize<T>(bytes, Remote, new ObjectGraph());

    public static byte[] Serialize<T>(T value, CodecContext context, ObjectGraph graph)
    {
        var buffer = new ArrayBufferWriter<byte>();
        var writer = new MessagePackWriter(buffer);
        var state = new CodecState(context) { Graph = graph };
        Declared<T>.Codec.Write(ref writer, value, ref state);
        writer.Flush();
        return buffer.WrittenSpan.ToArray();
    }

    public static T Deserialize<T>(ReadOnlyMemory<byte> bytes, CodecContext context, ObjectGraph graph)
    {
        var reader = new MessagePackReader(bytes);
        var state = new CodecState(context) { Graph = graph };
        T value = Declared<T>.Codec.Read(ref reader, ref state);
        graph.Complete();
        return value;
    }

    /// <summary>
    /// Whether nothing that a variable of this type refers to can change, so that copies of the variable are independent.
    /// </summary>
    public static bool IsImmutable(Type type) =>
        (type.IsExact() || TypeShape.Of(type) is not ObjectShape) && TypeSurvey.Of(type).IsImmutable;
}
