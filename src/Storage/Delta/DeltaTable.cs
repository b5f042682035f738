using System.Runtime.CompilerServices;
using System.Text.Json;

namespace DryadNet.Storage.Delta;

/// <summary>One version of a table without its list of files, as plain data.</summary>
/// <param name="Uri">Its folder.</param>
/// <param name="Version">-1 for a table that is about to be created.</param>
/// <param name="Protocol">What its readers and writers must be able to do.</param>
/// <param name="Metadata">Its schema and properties.</param>
internal sealed record DeltaTable(string Uri, long Version, TableProtocol Protocol, TableMetadata Metadata)
{
    private static readonly ConditionalWeakTable<DeltaTable, StructType> Schemas = [];

    public StructType Schema => Schemas.GetValue(this, table => table.ParseSchema());

    /// <summary>How columns are found in data files: "none" for by their names, "name" for by physical names, or "id".</summary>
    public string ColumnMapping =>
        Protocol.MinReaderVersion == 2 || Protocol.ReaderFeatures?.Contains(TableFeatures.ColumnMapping) == true
            ? Property("delta.columnMapping.mode")?.ToLowerInvariant() ?? "none"
            : "none";

    public bool IsClustered => Protocol.WriterFeatures?.Contains("clustering") == true;

    public DeltaField[] PartitionFields =>
        Array.ConvertAll(
            Metadata.PartitionColumns ?? [],
            name =>
                Array.Find(Schema.Fields, column => column.Name.Equals(name, StringComparison.OrdinalIgnoreCase))
                ?? throw DeltaLog.Damaged(Uri, $"its schema lacks the partition column '{name}'")
        );

    /// <summary>The table at a version or as it is now, or null if the folder has no log. It throws for one that DryadNet cannot read.</summary>
    public static DeltaTable? TryOpen(string uri, long? version = null)
    {
        if (DeltaLog.Find(uri, version) is not { } log)
        {
            return null;
        }

        (TableProtocol? protocol, TableMetadata? metadata) = (null, null);
        foreach (LogAction action in log.NewestFirst(LogParts.Header))
        {
            (protocol, metadata) = (protocol ?? action.Protocol, metadata ?? action.MetaData);
            if (protocol is not null && metadata is not null)
            {
                var table = new DeltaTable(uri, log.Version, protocol, metadata);
                TableFeatures.CheckReadable(table);
                return table;
            }
        }

        throw DeltaLog.Damaged(uri, $"it has no {(protocol is null ? "protocol" : "metaData")} action");
    }

    public static DeltaTable Open(string uri, long? version = null) =>
        TryOpen(uri, version)
        ?? throw new DryadException(
            $"'{uri}' is not a Delta table: it has no _delta_log folder with commits. Give the table's own folder, which this process "
                + "must be able to read too, or use ReadParquet for plain Parquet files."
        );

    public string? Property(string name) => Metadata.Configuration?.GetValueOrDefault(name);

    public bool IsOn(string property) => "true".Equals(Property(property), StringComparison.OrdinalIgnoreCase);

    /// <summary>The absolute path of a file that the log names by a relative or an absolute uri.</summary>
    public string PathOf(string logged)
    {
        string path = System.Uri.UnescapeDataString(logged);
        return path.StartsWith('/') ? path
            : logged.IndexOf(":/", StringComparison.Ordinal) is not (> 0 and int end) || !System.Uri.CheckSchemeName(logged[..end])
                ? Uri + path
            : logged[..end] switch
            {
                "file" => Uris.Resolve("file:///" + logged[(end + 1)..].TrimStart('/')),
                "s3a" or "s3n" => Uris.Resolve("s3" + path[end..]),
                _ => Uris.Resolve(path),
            };
    }

    public bool Equals(DeltaTable? other) =>
        other is not null && (Uri, Version, Metadata.Id) == (other.Uri, other.Version, other.Metadata.Id);

    public override int GetHashCode() => HashCode.Combine(Uri, Version);

    public override string ToString() => Uri;

    private StructType ParseSchema()
    {
        // Delta Live Tables creates a table before it knows its columns.
        string text =
            Metadata.SchemaString
            ?? throw new DryadException($"Version {Version} of the Delta table '{Uri}' has no schema yet. Use a later version.");
        try
        {
            JsonElement json = JsonElement.Parse(text, new JsonDocumentOptions { MaxDepth = 400 });
            return DeltaType.Parse(json, ColumnMapping != "none") as StructType ?? throw new JsonException("It is not a struct.");
        }
        catch (Exception e) when (e is JsonException or KeyNotFoundException or InvalidOperationException or FormatException)
        {
            throw DeltaLog.Damaged(Uri, $"its schema cannot be read ({e.Message.TrimEnd('.')})", e);
        }
    }
}
