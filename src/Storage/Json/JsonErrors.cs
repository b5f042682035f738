using System.Text.Json;
using DryadNet.Vertex;

namespace DryadNet.Storage.Json;

/// <summary>Says what is wrong with a line, or with the item of an array that starts on it, and what to do.</summary>
internal sealed class JsonErrors(string uri, long line, bool isArray, JsonReaderOptions syntax)
{
    public const string Convert = "JSON is UTF-8, so convert the file. For Windows-1252, use iconv -f windows-1252 -t utf-8.";
    private const string OneValue = "JSON Lines has one whole value on each line.";
    private const string OneDocument =
        $"The file seems to be one JSON document. {OneValue} Read an array with ReadJson, and convert other values with jq -c .";

    private string Shown => isArray ? "The item is" : "The line is";

    private string Rule => isArray ? "Each item of the array must be one whole value." : OneValue;

    public static bool IsComment(ReadOnlySpan<byte> line) =>
        line.StartsWith("//"u8) || (line.StartsWith("/*"u8) && line.IndexOf("*/"u8) == line.Length - 2);

    public static string Pass(string setting) => $"Pass new JsonSerializerOptions {{ {setting} }}.";

    /// <summary>The error for what reading threw. The place is the way to the value that was being read, such as .user.</summary>
    public DryadException Of(ReadOnlySpan<byte> text, string place, Exception cause) =>
        Malformed(text) ?? Misfit(text, Way(place, cause), cause);

    /// <summary>The same as a reject. The original is the line before it was trimmed.</summary>
    public ReadError Rejected(Utf8Text original, ReadOnlySpan<byte> text, string place, Exception cause) =>
        new(
            uri,
            line,
            ErrorIn(text, syntax) is null && Way(place, cause) is [_, ..] way ? way : null,
            original.ToString(),
            Of(text, place, cause).Message
        );

    private static string Way(string place, Exception cause) =>
        (place + ((cause as JsonMisfit)?.Place ?? (cause as JsonException)?.Path?.TrimStart('$'))).TrimStart('.');

    private DryadException Misfit(ReadOnlySpan<byte> text, string place, Exception cause)
    {
        bool isDocument =
            !isArray
            && line == 1
            && place.Length == 0
            && cause is JsonMisfit
            && text is [(byte)'[', .., (byte)']']
            && text.Contains((byte)'{');
        string problem = isDocument ? OneDocument : Reason(cause);
        return new DryadException(
            $"'{uri}', line {line}{(place.Length > 0 ? $", property '{place}'" : "")}: {problem} {Shown} {JsonMisfit.Show(text)}.",
            cause is JsonMisfit ? null : cause
        );
    }

    /// <summary>Null if the line is well-formed.</summary>
    private DryadException? Malformed(ReadOnlySpan<byte> text)
    {
        if (ErrorIn(text, syntax) is not { } cause)
        {
            return null;
        }

        JsonReaderOptions commas = syntax with { AllowTrailingCommas = true };
        JsonReaderOptions comments = commas with { CommentHandling = JsonCommentHandling.Skip };
        string problem =
            ErrorIn(text, commas) is null ? $"A comma follows the last item. {Pass("AllowTrailingCommas = true")}"
            : ErrorIn(text, comments) is null || IsComment(text)
                ? $"It has a comment. {Pass("ReadCommentHandling = JsonCommentHandling.Skip")}"
            : ErrorIn(text, syntax with { MaxDepth = int.MaxValue }) is null
                ? $"{Reason(cause)} Pass JsonSerializerOptions with a larger MaxDepth."
            : text.StartsWith("```"u8) ? "The line is a Markdown code fence; remove it."
            : text is [(byte)'{' or (byte)'['] or [(byte)'[', .., (byte)','] ? OneDocument
            : text is [(byte)'{', .., (byte)'}', (byte)','] ? $"A comma follows the value; remove it. {OneValue}"
            : $"{Reason(cause)} {Rule}";
        string where = isArray ? $"line {line + cause.LineNumber}" : $"line {line}, column {cause.BytePositionInLine + 1}";
        return new DryadException($"'{uri}', {where}: {problem} {Shown} {JsonMisfit.Show(text)}.", cause);
    }

    // The serializer's own positions count from the value that it was given.
    private static string Reason(Exception cause) =>
        cause is JsonMisfit ? cause.Message : cause.Message.Split([" Path: ", " LineNumber: "], 2, StringSplitOptions.None)[0];

    private static JsonException? ErrorIn(ReadOnlySpan<byte> text, JsonReaderOptions syntax)
    {
        try
        {
            var reader = new Utf8JsonReader(text, syntax);
            reader.Read();
            reader.Skip();
            reader.Read();
            return null;
        }
        catch (JsonException e)
        {
            return e;
        }
    }
}
