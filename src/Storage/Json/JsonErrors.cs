using System.Text.Json;

namespace DryadNet.Storage.Json;

/// <summary>Says what is wrong with a line, and what to do.</summary>
internal static class JsonErrors
{
    private const string OneValue = "JSON Lines has one whole value on each line.";
    private const string OneDocument =
        $"The file seems to be one JSON document. {OneValue} Convert it, as jq -c '.[]' does for an array and jq -c . for other values.";

    /// <summary>For a value that does not fit. The place is the way to the value that was being read, such as .user.</summary>
    public static DryadException Misfit(string uri, long line, ReadOnlySpan<byte> text, string place, Exception cause)
    {
        place = (place + ((cause as JsonMisfit)?.Place ?? (cause as JsonException)?.Path?.TrimStart('$'))).TrimStart('.');
        bool isDocument =
            line == 1 && place.Length == 0 && cause is JsonMisfit && text is [(byte)'[', .., (byte)']'] && text.Contains((byte)'{');
        string problem = isDocument ? OneDocument : Reason(cause);
        return new DryadException(
            $"'{uri}', line {line}{(place.Length > 0 ? $", property '{place}'" : "")}: {problem} The line is {JsonMisfit.Show(text)}.",
            cause is JsonMisfit ? null : cause
        );
    }

    /// <summary>Null if the line is well-formed.</summary>
    public static DryadException? Malformed(string uri, long line, ReadOnlySpan<byte> text, JsonReaderOptions syntax)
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
            : $"{Reason(cause)} {OneValue}";
        return new DryadException(
            $"'{uri}', line {line}, column {cause.BytePositionInLine + 1}: {problem} The line is {JsonMisfit.Show(text)}.",
            cause
        );
    }

    public static bool IsComment(ReadOnlySpan<byte> line) =>
        line.StartsWith("//"u8) || (line.StartsWith("/*"u8) && line.IndexOf("*/"u8) == line.Length - 2);

    private static string Pass(string setting) => $"Pass new JsonSerializerOptions {{ {setting} }}.";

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
