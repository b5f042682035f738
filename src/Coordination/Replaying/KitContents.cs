using System.Text.Json;
using System.Text.Json.Serialization;
using DryadNet.Jobs;

namespace DryadNet.Replaying;

/// <summary>How to set up a process like the one in which the vertex ran.</summary>
internal sealed record KeptProgram
{
    public required int Version { get; init; }

    public required string Vertex { get; init; }

    public required bool IsGlobalizationInvariant { get; init; }

    /// <summary>The major version of .NET, or null for the tool's own.</summary>
    public int? Runtime { get; init; }

    /// <summary>Of a cluster's job: the shipped files, whose bytes the head has, or else the kit.</summary>
    public required KeptFile[] Files { get; init; }

    /// <summary>Of a local job.</summary>
    public InstalledProgram? Installed { get; init; }
}

internal sealed record KeptFile(string Name, string Hash, bool IsExecutable);

/// <summary>A program that is used where it lies, since copying it would slow down every failure.</summary>
/// <param name="Folder">Its base directory.</param>
/// <param name="WorkingDirectory">Where it ran.</param>
/// <param name="Assemblies">Those that the vertex names, which must still be the same builds.</param>
internal sealed record InstalledProgram(string Folder, string WorkingDirectory, KeptAssembly[] Assemblies);

internal sealed record KeptAssembly(string Path, Guid ModuleVersionId);

/// <summary>The attempt that failed, and the environment that it had.</summary>
internal sealed record KeptVertex
{
    public required string JobId { get; init; }

    public required AttemptSpec Attempt { get; init; }

    public required JobSettings Settings { get; init; }

    public required byte[] Surroundings { get; init; }

    public required int Slots { get; init; }

    public required long SlotMemoryBytes { get; init; }

    public required bool IsDistributed { get; init; }

    /// <summary>How many captured values there are.</summary>
    public required int Captures { get; init; }

    public required KeptPiece[] Pieces { get; init; }
}

/// <summary>Partition <c>FirstPartition + i</c> of an output lies from <c>Offsets[i]</c> to <c>Offsets[i + 1]</c> in the inputs.</summary>
internal sealed record KeptPiece(OutputId Output, int FirstPartition, long[] Offsets);

/// <summary>Generated, because a program may have turned JSON's reflection off.</summary>
[JsonSourceGenerationOptions(JsonSerializerDefaults.Web, IgnoreReadOnlyProperties = true)]
[JsonSerializable(typeof(KeptProgram))]
[JsonSerializable(typeof(KeptVertex))]
internal sealed partial class KitJson : JsonSerializerContext;
