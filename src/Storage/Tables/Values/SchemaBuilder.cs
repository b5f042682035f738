using System.Globalization;
using System.IO.Hashing;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>Decides how a .NET type is stored, from the shape that it has for the codecs.</summary>
internal sealed class SchemaBuilder
{
    // A generic type can mention ever deeper forms of itself.
    private const int DeepestGenericNesting = 12;
    private static readonly TypeCache<string> Signatures = new(Sign);

    private readonly List<SchemaEntry> _types = [];
    private readonly Dictionary<(Type, bool), int> _known = [];

    /// <summary>The schema of a variable of this type, which may hold null or a subclass, or of a value of exactly this type.</summary>
    public static StoredSchema Of(Type type, bool isExact = false)
    {
        var builder = new SchemaBuilder();
        builder.Add(type, isExact);
        return new StoredSchema([.. builder._types]);
    }

    public static StoredKind KindOf(Type type) =>
        TypeShape.Of(type) switch
        {
            StringShape => StoredKind.Text,
            NullableShape => StoredKind.Nullable,
            RawShape when !HasOwnFields(type) => StoredKind.Fixed,
            _ when type.Nesting() > DeepestGenericNesting => StoredKind.Opaque,
            ArrayShape when type.IsSZArray => StoredKind.List,
            CollectionShape when type.IsGenericType && type.GetGenericTypeDefinition() == typeof(List<>) => StoredKind.List,
            CollectionShape { Parts.Count: 1 } => StoredKind.Collection,
            RawShape or ObjectShape => StoredKind.Object,
            _ => StoredKind.Opaque,
        };

    /// <summary>Whether a variable of a reference type can hold a value that is stored as exactly that type.</summary>
    public static bool HasInstances(Type type) =>
        TypeShape.Of(type) is not (AbstractShape or SequenceShape) and var shape && shape.Type == type;

    /// <summary>The state of an object, by the names that it has in source code.</summary>
    public static (string Name, FieldInfo Field)[] FieldsOf(Type type) =>
        [
            .. ObjectShape
                .StateOf(type)
                .Select((field, position) => (Field: field, Position: position))
                .GroupBy(item => item.Field.SourceName())
                .SelectMany(same => same.Select((item, i) => (Name: i == 0 ? same.Key : $"{same.Key}#{i + 1}", item.Field, item.Position)))
                .OrderBy(item => item.Position)
                .Select(item => (item.Name, item.Field)),
        ];

    public static string FixedName(Type type) =>
        type.IsEnum ? Enum.GetUnderlyingType(type).Name
        : type.IsFramework() && !type.IsGenericType ? type.Name
        : "Bytes";

    public static string Signature(Type type) => Signatures[type];

    private static bool HasOwnFields(Type type) =>
        type.IsFramework()
            ? type.IsAssignableTo(typeof(ITuple)) || type.DefinitionName() == typeof(KeyValuePair<,>).FullName
            : !type.IsEnum && type.InlineLength() == 0 && type.StructLayoutAttribute is { Value: not LayoutKind.Explicit, Size: 0 };

    private static string Sign(Type root)
    {
        IEnumerable<string> types = TypeSurvey
            .Of(root)
            .Types.Select(type =>
            {
                IEnumerable<Part> parts =
                    TypeShape.Of(type) is RawShape && HasOwnFields(type) ? type.InstanceFields().Select(Part.Of) : TypeShape.Of(type).Parts;
                return $"{type.Display()}({string.Join(',', parts.Select(part => $"{part.Name}:{part.Type.Display()}"))})";
            });
        byte[] text = Encoding.UTF8.GetBytes(string.Concat(types.Order(StringComparer.Ordinal)));
        return XxHash3.HashToUInt64(text).ToString("x16", CultureInfo.InvariantCulture);
    }

    private int Add(Type type, bool isExact = false)
    {
        isExact |= type.IsValueType || type == typeof(string);
        if (!_known.TryGetValue((type, isExact), out int index))
        {
            _known[(type, isExact)] = index = _types.Count;
            _types.Add(null!);
            SchemaEntry stored =
                isExact ? Describe(type)
                : HasInstances(type) ? new(StoredKind.Reference, Of: Add(type, isExact: true))
                : new(StoredKind.Reference, type.Display());
            _types[index] = stored;
        }

        return index;
    }

    private SchemaEntry Describe(Type type) =>
        KindOf(type) switch
        {
            StoredKind.Fixed => new(
                StoredKind.Fixed,
                FixedName(type),
                RuntimeHelpers.SizeOf(type.TypeHandle),
                Names: StoredEnum.NamesOf(type)
            ),
            StoredKind.Text => new(StoredKind.Text),
            StoredKind.Nullable => new(StoredKind.Nullable, Of: Add(type.GenericTypeArguments[0])),
            StoredKind.List => new(StoredKind.List, Of: Add(TypeShape.Of(type).ItemType!)),
            StoredKind.Collection => new(
                StoredKind.Collection,
                type.Display(),
                Of: Add(TypeShape.Of(type).ItemType!),
                Settings: Add(TypeShape.Of(type).Parts[0].Type)
            ),
            StoredKind.Object => new(
                StoredKind.Object,
                type.Display(),
                Members: [.. FieldsOf(type).Select(member => new StoredMember(member.Name, Add(member.Field.FieldType)))]
            ),
            _ => new(StoredKind.Opaque, type.Display(), Signature: Signature(type)),
        };
}
