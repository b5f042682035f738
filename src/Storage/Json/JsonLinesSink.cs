using System.Reflection;
using System.Text.Json;
using System.Text.Json.Serialization.Metadata;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Json;

/// <summary>Each element as JsonSerializer writes it, on one line.</summary>
internal sealed record JsonLinesSink : FileSink
{
    private const int MostNames = 4096;

    private readonly JsonSerializerOptions? _options;
    private readonly Type _elementType;

    public JsonLinesSink(string uri, JsonSerializerOptions? options, WriteOptions write, Type elementType)
        : base(uri, write, elementType)
    {
        (_options, _elementType) = (JsonSettings.Copy(options), elementType);
        InfoOf(elementType);
    }

    public override string Extension => ".jsonl";

    protected override string OperatorName => "WriteJsonLines";

    public override FormatWriter<T> OpenFormat<T>(Stream stream, VertexContext context) =>
        new JsonLinesWriter<T>(stream, context.Job.Share($"JSON of {_elementType.TypeHandle.Value} for {Uri}", () => InfoOf(_elementType)));

    public override Member[]? SeparateMembers() =>
        _options is null && PartitionBy.Length == 0 ? JsonCells.MembersOf(InfoOf(_elementType)) : null;

    public override byte[] Continue(InputFile existing) => LinesSink.MissingLineEnd(existing);

    public override StoredColumn[]? Columns()
    {
        JsonTypeInfo written = JsonSettings.InfoOf(_elementType, JsonSettings.ForWriting(_options));
        if (written is not { Kind: JsonTypeInfoKind.Object, PolymorphismOptions: null } || written.Properties.Any(p => p.IsExtensionData))
        {
            return null;
        }

        JsonField[] read = JsonContract.Of(JsonSettings.InfoOf(_elementType, JsonSettings.ForReading(_options))).Fields;
        return
        [
            .. written
                .Properties.Where(property => property.Get is not null && !BecomesFolder(property))
                .Select(property => new StoredColumn(
                    property.Name,
                    StoredColumn.KindOf(Nullable.GetUnderlyingType(property.PropertyType) ?? property.PropertyType),
                    Array.Find(read, field => field.Property.Name == property.Name)?.MayBeAbsent ?? true
                )),
        ];
    }

    public override StoredColumn[]? ColumnsOf(InputFile part, long rows)
    {
        using var text = new StreamReader(new TextInput(part.OpenRaw(), TextInput.Utf8CodePage));
        string[] needed = [.. (Columns() ?? []).Where(column => !column.IsOptional).Select(column => column.Name)];
        List<string> names = [];

        // A line may have left out its nulls, so the first does not show every column.
        while (text.ReadLine() is { } line)
        {
            int known = names.Count;
            JsonNames.Visit(System.Text.Encoding.UTF8.GetBytes(line), default, mostDepth: 1, Add);
            if (names.Count > known && ColumnNames.Find(needed, names).All(found => found != ColumnNames.Missing))
            {
                break;
            }
        }

        return names.Count == 0 ? null : [.. names.Select(name => new StoredColumn(name))];

        void Add(string name) => names.AddRange(names.Count < MostNames && !names.Contains(name) ? [name] : []);
    }

    private bool BecomesFolder(JsonPropertyInfo property) =>
        property.AttributeProvider is MemberInfo member && PartitionBy.Contains(member.Name);

    private JsonTypeInfo InfoOf(Type element)
    {
        JsonSerializerOptions options = JsonSettings.ForWriting(_options);
        return JsonSettings.InfoOf(
            element,
            PartitionBy.Length == 0
                ? options
                : new(options) { TypeInfoResolver = options.TypeInfoResolver!.WithAddedModifier(LeaveOutFolders) }
        );

        void LeaveOutFolders(JsonTypeInfo info)
        {
            // In a type that contains itself, the inner values need the member.
            if (info.Type == element && !info.Properties.Any(property => Mentions(property.PropertyType, element)))
            {
                foreach (JsonPropertyInfo property in info.Properties.Where(BecomesFolder))
                {
                    property.ShouldSerialize = (_, _) => false;
                }
            }
        }
    }

    private static bool Mentions(Type type, Type element, HashSet<Type>? seen = null) =>
        type.IsAssignableFrom(element)
        || (
            (seen ??= []).Add(type)
            && !Types.IsScalar(type)
            && (
                Types.ItemOf(type) is { } item
                    ? [item]
                    : type.GetProperties().Select(p => p.PropertyType).Concat(type.GetFields().Select(f => f.FieldType))
            ).Any(inner => Mentions(inner, element, seen))
        );
}
