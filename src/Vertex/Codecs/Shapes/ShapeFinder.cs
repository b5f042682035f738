using System.Collections;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace DryadNet.Vertex;

/// <summary>Decides which shape a type has.</summary>
internal static class ShapeFinder
{
    public static TypeShape Find(Type type)
    {
        if (type.IsPrimitive || type.IsEnum)
        {
            return new RawShape(type);
        }

        if (type == typeof(string))
        {
            return new StringShape();
        }

        if (type.IsArray)
        {
            return new ArrayShape(type);
        }

        if (type.Implementation(typeof(ICustomCodec<>))?.GenericTypeArguments[0] is { } custom && custom.IsAssignableFrom(type))
        {
            return new CustomShape(custom);
        }

        if (ConsoleWriters.IsTheirType(type))
        {
            return ConsoleWriters.Shape(type);
        }

        if (Unshippable.Reason(type) is { } reason)
        {
            return new RefusedShape(type, reason);
        }

        return FindKnown(type)
            ?? type switch
            {
                { IsAbstract: true } => new AbstractShape(type),
                { IsValueType: true } => FindStruct(type),
                _ when type.IsSubclassOf(typeof(Delegate)) => new DelegateShape(type),
                _ when IteratorItem(type) is { } item => Generics.New<TypeShape>(typeof(SequenceShape<>), [item], type),
                _ => new ObjectShape(type),
            };
    }

    private static TypeShape? FindKnown(Type type)
    {
        foreach (Type level in type.Lineage())
        {
            if ((KnownCollections.Find(level) ?? KnownSurrogates.Find(level, type)) is not { } known)
            {
                continue;
            }

            if (level == type || known is not CollectionShape collection || type.Assembly == level.Assembly)
            {
                return known.Type == type ? known : TypeShape.Of(known.Type);
            }

            return collection.ForSubclass(type) ?? new RefusedShape(type, $"a subclass of {level.Display()}");
        }

        return null;
    }

    private static TypeShape FindStruct(Type type)
    {
        if (Nullable.GetUnderlyingType(type) != null)
        {
            return new NullableShape(type);
        }

        FieldInfo[] fields = type.InstanceFields();
        bool isInline = type.InlineLength() > 0;

        // Fields do not tell all about unions, fixed buffers and vectors. Elsewhere padding is left out, since it holds leftovers.
        bool isOpaque =
            type.StructLayoutAttribute is { Value: LayoutKind.Explicit } or { Size: > 0 }
            || type.DefinitionName() == "System.Numerics.Vector`1";
        bool isRaw = isOpaque
            ? IsUnmanaged(type)
            : Array.TrueForAll(fields, field => field.FieldType.IsValueType && TypeShape.Of(field.FieldType) is RawShape)
                && ObjectShape.StateOf(type).Count() == fields.Length
                && (isInline || fields.Sum(field => SizeOf(field.FieldType)) == SizeOf(type));
        return isRaw ? new RawShape(type)
            : isInline ? Generics.New<TypeShape>(typeof(InlineArrayShape<,>), [type, fields[0].FieldType])
            : new ObjectShape(type);
    }

    private static int SizeOf(Type type) => RuntimeHelpers.SizeOf(type.TypeHandle);

    private static bool IsUnmanaged(Type type) =>
        type.IsPrimitive
        || (
            type.IsValueType
            && Unshippable.Reason(type) is null
            && Array.TrueForAll(type.InstanceFields(), field => IsUnmanaged(field.FieldType))
        );

    private static Type? IteratorItem(Type type)
    {
        bool isLazy =
            type.Assembly == typeof(Enumerable).Assembly
                ? type.Implementation(typeof(ILookup<,>)) is null
                : ((type.Name.StartsWith('<') || type.IsCompilerGenerated()) && type.IsAssignableTo(typeof(IEnumerator)))
                    || type.Name.Contains('@')
                    || type.IsAssignableTo(typeof(IDeferredSequence));
        return isLazy ? type.Implementation(typeof(IEnumerable<>))?.GenericTypeArguments[0] : null;
    }
}
