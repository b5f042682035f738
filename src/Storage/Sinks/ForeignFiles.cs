namespace DryadNet.Storage;

/// <summary>Tells the data files that other tools add to a folder of parts from notes and other company.</summary>
internal static class ForeignFiles
{
    /// <param name="path">A file that is not named as a part.</param>
    /// <param name="format">The extension of the folder's parts.</param>
    public static bool IsData(string path, string format)
    {
        string name = Uris.Name(path);
        string extension = Path.GetExtension(name[..^Compression.Extension(Compression.Of(name)).Length]).ToLowerInvariant();

        // Hive, Hadoop and Trino number their files and give them no extension.
        return extension.Length == 0
            ? name.Any(char.IsAsciiDigit)
            : extension == format
                || (format, extension)
                    is
                        (".csv", ".tsv")
                        or
                        (".jsonl", ".ndjson" or ".json")
                        or
                        (".parquet", ".parq" or ".pq")
                        or
                        (".txt", ".log" or ".csv" or ".tsv" or ".jsonl" or ".ndjson")
                        or
                        (".bin", ".dat");
    }
}
