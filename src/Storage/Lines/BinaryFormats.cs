namespace DryadNet.Storage;

/// <summary>Recognizes files that are given to a reader of text by mistake, so that the error can name what they are.</summary>
internal static class BinaryFormats
{
    public const int HeadBytes = 512;
    private const int TarMarkOffset = 257;
    private const string Unpack = "Unpack it first; only files that end in .gz or .zst are read compressed.";
    private const string Export = "Save the sheet as CSV first.";

    /// <summary>What a file with these first bytes is and what to do with it, or null if it may be text.</summary>
    public static string? Describe(ReadOnlySpan<byte> head) =>
        head switch
        {
            [0x1F, 0x8B, 8, ..] => "gzip data. Add .gz to its name, or decompress it.",
            [0x28, 0xB5, 0x2F, 0xFD, ..] => "zstd data. Add .zst to its name, or decompress it.",
            [(byte)'P', (byte)'K', 3, 4, ..] when IsWorkbook(head) => $"a workbook, such as Excel's xlsx. {Export}",
            [(byte)'P', (byte)'K', 3, 4, ..] => $"a zip archive. {Unpack}",
            [0xD0, 0xCF, 0x11, 0xE0, 0xA1, 0xB1, ..] => $"an Office document, such as Excel's xls. {Export}",
            [(byte)'B', (byte)'Z', (byte)'h', _, .. var block] when block.StartsWith("1AY&SY"u8) => $"bzip2 data. {Unpack}",
            [0xFD, (byte)'7', (byte)'z', (byte)'X', (byte)'Z', 0, ..] => $"xz data. {Unpack}",
            [(byte)'7', (byte)'z', 0xBC, 0xAF, 0x27, 0x1C, ..] => $"a 7z archive. {Unpack}",
            [0x04, 0x22, 0x4D, 0x18, ..] => $"LZ4 data. {Unpack}",
            _ when head.StartsWith("PAR1\u0015"u8) => "a Parquet file. Read it with ReadParquet.",
            _ when head.StartsWith("SQLite format 3\0"u8) => "a SQLite database. Read it with ReadSql.",
            { Length: > TarMarkOffset } when head[TarMarkOffset - 1] == 0 && head[TarMarkOffset..].StartsWith("ustar"u8) =>
                $"a tar archive. {Unpack}",
            _ => null,
        };

    // A workbook is a zip archive, and the name of its first entry gives it away.
    private static bool IsWorkbook(ReadOnlySpan<byte> head)
    {
        ReadOnlySpan<byte> name = head[Math.Min(30, head.Length)..];
        return name.StartsWith("[Content_Types].xml"u8)
            || name.StartsWith("_rels/"u8)
            || name.StartsWith("docProps/"u8)
            || name.StartsWith("xl/"u8)
            || name.StartsWith("mimetype"u8);
    }
}
