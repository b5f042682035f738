using MessagePack;

namespace DryadNet.Vertex;

/// <summary>Writes and reads values of one type.</summary>
internal abstract class ValueCodec
{
    private static readonly TypeCache<ValueCodec> ExactCodecs = new(CreateExact);
    private static readonly TypeCache<ValueCodec> DeclaredCodecs = new(type =>
        type.IsValueType || type == typeof(string) ? Exact(type) : Create(typeof(ReferenceCodec<>), [type])
    );

    /// <summary>Whether the reader makes the object before its contents, so that these can refer back to it.</summary>
    public virtual bool AllowsCycles => false;

    /// <summary>The codec for a variable of this type, which may hold null or a subclass.</summary>
    public static ValueCodec Declared(Type type) => DeclaredCodecs[type];

    /// <summary>The codec for values that travel as exactly this type, and are not null.</summary>
    public static ValueCodec Exact(Type type) => ExactCodecs[type];

    public abstract void WriteBoxed(ref MessagePackWriter writer, object? value, ref CodecState state);

    public abstract object? ReadBoxed(ref MessagePackReader reader, ref CodecState state);

    private static ValueCodec CreateExact(Type type) =>
        TypeShape.Of(type) switch
        {
            RawShape => Create(typeof(RawCodec<>), [type]),
            StringShape => new StringCodec(),
            NullableShape => Create(typeof(NullableCodec<>), type.GenericTypeArguments),
            RefusedShape or { ItemType: { IsPointer: true } or { IsFunctionPointer: true } } => Create(typeof(RefusedCodec<>), [type]),
            ArrayShape array => Create(
                type.IsSZArray ? typeof(ArrayCodec<>) : typeof(GridCodec<>),
                [array.ItemType],
                type.IsSZArray ? [] : [type]
            ),
            DelegateShape => new DelegateCodec(type),
            CustomShape => Create(typeof(CustomCodec<>), [type]),
            ObjectShape shape when Array.Exists(shape.Fields, field => field.FieldType.IsPointer || field.FieldType.IsFunctionPointer) =>
                Create(typeof(RefusedCodec<>), [type]),
            ObjectShape shape => Create(type.IsValueType ? typeof(StructCodec<>) : typeof(ClassCodec<>), [type], shape),
            CollectionShape when type.IsGenericType && type.GetGenericTypeDefinition() == typeof(List<>) => Create(
                typeof(ListCodec<>),
                type.GenericTypeArguments
            ),
            CollectionShape shape => Create(typeof(CollectionCodec<,,>), shape.GetType().GenericTypeArguments, shape),
            SurrogateShape shape => Create(typeof(SurrogateCodec<,>), shape.GetType().GenericTypeArguments, shape),
            InlineArrayShape shape => Create(typeof(InlineArrayCodec<,>), shape.GetType().GenericTypeArguments),
            _ => throw new InvalidDataException($"No value travels as exactly the type {type.Display()}."),
        };

    private static ValueCodec Create(Type definition, Type[] arguments, params object[] parameters) =>
        Generics.New<ValueCodec>(definition, arguments, parameters);
}

internal abstract class ValueCodec<T> : ValueCodec
{
    public abstract void Write(ref MessagePackWriter writer, T value, ref CodecState state);

    public abstract T Read(ref MessagePackReader reader, ref CodecState state);

    public sealed override void WriteBoxed(ref MessagePackWriter writer, object? value, ref CodecState state) =>
        Write(ref writer, (T)value!, ref state);

    public sealed override object? ReadBoxed(ref MessagePackReader reader, ref CodecState state) => Read(ref reader, ref state);
}

/// <summary>
/// The codec for variables of one type, made on first use. Codecs reach each other through this, so types may be recursive.
/// </summary>
internal static class Declared<T>
{
    public static readonly ValueCodec<T> Codec = (ValueCodec<T>)ValueCodec.Declared(typeof(T));

    public static void Write(ref MessagePackWriter writer, T value, ref CodecState state) => Codec.Write(ref writer, value, ref state);

    public static T Read(ref MessagePackReader reader, ref CodecState state) => Codec.Read(ref reader, ref state);
}
