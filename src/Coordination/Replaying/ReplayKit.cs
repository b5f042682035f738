using System.IO.Compression;
using System.Text.Json;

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
