using System.Globalization;
using System.Text.Json;
using System.Text.Json.Serialization;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>What a table's manifest says besides its parts.</summary>
/// <param name="Schema">The schema of the latest job's parts. Each part also holds its own.</param>
/// <param name="Partitions">With hash keys or ranges, how many partitions those make.</param>
/// <param name="HashKeys">The keys whose hash placed each element.</param>
/// <param name="Order">The keys that the whole table is sorted by.</param>
/// <param name="HashVersion">The <see cref="StableHash.Version"/> that it was written with.</param>
/// <param name="Collation">The collation that it was written under.</param>
/// <param name="FolderMembers">For each level of name=value folders, the stored member that it stands for, or "".</param>
internal sealed record TableInfo(
    StoredSchema Schema,
    int Partitions,
    LayoutKey[] HashKeys,
    LayoutKey[] Order,
    int HashVersion,
    string Collation,
    string[] FolderMembers
)
{
    public const string Extension = ".dryad";

    /// <summary>
    /// The note of a part with elements that are not just their columns: nulls, subclasses, or text with lone surrogates.
    /// </summary>
    public const string Irregular = "irregular";

    public LayoutRanges? Ranges { get; init; }

    /// <summary>Whether a key chose each element's partition, so that partitions must be neither split nor left out.</summary>
    [JsonIgnore]
    public bool IsPlacedByKey => HashKeys.Length > 0 || Ranges is not null;

    public static string CurrentCollation =>
        CultureInfo.CurrentCulture.CompareInfo is var rules && rules.Version is var version ? $"{rules.Name}/{version.SortId:N}" : "";

    /// <summary>The manifest of a table, less the folders that have been dropped, and what it says.</summary>
    public static (Manifest Manifest, TableInfo Info) Read(string folder)
    {
        try
        {
            return Manifest.Read(folder) switch
            {
                { Table: not null, PartitionBy: [] } manifest => (manifest, Of(manifest)),
                { Table: not null } manifest => (WithoutDropped(folder, manifest), Of(manifest)),
                { IsCommitted: true } other => throw new DryadException(
                    $"'{folder}' holds {other.Format} files, not a table. Read it with the Read method of that format."
                ),
                _ => throw new DryadException($"There is no table at '{folder}'. Check the path, or write the table with ToDryadTable."),
            };
        }
        catch (Exception e) when (FileSystem.IsFailure(e) || e is JsonException)
        {
            throw new DryadException($"Cannot open the table '{folder}': {e.Message}", e);
        }
    }

    /// <summary>The files in a table's folders, by their URIs.</summary>
    public static Dictionary<string, InputFile> FindParts(string folder)
    {
        try
        {
            return FileSystem.For(folder).List(folder, inner => FolderValue.IsOne(Uris.Name(inner))).ToDictionary(file => file.Uri);
        }
        catch (Exception e) when (FileSystem.IsFailure(e))
        {
            throw new DryadException($"Cannot list '{folder}': {e.Message}", e);
        }
    }

    public static TableInfo Of(Manifest manifest) => manifest.Table!.Value.Deserialize(TableJson.Default.TableInfo)!;

    public JsonElement ToJson() => JsonSerializer.SerializeToElement(this, TableJson.Default.TableInfo);

    /// <summary>The parts of each partition. Unless keys tie them together, those of each job make partitions of their own.</summary>
    public ManifestPart[][] Arrange(ManifestPart[] parts)
    {
        var groups = parts.ToLookup(part => (IsPlacedByKey ? "" : PartNames.Token(part.Path), part.Partition));
        return IsPlacedByKey ? [.. Enumerable.Range(0, Partitions).Select(i => groups[("", i)].ToArray())]
            : parts.Length == 0
                ?
                [
                    [],
                ]
            : [.. groups.Select(group => group.ToArray())];
    }

    /// <summary>What is still true of the layout for elements of another schema, hashed and compared here.</summary>
    public TableInfo For(StoredSchema other, string collation)
    {
        bool isAlike = HashVersion == StableHash.Version && Collation == collation;
        return this with
        {
            HashKeys = isAlike && HashKeys.All(IsSame) ? HashKeys : [],
            Ranges = Ranges is not null && IsSame(Ranges.Key) ? Ranges : null,
            Order = isAlike ? [.. Order.TakeWhile(IsSame)] : [],
        };

        bool IsSame(LayoutKey key) =>
            Schema.At(key.Path) is int stored && other.At(key.Path) is int own && Schema.IsSame(stored, other, own);
    }

    private static Manifest WithoutDropped(string folder, Manifest manifest)
    {
        Dictionary<string, InputFile> found = FindParts(folder);
        StrayParts.RefuseInPartitions(folder, manifest, found.Keys);
        return manifest.WithoutDropped(folder, found.ContainsKey);
    }
}

[JsonSourceGenerationOptions(
    PropertyNamingPolicy = JsonKnownNamingPolicy.CamelCase,
    DefaultIgnoreCondition = JsonIgnoreCondition.WhenWritingNull,
    RespectRequiredConstructorParameters = true
)]
[JsonSerializable(typeof(TableInfo))]
internal sealed partial class TableJson : JsonSerializerContext;
