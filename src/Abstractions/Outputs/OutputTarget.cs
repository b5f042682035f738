using System.Text.Json;

namespace DryadNet.Outputs;

/// <summary>Where an output goes and in what format, as the user said it. The storage layer turns it into a sink.</summary>
internal abstract record OutputTarget;

internal sealed record TableTarget(string Uri, WriteOptions Write) : OutputTarget;

internal sealed record LinesTarget(string Uri, WriteOptions Write) : OutputTarget;

internal sealed record RecordsTarget(string Uri, WriteOptions Write) : OutputTarget;

internal sealed record CsvTarget(string Uri, CsvOptions Options, WriteOptions Write) : OutputTarget;

internal sealed record ParquetTarget(string Uri, WriteOptions Write) : OutputTarget;

/// <summary>With <c>Upsert</c>, which is the <see cref="UpsertOptions{T}"/> of the elements, it is an upsert.</summary>
internal sealed record DeltaTarget(string Uri, WriteOptions Write, object? Upsert = null) : OutputTarget;

internal sealed record JsonLinesTarget(string Uri, JsonSerializerOptions? Options, WriteOptions Write) : OutputTarget;

internal sealed record SqlTarget(SqlTable Table) : OutputTarget
{
    /// <summary>Null for an append.</summary>
    public SqlUpsert? Upsert { get; init; }
}

/// <summary>An <see cref="IDryadSink{T, TPart}"/>, with its type arguments.</summary>
internal sealed record OwnTarget(object Sink, Type Element, Type Part) : OutputTarget;

/// <summary>For a query that is run only for what its code does.</summary>
internal sealed record NowhereTarget : OutputTarget;
