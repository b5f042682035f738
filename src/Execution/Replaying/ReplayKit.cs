using System.IO.Compression;
using System.Text.Json;
using System.Text.Json.Serialization;
using DryadNet.Jobs;

namespace DryadNet.Replaying;

/// <summary>
/// All that it takes to run one failed vertex again, as a zip file. The tool reads only the <see cref="KeptProgram"/>. The rest is read
/// by the program's own copy of DryadNet, which is of the release that wrote it.
/// </summary>
internal sealed class ReplayKit(string path) : IDisposable
{
    public const int Version = 1;
    public const string ProgramEntry = "program.json";
    public const string VertexEntry = "vertex.json";
    public const string CodeEntry = "code";
    public const string InputsEntry = "inputs";

    private readonly ZipArchive _zip = Guard(() => ZipFile.OpenRead(path));

    public static string CaptureEntry(int slot) => $"captures/{slot}";

    /// <summary>Only in a kit that has outlived its head; see <see cref="KitShelf.Copy"/>.</summary>
    public static string FileEntry(string hash) => $"files/{hash}";

    public KeptProgram ReadProgram() =>
        Guard(() =>
        {
            using var json = JsonDocument.Parse(Read(ProgramEntry));
            int version = json.RootElement.GetProperty("version").GetInt32();
            return version == Version
                ? json.Deserialize(KitJson.Default.KeptProgram)!
                : throw new DryadException(
                    $"The vertex was kept in version {version} of the format, and this tool reads version {Version}. "
                        + "Use the dryad tool of the release that ran the job."
                );
        });

    public KeptVertex ReadVertex() => Guard(() => JsonSerializer.Deserialize(Read(VertexEntry), KitJson.Default.KeptVertex)!);

    public byte[] Read(string name) =>
        Guard(() =>
        {
            ZipArchiveEntry entry = _zip.GetEntry(name) ?? throw new InvalidDataException($"It has no '{name}'.");
            using Stream content = entry.Open();
            byte[] bytes = new byte[
                entry.Length <= KitShelf.MostKitBytes ? entry.Length : throw new InvalidDataException("It is too large.")
            ];
            content.ReadExactly(bytes);
            return bytes;
        });

    public void Dispose() => _zip.Dispose();

    private static T Guard<T>(Func<T> read)
    {
        try
        {
            return read();
        }
        catch (Exception error) when (error is IOException or InvalidDataException or JsonException or KeyNotFoundException)
        {
            throw new DryadException($"What was kept of the vertex is damaged: {error.Message} Run the job again.", error);
        }
    }
}

/// <summary>How to set up a process like the one in which the vertex ran.</summary>
internal sealed record KeptProgram
{
    public required int Version { get; init; }

    public required string Vertex { get; init; }

    public required bool IsGlobalizationInvariant { get; init; }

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

    public required byte[] CultureChanges { get; init; }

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
