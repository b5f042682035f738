using System.Text.Json;
using DryadNet.Vertex;

namespace DryadNet.Storage.Json;

/// <summary>Where a file's values are: one on each line, or in one array.</summary>
internal static class JsonInput
{
    /// <summary>A reader whose one column is the text of each value.</summary>
    public static PieceReader Open(FilePiece piece, bool isArray, JsonReaderOptions syntax, VertexContext context) =>
        isArray
            ? new JsonArrayReader(piece.File, syntax, context)
            : new LineReader(piece, TextInput.Utf8CodePage, context) { EncodingAdvice = JsonErrors.Convert };
}
