using System.Buffers;

namespace DryadNet.Storage.Json;

/// <summary>Puts quotes around NaN, Infinity and -Infinity, which Python and DuckDB write bare although JSON has no such values.</summary>
internal sealed class BareLiterals
{
    private readonly ArrayBufferWriter<byte> _quoted = new();

    public static bool MayBeIn(ReadOnlySpan<byte> text) => text.IndexOf("NaN"u8) >= 0 || text.IndexOf("Infinity"u8) >= 0;

    /// <summary>The result is good until the next call.</summary>
    public ReadOnlySpan<byte> Quoted(ReadOnlySpan<byte> line)
    {
        if (!MayBeIn(line))
        {
            return line;
        }

        _quoted.ResetWrittenCount();
        int copied = 0;
        bool inString = false;
        for (int i = 0; i < line.Length; i++)
        {
            if (line[i] == '"' || inString)
            {
                inString ^= line[i] == '"';
                i += line[i] == '\\' ? 1 : 0;
            }
            else if (LengthAt(line[i..]) is > 0 and int length)
            {
                _quoted.Write(line[copied..i]);
                _quoted.Write("\""u8);
                _quoted.Write(line.Slice(i, length));
                _quoted.Write("\""u8);
                (copied, i) = (i + length, i + length - 1);
            }
        }

        _quoted.Write(line[copied..]);
        return _quoted.WrittenSpan;
    }

    private static int LengthAt(ReadOnlySpan<byte> text) =>
        text.StartsWith("NaN"u8) ? "NaN".Length
        : text.StartsWith("Infinity"u8) ? "Infinity".Length
        : text.StartsWith("-Infinity"u8) ? "-Infinity".Length
        : 0;
}
