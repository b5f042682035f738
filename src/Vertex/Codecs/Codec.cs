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

    private static readonly CodecContext Remote = new();

    public static byte[] Serialize<T>(T value)
    {
        var buffer = new ArrayBufferWriter<byte>();
        var writer = new MessagePackWriter(buffer);
        var state = new CodecState(Remote) { Graph = new ObjectGraph() };
        Declared<T>.Codec.Write(ref writer, value, ref state);
        writer.Flush();
        return buffer.WrittenSpan.ToArray();
    }

    public static T Deserialize<T>(ReadOnlyMemory<byte> bytes)
    {
        var reader = new MessagePackReader(bytes);
        var state = new CodecState(Remote) { Graph = new ObjectGraph() };
        T value = Declared<T>.Codec.Read(ref reader, ref state);
        state.Graph!.Complete();
        return value;
    }

    /// <summary>
    /// Whether nothing that a variable of this type refers to can change, so that copies of the variable are independent.
    /// </summary>
    public static bool IsImmutable(Type type) =>
        (type.IsExact() || TypeShape.Of(type) is not ObjectShape) && TypeSurvey.Of(type).IsImmutable;
}
