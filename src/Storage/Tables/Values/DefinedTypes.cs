using System.Collections.Concurrent;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>Values whose type is not the declared one. A column defines such a type, by name and schema, where it first occurs.</summary>
internal static class DefinedTypes
{
    private static readonly TypeCache<Definition> Definitions = new(type =>
    {
        StoredSchema schema = SchemaBuilder.Of(type, isExact: true);
        return new Definition(PortableTypeNames.Of(type), schema.ToJson(), new SchemaBinder(schema).Exact(0, type, type.Display()));
    });

    private static readonly TypeCache<ConcurrentDictionary<(string Name, string Schema), StoredCodec>> Bound = new(_ => new());

    public static void Write(ColumnBuffer column, object value, Type declared)
    {
        if (AsSequence(value.GetType()) is { } sequence)
        {
            value =
                sequence.Evaluate(value) is var elements && declared.IsInstanceOfType(elements)
                    ? elements
                    : throw new DryadException(
                        $"An iterator that is held as {declared.Display()} cannot be stored. Hold it as an IEnumerable, or call ToList on it."
                    );
        }

        Type type = TypeShape.Of(value.GetType()).Type;
        Definition definition = Definitions[type];
        bool isNew = column.Defined.TryAdd(type, column.Defined.Count);
        column.WriteNumber(ReferenceTags.FirstDefined + column.Defined[type]);
        if (isNew)
        {
            column.WriteText(definition.Name);
            column.WriteText(definition.SchemaJson);
        }

        definition.Codec.WriteBoxed(column, value);
    }

    public static StoredCodec Bind(DefinedType defined, Type declared)
    {
        if (defined.Bound?.Declared != declared)
        {
            defined.Bound = (
                declared,
                Bound[declared]
                    .GetOrAdd(
                        (defined.Name, defined.SchemaJson),
                        _ =>
                        {
                            Type type = Resolve(defined.Name, declared);
                            return new SchemaBinder(defined.Schema).Exact(0, type, type.Display());
                        }
                    )
            );
        }

        return defined.Bound.Value.Codec;
    }

    // What a collection expression makes for an interface belongs to one assembly, so it is stored as an array too.
    private static SequenceShape? AsSequence(Type type) =>
        type.Name.StartsWith("<>z__ReadOnly", StringComparison.Ordinal)
            ? Generics.New<SequenceShape>(typeof(SequenceShape<>), type.GenericTypeArguments, type)
            : TypeShape.Of(type) as SequenceShape;

    /// <summary>The very type if this program has it, or else its namesake among this program's own.</summary>
    private static Type Resolve(string name, Type declared)
    {
        DryadException? cause = null;
        try
        {
            if (PortableTypeNames.Resolve(name) is var same && same.IsAssignableTo(declared))
            {
                return same;
            }
        }
        catch (DryadException e)
        {
            cause = e;
        }

        string definition = name.Split('[', ',')[0];
        Type[] arguments = declared.GenericTypeArguments;
        IEnumerable<Type?> candidates =
            name.LastIndexOf(']') is > 0 and int end && name[end - 1] == '['
                ? arguments.Select(item => item.MakeArrayType())
                : declared
                    .Assembly.GetTypes()
                    .Where(type => type.Name == definition.Split('.', '+')[^1])
                    .Append(Type.GetType(definition))
                    .Distinct();
        return
            candidates
                .Select(type =>
                    type is { IsGenericTypeDefinition: true } && type.GetGenericArguments().Length == arguments.Length
                        ? type.MakeGenericType(arguments)
                        : type
                )
                .Where(type => type?.IsAssignableTo(declared) == true)
                .ToArray()
                is [{ } only]
            ? only
            : throw new SchemaMismatchException(
                $"it holds a {definition}, and this program has no {declared.Display()} of that name",
                cause
            );
    }

    private sealed record Definition(string Name, string SchemaJson, StoredCodec Codec);
}
