using System.Text;
using System.Text.Encodings.Web;
using System.Text.Json;

namespace DryadNet.Storage.Delta;

/// <summary>The log's JSON files, which have one action on each line.</summary>
internal static class CommitFile
{
    /// <summary>In the commitInfo of DryadNet's commits, the number of files added and removed. It shows a commit that was cut between lines.</summary>
    public const string FileActionsName = "dryadnetFileActions";

    public static List<LogAction> Read(string table, InputFile file, LogParts parts)
    {
        if (file.Length > Array.MaxLength)
        {
            throw new DryadException(
                $"The commit '{file.Uri}' is larger than 2 GB, which is the limit. Have the table's writer make a checkpoint."
            );
        }

        byte[] bytes = GC.AllocateUninitializedArray<byte>((int)file.Length);
        using (InputStream stream = file.OpenRaw())
        {
            stream.ReadExactly(bytes);
        }

        var actions = new List<LogAction>();
        ReadOnlySpan<byte> text = bytes.AsSpan(bytes.AsSpan().StartsWith(Encoding.UTF8.Preamble) ? Encoding.UTF8.Preamble.Length : 0);
        int number = 0;
        foreach (Range range in text.Split((byte)'\n'))
        {
            ReadOnlySpan<byte> line = text[range].Trim(" \t\r"u8);
            number++;
            if (line.Length > 0 && (parts != LogParts.Header || !IsFileAction(line)))
            {
                actions.Add(Parse(line, number));
            }
        }

        return Ascii.Trim(text).GetOffsetAndLength(text.Length).Length == 0 ? throw Damaged("is empty")
            : parts != LogParts.Header
            && Info(actions, FileActionsName) is { ValueKind: JsonValueKind.Number } written
            && actions.Count(action => action.Add is not null || action.Remove is not null) is var found
            && found < written.GetDouble()
                ? throw Damaged($"adds and removes {found} files, and was written with {written}")
            : actions;

        LogAction Parse(ReadOnlySpan<byte> line, int number)
        {
            try
            {
                return JsonSerializer.Deserialize(line, LogJson.Default.LogAction) is { Add: not { Size: < 0 } } action
                    ? action
                    : throw new JsonException("It is null, or a file without a size.");
            }
            catch (JsonException e)
            {
                throw Damaged($"has no valid action on line {number} ({e.Message.TrimEnd('.')})", e);
            }
        }

        DryadException Damaged(string how, Exception? cause = null) => DeltaLog.Damaged(table, $"{Uris.Name(file.Uri)} {how}", cause);
    }

    /// <summary>An entry of a commit's commitInfo.</summary>
    public static JsonElement? Info(List<LogAction> actions, string name) =>
        actions.Find(action => action.CommitInfo is not null)?.CommitInfo is { ValueKind: JsonValueKind.Object } info
        && info.TryGetProperty(name, out JsonElement value)
            ? value
            : null;

    public static void Write(Stream stream, IEnumerable<LogAction> actions)
    {
        using var writer = new Utf8JsonWriter(stream, new JsonWriterOptions { Encoder = JavaScriptEncoder.UnsafeRelaxedJsonEscaping });
        foreach (LogAction action in actions)
        {
            JsonSerializer.Serialize(writer, action, LogJson.Default.LogAction);
            writer.Reset();
            stream.Write("\n"u8);
        }
    }

    private static bool IsFileAction(ReadOnlySpan<byte> line) => line.StartsWith("{\"add\":{"u8) || line.StartsWith("{\"remove\":{"u8);
}
