using System.Collections;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace DryadNet.Vertex;

/// <summary>A named piece of a value, with its declared type. The name is empty where users would not recognize it.</summary>
internal sealed record Part(string Name, Type Type, Func<object, object?>? Get = null)
{
    public static Part Of(FieldInfo field) => new(field.SourceName(), field.FieldType, field.GetValue);
}

/// <summary>
/// What the state of a value of exactly one type consists of. Codecs are built from shapes, and the checks before a job walk them,
/// so the two agree. Shapes know nothing of MessagePack, and a shape never asks for those of its parts while it is being made.
/// </summary>
internal abstract class TypeShape(Type type)
{
    private static readonly TypeCache<TypeShape> Shapes = new(ShapeFinder.Find);

    /// <summary>The type that values travel as: their own, or the public base of an implementation detail.</summary>
    public Type Type { get; } = type;

    /// <summary>The single pieces of a value.</summary>
    public virtual IReadOnlyList<Part> Parts => [];

    /// <summary>The declared type of the elements, for a collection.</summary>
    public virtual Type? ItemType => null;

    /// <summary>Whether a value can be changed in place, leaving aside the objects that it refers to.</summary>
    public virtual bool IsMutable => true;

    public static TypeShape Of(Type type) => Shapes[type];

    public virtual IEnumerable Items(object value) => (IEnumerable)value;
}

/// <summary>A value without references or padding: its bytes are its state.</summary>
internal sealed class RawShape(Type type) : TypeShape(type)
{
    public override bool IsMutable => false;
}

internal sealed class StringShape() : TypeShape(typeof(string))
{
    public override bool IsMutable => false;
}

internal sealed class NullableShape(Type type) : TypeShape(type)
{
    public override IReadOnlyList<Part> Parts { get; } = [new("", type.GenericTypeArguments[0])];

    public override bool IsMutable => false;
}

internal sealed class ArrayShape(Type type) : TypeShape(type)
{
    public override Type ItemType => Type.GetElementType()!;
}

internal abstract class InlineArrayShape(Type type) : TypeShape(type);

internal sealed class InlineArrayShape<TArray, TItem>() : InlineArrayShape(typeof(TArray))
    where TArray : struct
{
    private static readonly int Length = typeof(TArray).InlineLength();

    public override Type ItemType => typeof(TItem);

    public override bool IsMutable => false;

    public static Span<TItem> AsSpan(ref TArray array) => MemoryMarshal.CreateSpan(ref Unsafe.As<TArray, TItem>(ref array), Length);

    public override IEnumerable Items(object value)
    {
        var array = (TArray)value;
        return AsSpan(ref array).ToArray();
    }
}

/// <summary>An interface or abstract class: only the value's own type tells.</summary>
internal sealed class AbstractShape(Type type) : TypeShape(type);

internal sealed class DelegateShape(Type type) : TypeShape(type);

/// <summary>An engine type that implements <see cref="ICustomCodec{TSelf}"/>.</summary>
internal sealed class CustomShape(Type type) : TypeShape(type)
{
    public override IReadOnlyList<Part> Parts { get; } = [.. type.GenericTypeArguments.Select(argument => new Part("", argument))];
}

/// <summary>Something that is not data. The reason reads as in "a stream".</summary>
internal sealed class RefusedShape(Type type, string reason) : TypeShape(type)
{
    public string Reason { get; } = reason;
}
