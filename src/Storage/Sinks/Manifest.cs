using System.Globalization;
using System.IO.Hashing;
using System.Text;
using System.Text.Json;
using System.Text.Json.Serialization;

namespace DryadNet.Storage;

/// <summary>The file that says which parts make up a folder or a table. Replacing it is what commits them.</summary>
/// <param name="Commit">The token of the output that wrote it. Empty while the folder is only claimed.</param>
/// <param name="Format">The extension of the parts, without that of their compression.</param>
/// <param name="Generation">How many jobs have added to the folder since it was last replaced. Their parts' names start with it.</param>
/// <param name="PartitionBy">The names of the name=value folders, outermost first.</param>
/// <param name="Parts">The parts, in the order in which they were written.</param>
/// <param name="Table">For a table, what it knows of itself.</param>
internal sealed record Manifest(
    string Commit,
    string Format,
    int Generation,
    string[] PartitionBy,
    ManifestPart[] Parts,
    JsonElement? Table = null
)
{
    public const string FileName = "_dryad.json";
    public const int FormatVersion = 1;

    /// <summary>Marks a folder as DryadNet's before its first parts appear, so that they are not read until they are committed.</summary>
    public static Manifest Claim { get; } = new("", "", 0, [], []);

    [JsonIgnore]
    public bool IsCommitted => Commit.Length > 0;

    /// <summary>The store's version of the file that this was read from.</summary>
    [JsonIgnore]
    public string? StoredVersion { get; init; }

    public static Manifest? Read(string folder)
    {
        string path = folder + FileName;
        if (FileSystem.For(path).ReadAll(path) is not var (bytes, storedVersion))
        {
            return null;
        }

        try
        {
            using var document = JsonDocument.Parse(bytes);
            int version = document.RootElement.GetProperty("version").GetInt32();
            if (version != FormatVersion)
            {
                throw new DryadException(
                    $"'{path}' has format version {version}, and this DryadNet reads version {FormatVersion}. Upgrade DryadNet to use it."
                );
            }

            JsonElement content = document.RootElement.GetProperty("content");
            Manifest manifest = content.Deserialize(ManifestJson.Default.Manifest)!;
            return
                document.RootElement.GetProperty("checksum").GetString() == Checksum(content.GetRawText())
                && manifest.Parts.All(part => PartNames.IsPart(part.Path))
                ? manifest with
                {
                    StoredVersion = storedVersion,
                }
                : throw Damaged(path, null);
        }
        catch (Exception e) when (e is JsonException or KeyNotFoundException or InvalidOperationException or FormatException)
        {
            throw Damaged(path, e);
        }
    }

    public static DryadException MissingPart(string path) =>
        new($"The part '{path}' is missing. If another job has just replaced its folder, run this job again; otherwise write it again.");

    public byte[] ToBytes()
    {
        string content = JsonSerializer.Serialize(this, ManifestJson.Default.Manifest);
        return Encoding.UTF8.GetBytes($"{{\"version\": {FormatVersion}, \"checksum\": \"{Checksum(content)}\", \"content\": {content}}}\n");
    }

    private static string Checksum(string content) =>
        XxHash3.HashToUInt64(Encoding.UTF8.GetBytes(content.Replace("\r", ""))).ToString("x16", CultureInfo.InvariantCulture);

    private static DryadException Damaged(string path, Exception? cause) =>
        new($"The manifest '{path}' is damaged. Restore it from a copy, or delete its folder and write it again.", cause);
}

/// <param name="Path">Relative to the manifest's folder.</param>
/// <param name="Partition">The partition of the job that wrote it.</param>
/// <param name="Bytes">Its stored length.</param>
/// <param name="Rows">The elements in it.</param>
/// <param name="Note">What its format says of it.</param>
internal sealed record ManifestPart(string Path, int Partition, long Bytes, long Rows, string? Note = null);

[JsonSourceGenerationOptions(
    PropertyNamingPolicy = JsonKnownNamingPolicy.CamelCase,
    DefaultIgnoreCondition = JsonIgnoreCondition.WhenWritingNull,
    RespectNullableAnnotations = true,
    RespectRequiredConstructorParameters = true,
    WriteIndented = true,
    NewLine = "\n"
)]
[JsonSerializable(typeof(Manifest))]
internal sealed partial class ManifestJson : JsonSerializerContext;
