using System.Buffers;
using MessagePack;

namespace DryadNet.Vertex.Tests;

/// <summary>Sends values through the codecs.</summary>
internal static class Travel
{
    private static readonly CodecContext Context = new();

    public static T AsCapture<T>(T value) => Codec.Deserialize<T>(Codec.Serialize(value));

    public static T AsElement<T>(T value)
    {
        var reader = new MessagePackReader(Bytes(value));
        T copy = Codec<T>.Read(ref reader, Context);
        Assert.True(reader.End);
        return copy;
    }

    public static byte[] Bytes<T>(T value)
    {
        var buffer = new ArrayBufferWriter<byte>();
        var writer = new MessagePackWriter(buffer);
        Codec<T>.Write(ref writer, value, Context);
        writer.Flush();
        return buffer.WrittenSpan.ToArray();
    }

    /// <summary>The value as an element of its own type, as an element held as an object, and as a captured value.</summary>
    public static T[] EveryWay<T>(T value)
    {
        Assert.Null(Shipping.Refusal((object)value));
        return [AsElement(value), (T)AsElement<object>(value), AsCapture(value)];
    }
}
