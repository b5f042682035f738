using System.Text.Json;
using DryadNet.Protocol;

namespace DryadNet.Cluster;

/// <summary>
/// The end of what a program wrote, in two files of JSON lines. When the newer file is full it replaces the older one. Not
/// thread-safe.
/// </summary>
internal sealed class StoredOutput(string folder)
{
    /// <summary>The size at which a file is full, and so the least that is kept.</summary>
    public const int FileBytes = 2 << 20;

    private readonly string _older = Path.Combine(folder, "output-older.jsonl");
    private readonly string _newer = Path.Combine(folder, "output.jsonl");
    private long? _end;

    /// <summary>Stores what is new in the pieces. A worker sends them again if it missed the head's answer.</summary>
    public void Append(PrintedPiece[] pieces)
    {
        foreach (PrintedPiece piece in pieces)
        {
            _end ??= Read(0).LastOrDefault()?.End ?? 0;
            if (piece.End > _end)
            {
                if (new FileInfo(_newer) is { Exists: true, Length: >= FileBytes })
                {
                    HeldFiles.Move(_newer, _older, overwrite: true);
                }

                // The line break comes first, so that a line that a crash cut short does not spoil the next one.
                File.AppendAllText(_newer, "\n" + JsonSerializer.Serialize(piece.From(_end.Value), StoredProgram.Json));
                _end = piece.End;
            }
        }
    }

    /// <summary>What is kept from this offset on.</summary>
    public PrintedPiece[] Read(long offset) =>
        offset >= _end
            ? []
            :
            [
                .. new[] { _older, _newer }
                    .Where(File.Exists)
                    .SelectMany(File.ReadLines)
                    .Where(line => line.Length > 0)
                    .Select(Parse)
                    .OfType<PrintedPiece>()
                    .Where(piece => piece.End > offset)
                    .Select(piece => piece.From(offset)),
            ];

    private static PrintedPiece? Parse(string line)
    {
        try
        {
            return JsonSerializer.Deserialize<PrintedPiece>(line, StoredProgram.Json);
        }
        catch (JsonException)
        {
            return null;
        }
    }
}
