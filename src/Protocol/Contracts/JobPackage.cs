using DryadNet.Jobs;

namespace DryadNet.Protocol;

/// <summary>All that a worker needs of a job besides its attempts. To the daemons, code and values are opaque bytes.</summary>
internal sealed record JobPackage
{
    public required string Id { get; init; }

    /// <summary>The name of the client's program, for people.</summary>
    public required string Program { get; init; }

    /// <summary>The id of that program, if <c>dryad submit</c> started it.</summary>
    public string? SubmittedProgram { get; init; }

    public required JobSettings Settings { get; init; }

    /// <summary>The slots that the client planned for.</summary>
    public required int Slots { get; init; }

    /// <summary>The program's assemblies, native libraries and extra files.</summary>
    public required ShippedFile[] Files { get; init; }

    /// <summary>The vertex assembly, if there is one.</summary>
    public required BlobId? Code { get; init; }

    public required ShippedValue[] Captures { get; init; }

    /// <summary>Why no vertex of it may be kept for replay, if none may.</summary>
    public string? KitRefusal { get; init; }

    /// <summary>Whether the client runs without culture data, as its vertex hosts then must.</summary>
    public required bool IsGlobalizationInvariant { get; init; }

    /// <summary>The major version of .NET that the client runs on, as its vertex hosts then must.</summary>
    public required int Runtime { get; init; }

    /// <summary>A fingerprint of how the client's culture orders strings.</summary>
    public required ulong Collation { get; init; }

    /// <summary>The client's cultures, time zone and switches, and where its statics lie among the captured values.</summary>
    public ReadOnlyMemory<byte> Surroundings { get; init; }

    /// <summary>What the job sets for a whole process, such as a static field: a hash of the value, by a name for the place.</summary>
    public Dictionary<string, BlobId> ProcessState { get; init; } = [];

    /// <summary>Whether attempts of both jobs can run in one process at once.</summary>
    public bool AgreesWith(JobPackage other) =>
        ProcessState.All(entry => !other.ProcessState.TryGetValue(entry.Key, out BlobId? theirs) || theirs == entry.Value);

    public BlobId[] Blobs() =>
        [.. Files.Select(file => file.Content).Append(Code).Concat(Captures.Select(value => value.Blob)).OfType<BlobId>().Distinct()];
}

/// <param name="Name">Its path below the vertex host's working directory, with forward slashes.</param>
/// <param name="Content">Its bytes.</param>
/// <param name="IsExecutable">Whether it keeps the permission to be run.</param>
internal sealed record ShippedFile(string Name, BlobId Content, bool IsExecutable);

/// <summary>A captured value: in a blob if it is large, and otherwise in <paramref name="Bytes"/>.</summary>
internal sealed record ShippedValue(ReadOnlyMemory<byte> Bytes, BlobId? Blob)
{
    /// <summary>What a replay kit gets in its place, if it holds credentials; otherwise empty.</summary>
    public ReadOnlyMemory<byte> WithoutCredentials { get; init; }
}
