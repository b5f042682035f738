using System.Text;
using System.Text.Json;
using System.Text.Json.Serialization;

namespace DryadNet.Storage;

/// <summary>How the values of a type are stored. It names no .NET type that a reader must have.</summary>
/// <param name="Types">The first is the type itself. They refer to each other by index, so types may be recursive.</param>
internal sealed record StoredSchema(SchemaEntry[] Types)
{
    /// <summary>The members of the type, if it is an object. A table stores each as a column.</summary>
    [JsonIgnore]
    public StoredMember[]? Columns => Types[Inside(0)].Members;

    public static StoredSchema Parse(string json) => JsonSerializer.Deserialize(json, TableJson.Default.StoredSchema)!;

    public string ToJson() => JsonSerializer.Serialize(this, TableJson.Default.StoredSchema);

    /// <summary>What a reference usually leads to, or any other type itself.</summary>
    public int Inside(int type) => Types[type] is { Kind: StoredKind.Reference, Of: int target } ? target : type;

    /// <summary>The type at a path of members such as "Customer.Id", or null if there is none.</summary>
    public int? At(string path) =>
        path.Split('.', StringSplitOptions.RemoveEmptyEntries)
            .Aggregate(
                (int?)0,
                (type, name) => type is null ? null : Types[Inside(type.Value)].Members?.FirstOrDefault(m => m.Name == name)?.Type
            );

    /// <summary>Whether two types have the same structure, whatever they are called, and their enums the same numbers.</summary>
    public bool IsSame(int type, StoredSchema other, int otherType)
    {
        (List<int> parts, List<int> otherParts) = ([], []);
        return Structure(type, new(), parts).Equals(other.Structure(otherType, new(), otherParts))
            && parts.Zip(otherParts).All(pair => StoredEnum.KeepsNumbers(Types[pair.First].Names, other.Types[pair.Second].Names));
    }

    /// <summary>The value of a nullable, or any other type itself.</summary>
    public int NotNullable(int type) => Types[type] is { Kind: StoredKind.Nullable, Of: int value } ? value : type;

    /// <summary>A type's name, for people.</summary>
    public string Display(int type) =>
        Types[type] switch
        {
            { Kind: StoredKind.Reference, Of: int target } => Display(target),
            { Kind: StoredKind.Nullable, Of: int value } => Display(value) + "?",
            { Kind: StoredKind.List, Of: int item } => Display(item) + "[]",
            { Kind: StoredKind.Text } => "String",
            var other => other.Name ?? "",
        };

    private StringBuilder Structure(int index, StringBuilder text, List<int> seen)
    {
        if (seen.Contains(index))
        {
            return text.Append('#').Append(seen.IndexOf(index));
        }

        seen.Add(index);
        SchemaEntry type = Types[index];
        text.Append(type.Kind).Append(type.Kind == StoredKind.Fixed ? type.Name : type.Signature).Append(type.Size).Append('(');
        foreach (
            StoredMember part in type.Members ?? [.. new[] { type.Of, type.Settings }.OfType<int>().Select(of => new StoredMember("", of))]
        )
        {
            Structure(part.Type, text.Append(part.Name).Append(':'), seen).Append(',');
        }

        return text.Append(')');
    }
}

[JsonConverter(typeof(JsonStringEnumConverter<StoredKind>))]
internal enum StoredKind
{
    Fixed,
    Text,
    Nullable,
    Reference,
    List,
    Collection,
    Object,
    Opaque,
}

/// <param name="Kind">How its values are encoded.</param>
/// <param name="Name">For a fixed type, what it is; otherwise only for people.</param>
/// <param name="Size">The bytes of a fixed type.</param>
/// <param name="Of">The value of a nullable, the item of a list or collection, or the declared class of a reference.</param>
/// <param name="Settings">What a collection holds besides items, such as its comparer.</param>
/// <param name="Members">The fields of an object.</param>
/// <param name="Signature">For an opaque type, a hash of its structure, which a reader's type must share.</param>
/// <param name="Names">For an enum, the number of each member. Format version 1 lacks them.</param>
internal sealed record SchemaEntry(
    StoredKind Kind,
    string? Name = null,
    int? Size = null,
    int? Of = null,
    int? Settings = null,
    StoredMember[]? Members = null,
    string? Signature = null,
    Dictionary<string, decimal>? Names = null
);

internal sealed record StoredMember(string Name, int Type);
