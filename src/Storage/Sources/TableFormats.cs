namespace DryadNet.Storage;

/// <summary>
/// Recognizes Delta Lake, Iceberg and Hudi tables. Their folders keep files of rows that were deleted or never committed, and only their
/// logs say which files count.
/// </summary>
internal static class TableFormats
{
    private const string IcebergLog = "metadata";
    private static readonly (string Log, string Name)[] Formats =
    [
        ("_delta_log", "Delta Lake"),
        (".hoodie", "Hudi"),
        (IcebergLog, "Iceberg"),
    ];

    /// <summary>Whether a listing must enter a folder to recognize a table.</summary>
    public static bool MayBeLog(string folder) => Array.Exists(Formats, format => format.Log == Uris.Name(folder));

    /// <summary>The table whose log a file is part of, if any.</summary>
    public static Table? OfLogFile(string file)
    {
        string log = Uris.Parent(file);
        string name = Uris.Name(log);
        return Array.Find(Formats, format => format.Log == name).Name is { } found && (name != IcebergLog || IsIcebergMetadata(file))
            ? new Table(Uris.Parent(log), log, found)
            : null;
    }

    /// <summary>Throws if one of the files lies in a table, outside its log.</summary>
    /// <param name="path">What the user asked for.</param>
    /// <param name="root">The folder that was listed.</param>
    /// <param name="listed">All that was found there.</param>
    /// <param name="files">Those to be read.</param>
    public static void Refuse(string path, string root, IEnumerable<string> listed, List<InputFile> files)
    {
        foreach (Table table in listed.Select(OfLogFile).Concat(Around(root)).OfType<Table>().Distinct())
        {
            if (files.Exists(file => table.HasData(file.Uri)))
            {
                throw new DryadException(
                    $"Cannot read '{path}': '{table.Folder}' is a table of {table.Format}, whose files also hold rows that were deleted or "
                        + "replaced. "
                        + (
                            table.IsDelta
                                ? "Read that folder with ReadDelta. "
                                : $"Export the table to a plain folder with a tool that reads {table.Format}, such as Spark or DuckDB. "
                        )
                        + "To read one of its files as it is, name that file."
                );
            }
        }
    }

    private static bool IsIcebergMetadata(string file) =>
        file.EndsWith(".metadata.json", StringComparison.Ordinal) || file.EndsWith(".metadata.json.gz", StringComparison.Ordinal);

    /// <summary>The tables that a folder may lie in. Iceberg's files are below its folder "data", which saves most of the looking.</summary>
    private static IEnumerable<Table?> Around(string folder)
    {
        for (string parent; (parent = Uris.Parent(folder)).Length > 0 && parent is not [.., ':', '/', '/']; folder = parent)
        {
            foreach ((string log, _) in Formats.Where(format => format.Log != IcebergLog || Uris.Name(folder) == "data"))
            {
                yield return At($"{parent}{log}/");
            }
        }
    }

    private static Table? At(string log)
    {
        try
        {
            return FileSystem.For(log).List(log, _ => false).Select(file => OfLogFile(file.Uri)).FirstOrDefault(table => table is not null);
        }
        catch (Exception e) when (FileSystem.IsFailure(e))
        {
            // A user may be allowed to read a folder and nothing above it.
            return null;
        }
    }

    internal sealed record Table(string Folder, string Log, string Format)
    {
        public bool IsDelta => Format == Formats[0].Name;

        public bool HasData(string file) =>
            file.StartsWith(Folder, StringComparison.Ordinal) && !file.StartsWith(Log, StringComparison.Ordinal);
    }
}
