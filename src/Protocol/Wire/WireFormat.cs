using System.Buffers;
using MessagePack;
using MessagePack.Formatters;
using MessagePack.ImmutableCollection;
using MessagePack.Resolvers;

namespace DryadNet.Protocol;

/// <summary>
/// Messages as MessagePack. The library formats primitives and collections. Its own object formatters need public types or
/// attributes and emit code at start-up, so DryadNet's records go through <see cref="RecordFormatter{T}"/>.
/// </summary>
internal static class WireFormat
{
    private static readonly MessagePackSerializerOptions Options = new MessagePackSerializerOptions(new Resolver()).WithSecurity(
        MessagePackSecurity.UntrustedData
    );

    public static void Write<T>(IBufferWriter<byte> destination, T message) =>
        MessagePackSerializer.Serialize(destination, message, Options);

    public static byte[] ToBytes<T>(T message) => MessagePackSerializer.Serialize(message, Options);

    public static T Read<T>(ReadOnlySequence<byte> bytes) => MessagePackSerializer.Deserialize<T>(bytes, Options);

    public static T Read<T>(ReadOnlyMemory<byte> bytes) => MessagePackSerializer.Deserialize<T>(bytes, Options);

    private sealed class Resolver : IFormatterResolver
    {
        public IMessagePackFormatter<T>? GetFormatter<T>() => Cache<T>.Formatter;
    }

    private static class Cache<T>
    {
        public static readonly IMessagePackFormatter<T>? Formatter =
            typeof(T).IsEnum
                ? (IMessagePackFormatter<T>)Activator.CreateInstance(typeof(GenericEnumFormatter<>).MakeGenericType(typeof(T)))!
            : RecordShape.IsRecord(typeof(T)) ? (typeof(T).IsAbstract ? new UnionFormatter<T>() : new RecordFormatter<T>())
            : BuiltinResolver.Instance.GetFormatter<T>()
                ?? ImmutableCollectionResolver.Instance.GetFormatter<T>()
                ?? DynamicGenericResolver.Instance.GetFormatter<T>();
    }
}
