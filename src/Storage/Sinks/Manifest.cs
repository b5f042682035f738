using System.Globalization;
using System.IO.Hashing;
using System.Text;
using System.Text.Json;
using System.Text.Json.Serialization;
using DryadNet.Storage.Mapping;

namespace DryadNet.Storage;

/// <summary>The file that says which parts make up a folder or a table. Replacing it is what commits them.</summary>
/// <param name="Commit">The token of the output that wrote it. Empty while the folder is only claimed.</param>
/// <param name="Format">The extension of the parts, without that of their compression.</param>
/// <param name="Generation">How many jobs have added to the folder since it was last replaced. Their parts' names start with it.</param>
/// <param name="PartitionBy">The names of the name=value folders, outermost first.</param>
/// <param name="Parts">The parts, in the order in which they were written.</param>
/// <param name="Table">For a table, what it knows of itself.</param>
/// <param name="Columns">The columns of the parts, if their format has any. Version 1 does not say them.</param>
/// <param name="PartitionKinds">The <see cref="StoredColumn.Kind"/> of the members that became folders, if it is known.</param>
internal sealed record Manifest(
    string Commit,
    string Format,
    int Generation,
    string[] PartitionBy,
    ManifestPart[] Parts,
    JsonElement? Table = null,
    StoredColumn[]? Columns = null,
    string[]? PartitionKinds = null
)
{
    public const string FileName = "_dryad.json";
    public const int FormatVersion = 2;

    /// <summary>Marks a folder as DryadNet's before its first parts appear, so that they are not read until they are committed.</summary>
    public static Manifest Claim { get; } = new("", "", 0, [], []);

    [JsonIgnore]
    public bool IsCommitted => Commit.Length > 0;

    /// <summary>
    /// Files of other tools that this commit or an earlier one replaced, by their relative paths, with the versions that they had. They
    /// are deleted after the commit, and until then are not read.
    /// </summary>
    public Dictionary<string, string>? Superseded { get; init; }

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
            if (version is < 1 or > FormatVersion)
            {
                throw new DryadException(
                    $"'{path}' has format version {version}, and this DryadNet reads up to version {FormatVersion}. Upgrade DryadNet to use it."
                );
            }

            JsonElement content = document.RootElement.GetProperty("content");
            Manifest manifest = content.Deserialize(ManifestJson.Default.Manifest)!;
            return
                document.RootElement.GetProperty("checksum").GetString() == Checksum(content.GetRawText())
                && manifest.Parts.All(part =>
                    PartNames.IsPart(part.Path) && (part.Checksums is null || BlockChecksums.Fit(part.Checksums, part.Bytes))
                )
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
        new(
            $"The part '{path}' is missing. If another job has just replaced its folder, run this job again. Otherwise restore it"
                + (FolderValue.IsOne(Uris.Name(Uris.Parent(path))) ? ", drop its partition by deleting that folder whole," : "")
                + " or write the output again."
        );

    /// <summary>Leaves out the parts whose name=value folder is gone whole, which is how old partitions are dropped.</summary>
    /// <param name="folder">The manifest's folder.</param>
    /// <param name="isThere">True for the paths that need no closer look.</param>
    public Manifest WithoutDropped(string folder, Func<string, bool> isThere)
    {
        HashSet<string> dropped =
        [
            .. (PartitionBy.Length == 0 ? [] : Parts)
                .GroupBy(part => Uris.Parent(part.Path), part => folder + part.Path)
                .Where(partition => !partition.All(isThere) && IsDropped(folder + partition.Key, [.. partition]))
                .Select(partition => partition.Key),
        ];

        // A job that replaces the folder also deletes partitions, but only after it has replaced the manifest.
        return dropped.Count == 0 || Read(folder)?.Commit != Commit
            ? this
            : this with
            {
                Parts = Array.FindAll(Parts, part => !dropped.Contains(Uris.Parent(part.Path))),
            };
    }

    public bool Supersedes(string folder, InputFile file) => Superseded?.GetValueOrDefault(file.Uri[folder.Length..]) == file.Version;

    /// <summary>Once those files are gone. On an object store, a new file with the same name and bytes would have the same version.</summary>
    public void ForgetSuperseded(string folder)
    {
        if (Superseded is not null && Read(folder) is { } stored && stored.Commit == Commit)
        {
            FileSystem
                .For(folder)
                .WriteAll(folder + FileName, (stored with { Superseded = null }).ToBytes(), new Precondition(stored.StoredVersion));
        }
    }

    /// <summary>The <see cref="InputFile.PartitionFolders"/> of its parts: none if a column is named like a folder.</summary>
    public int PartitionFolders() =>
        PartitionBy.Any(folder => Columns?.Any(column => ColumnNames.AreAlike(folder, column.Name)) == true) ? 0 : PartitionBy.Length;

    public byte[] ToBytes()
    {
        string content = JsonSerializer.Serialize(this, ManifestJson.Default.Manifest);
        return Encoding.UTF8.GetBytes($"{{\"version\": {FormatVersion}, \"checksum\": \"{Checksum(content)}\", \"content\": {content}}}\n");
    }

    /// <summary>A job that has not committed yet may have made the folder again.</summary>
    private static bool IsDropped(string partition, HashSet<string> listed)
    {
        var store = FileSystem.For(partition);
        string[] files = [.. store.List(partition, _ => false).Select(file => file.Uri)];
        return files.Length == 0
            ? !store.HasFolder(partition)
            : files.All(file => PartNames.IsPart(Uris.Name(file)) && !listed.Contains(file));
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
/// <param name="Checksums">Its <see cref="BlockChecksums"/>, unless its format has its own or version 1 listed it.</param>
internal sealed record ManifestPart(string Path, int Partition, long Bytes, long Rows, string? Note = null, byte[]? Checksums = null)
{
    /// <summary>Checks the length of the part's file, and has its bytes checked when they are read.</summary>
    public InputFile Check(InputFile file) =>
        file.Length == Bytes
            ? file with
            {
                Checksums = Checksums,
                Note = Note,
                IsUncheckedPart = Checksums is null,
            }
            : throw file.Damaged($"it has {file.Length} bytes instead of {Bytes}");
}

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
