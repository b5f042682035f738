using System.ComponentModel.DataAnnotations.Schema;
using System.Text.Json;
using System.Text.Json.Serialization;

namespace DryadNet.Storage.Delta;

/// <summary>A line of a commit, or a row of a checkpoint. The members are named as the protocol names them, and one of them is set.</summary>
internal sealed record LogAction(
    AddFile? Add = null,
    RemoveFile? Remove = null,
    TableMetadata? MetaData = null,
    TableProtocol? Protocol = null,
    AppTransaction? Txn = null,
    DomainMetadata? DomainMetadata = null,
    Sidecar? Sidecar = null
)
{
    /// <summary>Any JSON that the writer chose. Checkpoints do not keep it.</summary>
    [NotMapped]
    public JsonElement? CommitInfo { get; init; }
}

/// <summary>A data file that is part of the table, less the rows in its deletion vector.</summary>
internal sealed record AddFile(
    string Path,
    Dictionary<string, string?>? PartitionValues = null,
    long Size = -1,
    long ModificationTime = -1,
    bool DataChange = true,
    string? Stats = null,
    Dictionary<string, string?>? Tags = null,
    DeletionVector? DeletionVector = null,
    long? BaseRowId = null,
    long? DefaultRowCommitVersion = null,
    string? ClusteringProvider = null
)
{
    public RemoveFile Removed(long time) =>
        new(Path, time, true, true, PartitionValues ?? [], Size, DeletionVector, BaseRowId, DefaultRowCommitVersion);
}

internal sealed record RemoveFile(
    string Path,
    long? DeletionTimestamp = null,
    bool DataChange = true,
    bool? ExtendedFileMetadata = null,
    Dictionary<string, string?>? PartitionValues = null,
    long? Size = null,
    DeletionVector? DeletionVector = null,
    long? BaseRowId = null,
    long? DefaultRowCommitVersion = null
);

internal sealed record DeletionVector(
    string StorageType,
    string PathOrInlineDv,
    int? Offset = null,
    int SizeInBytes = -1,
    long Cardinality = -1
);

internal sealed record TableMetadata(
    string Id,
    string? SchemaString = null,
    string? Name = null,
    string? Description = null,
    FileFormat? Format = null,
    string[]? PartitionColumns = null,
    long? CreatedTime = null,
    Dictionary<string, string?>? Configuration = null
);

internal sealed record FileFormat(string Provider, Dictionary<string, string?>? Options = null);

internal sealed record TableProtocol(
    int MinReaderVersion,
    int MinWriterVersion,
    string[]? ReaderFeatures = null,
    string[]? WriterFeatures = null
);

internal sealed record AppTransaction(string AppId, long Version, long? LastUpdated = null);

internal sealed record DomainMetadata(string Domain, string? Configuration = null, bool Removed = false);

internal sealed record Sidecar(string Path);

[JsonSourceGenerationOptions(
    PropertyNamingPolicy = JsonKnownNamingPolicy.CamelCase,
    DefaultIgnoreCondition = JsonIgnoreCondition.WhenWritingNull,
    RespectNullableAnnotations = true,
    RespectRequiredConstructorParameters = true
)]
[JsonSerializable(typeof(LogAction))]
internal sealed partial class LogJson : JsonSerializerContext;
