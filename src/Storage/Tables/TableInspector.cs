namespace DryadNet.Storage;

/// <summary>Describes and verifies a stored table without the type of its elements.</summary>
internal static class TableInspector
{
    public static TableDescription Describe(string uri)
    {
        string folder = Uris.AsFolder(Uris.Resolve(uri));
        (Manifest manifest, TableInfo info) = TableInfo.Read(folder);
        StoredSchema schema = info.Schema;
        return new TableDescription(
            folder,
            schema.Display(0),
            [.. (schema.Columns ?? []).Select(column => new TableMember(column.Name, schema.Display(column.Type)))],
            info.Arrange(manifest.Parts).Length,
            info.HashKeys,
            info.Ranges?.Key,
            info.Order,
            manifest.PartitionBy,
            manifest.Parts
        );
    }

    /// <summary>Reads every byte of every part, and returns what is wrong with each one that is not sound.</summary>
    public static List<string> Verify(TableDescription table, CancellationToken cancellation = default)
    {
        var problems = new List<string>();
        foreach (ManifestPart part in table.Parts)
        {
            try
            {
                Verify(CheckLength(table.Uri, part, FileSystem.For(table.Uri).Find(table.Uri + part.Path)), part.Rows, cancellation);
            }
            catch (Exception e) when (e is DryadException || FileSystem.IsFailure(e))
            {
                problems.Add(e.Message);
            }
        }

        return problems;
    }

    public static InputFile CheckLength(string folder, ManifestPart part, InputFile? file) =>
        file is null ? throw Manifest.MissingPart(folder + part.Path)
        : file.Length == part.Bytes ? file
        : throw new DryadException(
            $"The table part '{file.Uri}' is damaged: it has {file.Length} bytes, not {part.Bytes}. "
                + "Restore it from a copy, or write the table again."
        );

    private static void Verify(InputFile file, long expectedRows, CancellationToken cancellation)
    {
        using var reader = new PartFileReader(FilePiece.Whole(file));
        int columns = 1 + (StoredSchema.Parse(reader.SchemaJson).Columns?.Length ?? 0);
        (long total, int blocks) = (0, 0);
        for (int rows; (rows = reader.NextBlock(columns)) > 0; total += rows, blocks++)
        {
            cancellation.ThrowIfCancellationRequested();
            for (int column = 0; column < columns; column++)
            {
                reader.Column(column);
            }
        }

        if (total != expectedRows || reader.ReadIndex().Length != blocks)
        {
            throw reader.Damaged();
        }
    }
}

internal sealed record TableDescription(
    string Uri,
    string ElementType,
    TableMember[] Members,
    int Partitions,
    LayoutKey[] HashKeys,
    LayoutKey? RangeKey,
    LayoutKey[] Order,
    string[] PartitionBy,
    ManifestPart[] Parts
)
{
    public long Rows => Parts.Sum(part => part.Rows);

    public long Bytes => Parts.Sum(part => part.Bytes);
}

internal sealed record TableMember(string Name, string Type);
