using System.Globalization;
using System.Text.Json;
using System.Text.Json.Nodes;

namespace DryadNet.Storage.Delta;

/// <summary>A type in a table's schema.</summary>
internal abstract record DeltaType
{
    /// <param name="json">The type as the log spells it.</param>
    /// <param name="isMapped">Whether the table uses column mapping, so that its fields have physical names.</param>
    public static DeltaType Parse(JsonElement json, bool isMapped)
    {
        return json.ValueKind == JsonValueKind.String
            ? new PrimitiveType(json.GetString()!.Replace(" ", ""))
            : json.GetProperty("type").GetString() switch
            {
                "struct" => new StructType([.. json.GetProperty("fields").EnumerateArray().Select(Field)]),
                "array" => new ArrayType(Inner("elementType"), Allows(json, "containsNull")),
                "map" => new MapType(Inner("keyType"), Inner("valueType"), Allows(json, "valueContainsNull")),
                "udt" => Inner("sqlType"),
                var other => throw new JsonException($"Its schema has the unknown type '{other}'."),
            };

        DeltaType Inner(string name) => Parse(json.GetProperty(name), isMapped);

        static bool Allows(JsonElement owner, string name) => !owner.TryGetProperty(name, out JsonElement flag) || flag.GetBoolean();

        DeltaField Field(JsonElement field) =>
            new(
                field.GetProperty("name").GetString()!,
                Parse(field.GetProperty("type"), isMapped),
                Allows(field, "nullable"),
                field.TryGetProperty("metadata", out JsonElement metadata) && metadata.ValueKind == JsonValueKind.Object
                    ? metadata.EnumerateObject().ToDictionary(entry => entry.Name, entry => entry.Value)
                    : [],
                isMapped
            );
    }

    /// <summary>The types directly inside this one.</summary>
    public abstract IEnumerable<DeltaType> Parts { get; }

    /// <summary>This type and all inside it.</summary>
    public IEnumerable<DeltaType> All() => Parts.SelectMany(part => part.All()).Prepend(this);

    /// <summary>The fields at every depth.</summary>
    public IEnumerable<DeltaField> AllFields() => All().OfType<StructType>().SelectMany(type => type.Fields);

    public abstract JsonNode ToJson();
}

internal sealed record PrimitiveType(string Name) : DeltaType
{
    public const string Timestamp = "timestamp";
    public const string TimestampNtz = "timestamp_ntz";

    public override IEnumerable<DeltaType> Parts => [];

    /// <summary>The type that holds its values, or null for one that DryadNet has none for.</summary>
    public Type? ClrType =>
        Name switch
        {
            "string" => typeof(string),
            "long" => typeof(long),
            "integer" => typeof(int),
            "short" => typeof(short),
            "byte" => typeof(sbyte),
            "float" => typeof(float),
            "double" => typeof(double),
            "boolean" => typeof(bool),
            "binary" => typeof(byte[]),
            "date" => typeof(DateOnly),
            Timestamp => typeof(DateTimeOffset),
            TimestampNtz => typeof(DateTime),
            _ => Name.StartsWith("decimal(", StringComparison.Ordinal) ? typeof(decimal) : null,
        };

    /// <summary>Of a decimal, the digits after the point.</summary>
    public int Scale => Name.Split(',') is [_, var scale] ? int.Parse(scale.TrimEnd(')'), CultureInfo.InvariantCulture) : 0;

    public override JsonNode ToJson() => Name;

    public override string ToString() => Name;
}

internal sealed record ArrayType(DeltaType Element, bool ContainsNull) : DeltaType
{
    public override IEnumerable<DeltaType> Parts => [Element];

    public override JsonNode ToJson() =>
        new JsonObject
        {
            ["type"] = "array",
            ["elementType"] = Element.ToJson(),
            ["containsNull"] = ContainsNull,
        };

    public override string ToString() => $"array<{Element}>";
}

internal sealed record MapType(DeltaType Key, DeltaType Value, bool ValueContainsNull) : DeltaType
{
    public override IEnumerable<DeltaType> Parts => [Key, Value];

    public override JsonNode ToJson() =>
        new JsonObject
        {
            ["type"] = "map",
            ["keyType"] = Key.ToJson(),
            ["valueType"] = Value.ToJson(),
            ["valueContainsNull"] = ValueContainsNull,
        };

    public override string ToString() => $"map<{Key},{Value}>";
}

internal sealed record StructType(DeltaField[] Fields) : DeltaType
{
    public override IEnumerable<DeltaType> Parts => Fields.Select(each => each.Type);

    public string[] Names => Array.ConvertAll(Fields, each => each.Name);

    public override JsonNode ToJson() =>
        new JsonObject { ["type"] = "struct", ["fields"] = new JsonArray(Array.ConvertAll(Fields, each => each.ToJson())) };

    public override string ToString() => "a struct";
}

/// <summary>A column, or a field of a struct.</summary>
internal sealed record DeltaField(string Name, DeltaType Type, bool IsNullable, Dictionary<string, JsonElement> Metadata, bool IsMapped)
{
    public const string PhysicalNameKey = "delta.columnMapping.physicalName";
    public const string IdKey = "delta.columnMapping.id";

    /// <summary>Its name in data files, partition values and statistics.</summary>
    public string PhysicalName { get; } = IsMapped ? Metadata[PhysicalNameKey].GetString()! : Name;

    /// <summary>Its field id in data files, or -1.</summary>
    public int Id { get; } = IsMapped && Metadata.TryGetValue(IdKey, out JsonElement id) ? id.GetInt32() : -1;

    /// <summary>Whether older files hold it in a narrower type.</summary>
    public bool WasWidened => Metadata.ContainsKey("delta.typeChanges");

    public JsonNode ToJson() =>
        new JsonObject
        {
            ["name"] = Name,
            ["type"] = Type.ToJson(),
            ["nullable"] = IsNullable,
            ["metadata"] = new JsonObject(
                Metadata.Select(entry => KeyValuePair.Create(entry.Key, JsonNode.Parse(entry.Value.GetRawText())))
            ),
        };
}
