using System.Reflection;
using System.Runtime.CompilerServices;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>Matches a stored schema with .NET types, member by member and by name, and makes the codecs between them.</summary>
internal sealed class SchemaBinder(StoredSchema schema)
{
    // Each is read without loss as any of the types after it.
    private static readonly Type[][] Widenings =
    [
        [typeof(sbyte), typeof(short), typeof(int), typeof(long), typeof(decimal)],
        [typeof(byte), typeof(ushort), typeof(uint), typeof(ulong), typeof(decimal)],
        [typeof(byte), typeof(short), typeof(int), typeof(double)],
        [typeof(byte), typeof(ushort), typeof(int), typeof(long)],
        [typeof(uint), typeof(long)],
        [typeof(float), typeof(double)],
    ];

    private readonly Dictionary<(int, Type), StoredCodec> _known = [];

    /// <summary>For each stored member, the field that it fills: the one of its name, or else the only one with the same letters.</summary>
    public static FieldInfo?[] Match(StoredMember[] members, Type type)
    {
        (string Name, FieldInfo Field)[] fields = SchemaBuilder.FieldsOf(type);
        (string Name, FieldInfo Field)[] unmatched = [.. fields.Where(field => !members.Any(member => member.Name == field.Name))];
        StoredMember[] lost = [.. members.Where(member => !fields.Any(field => field.Name == member.Name))];
        return Array.ConvertAll(
            members,
            member =>
                fields.FirstOrDefault(field => field.Name == member.Name).Field
                ?? (
                    lost.Count(other => Alike(other.Name, member.Name)) == 1
                    && Array.FindAll(unmatched, field => Alike(field.Name, member.Name)) is [var only]
                        ? only.Field
                        : null
                )
        );

        static bool Alike(string left, string right) => left.Trim('_').Equals(right.Trim('_'), StringComparison.OrdinalIgnoreCase);
    }

    /// <summary>The codec for a variable. <paramref name="path"/> names it in errors.</summary>
    public StoredCodec Declared(int stored, Type type, string path)
    {
        if (schema.Types[stored].Kind != StoredKind.Reference || Nullable.GetUnderlyingType(type) is not null)
        {
            return Exact(stored, type, path);
        }

        if (!_known.TryGetValue((stored, type), out StoredCodec? codec))
        {
            _known[(stored, type)] = codec = Create(typeof(StoredReference<>), [type]);
            ((IStoredReference)codec).Exact =
                schema.Types[stored].Of is int target ? Exact(target, type, path)
                : type.IsValueType || type == typeof(string) ? throw Mismatch(stored, type, path)
                : null;
        }

        return codec;
    }

    /// <summary>The codec for values of exactly a type.</summary>
    public StoredCodec Exact(int stored, Type type, string path)
    {
        if (!_known.TryGetValue((stored, type), out StoredCodec? codec))
        {
            _known[(stored, type)] = codec = Bind(stored, type, path) ?? throw Mismatch(stored, type, path);
        }

        return codec;
    }

    private static StoredCodec Create(Type definition, Type[] arguments, params object?[] parameters) =>
        Generics.New<StoredCodec>(definition, arguments, parameters);

    private static StoredCodec? Widened(string? storedName, Type type) =>
        Widenings
            .SelectMany(chain => chain.Contains(type) ? chain.TakeWhile(narrow => narrow != type) : [])
            .FirstOrDefault(narrow => narrow.Name == storedName)
            is { } from
            ? Create(typeof(StoredWidened<,>), [from, type])
            : null;

    private static StoredCodec? Renumbered(SchemaEntry stored, Type type, string path) =>
        stored.Name == SchemaBuilder.FixedName(type) && Enum.GetUnderlyingType(type) is var number
            ? Create(typeof(StoredRenumbered<,>), [number, type], stored.Names, path)
            : null;

    /// <summary>Whether a field could be a stored member under a new name.</summary>
    private bool IsOfItsType(StoredMember member, Type field)
    {
        Type type = Nullable.GetUnderlyingType(field) ?? field;
        StoredSchema own = SchemaBuilder.Of(type);
        int stored = schema.NotNullable(member.Type);
        return (schema.Types[stored].Names is null || type.IsEnum)
            && (
                schema.Display(stored) == own.Display(0)
                || schema.IsSame(stored, own, 0)
                || Widened(schema.Types[stored].Name, type) is not null
            );
    }

