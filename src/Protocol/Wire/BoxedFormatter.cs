using MessagePack;
using MessagePack.Formatters;

namespace DryadNet.Protocol;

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