    private void RefuseRenamed(StoredMember[] members, FieldInfo?[] filled, Type type, string path)
    {
        foreach ((string name, FieldInfo field) in SchemaBuilder.FieldsOf(type).Where(own => !filled.Contains(own.Field)))
        {
            if (members.Where((member, i) => filled[i] is null && IsOfItsType(member, field.FieldType)).FirstOrDefault() is { } lost)
            {
                throw new SchemaMismatchException(
                    $"{path} lacks the stored member {lost.Name} and has a new one of its type, {name}, so it may have been renamed. "
                        + $"If they are different things, keep {lost.Name} as a member too"
                );
            }
        }
    }

    private SchemaMismatchException Mismatch(int stored, Type type, string path) =>
        new(
            schema.Display(stored) == type.Display()
                ? $"{path} is a {type.Display()}, which is read only by the very type that wrote it, and that has changed"
                : $"{path} was stored as {schema.Display(stored)}, and is now {type.Display()}"
        );

    private StoredCodec? Bind(int index, Type type, string path)
    {
        SchemaEntry stored = schema.Types[index];
        StoredKind kind = SchemaBuilder.KindOf(type);
        TypeShape shape = TypeShape.Of(type);
        if (kind == StoredKind.Nullable)
        {
            bool wasNullable = stored.Kind == kind;
            StoredCodec value = Declared(wasNullable ? stored.Of!.Value : index, type.GenericTypeArguments[0], path);
            return Create(typeof(StoredNullable<>), type.GenericTypeArguments, value, wasNullable);
        }

        return stored.Kind != kind
            ? null
            : kind switch
            {
                StoredKind.Fixed when !StoredEnum.KeepsNumbers(stored.Names, StoredEnum.NamesOf(type)) => Renumbered(stored, type, path),
                StoredKind.Fixed
                    when stored.Name == SchemaBuilder.FixedName(type) && stored.Size == RuntimeHelpers.SizeOf(type.TypeHandle) => Create(
                    typeof(StoredFixed<>),
                    [type]
                ),
                StoredKind.Fixed => Widened(stored.Name, type),
                StoredKind.Text => new StoredText(),
                StoredKind.List => Create(type.IsArray ? typeof(StoredArray<>) : typeof(StoredList<>), [shape.ItemType!], Items()),
                StoredKind.Collection => Create(
                    typeof(StoredCollection<,,>),
                    shape.GetType().GenericTypeArguments,
                    shape,
                    Declared(stored.Settings!.Value, shape.Parts[0].Type, path),
                    Items()
                ),
                StoredKind.Object => BindObject(stored.Members!, type, path),
                _ => stored.Signature == SchemaBuilder.Signature(type)
                    ? Create(typeof(StoredOpaque<>), [type], ValueCodec.Exact(type))
                    : null,
            };

        StoredCodec Items() => Declared(stored.Of!.Value, shape.ItemType!, path + "[]");
    }

    private StoredCodec? BindObject(StoredMember[] members, Type type, string path)
    {
        FieldInfo?[] fields = Match(members, type);
        int matched = fields.Count(field => field is not null);
        int own = SchemaBuilder.FieldsOf(type).Length;

        // The private fields of the class library mean something only together.
        if (type.IsFramework() && !type.IsAssignableTo(typeof(ITuple)) && (matched < own || matched < members.Length))
        {
            return null;
        }

        if (matched == 0 && members.Length > 0 && own > 0)
        {
            throw new SchemaMismatchException(
                $"{path} has none of the stored members, which are {string.Join(", ", members.Select(m => m.Name))}"
            );
        }

        RefuseRenamed(members, fields, type, path);
        object[] codecs =
        [
            .. members.Zip(
                fields,
                (member, field) =>
                    field is null
                        ? Generics.New<object>(typeof(LostMember<>), [type], schema, member.Type)
                        : Generics.New<object>(
                            typeof(FieldCodec<,>),
                            [type, field.FieldType],
                            field,
                            Declared(member.Type, field.FieldType, $"{path}.{member.Name}")
                        )
            ),
        ];
        return Create(typeof(StoredObject<>), [type], [codecs]);
    }
}

/// <summary>Stored values do not fit the reader's type. The message is a clause that follows the table's name.</summary>
internal sealed class SchemaMismatchException(string message, Exception? innerException = null) : Exception(message, innerException);
