using DryadNet.Storage.Mapping;
using DryadNet.Vertex;
using ParquetSharp.Schema;

namespace DryadNet.Storage.Parquet;

/// <summary>
/// Joins files of one schema by copying their stored values, so that small row groups become full ones. The first file gives the types,
/// so a file that is appended to keeps its own.
/// </summary>
internal static class ParquetMerge
{
    private const string Text = "ByteArray String";
    private const string Uuid = "FixedLenByteArray Uuid";

    public static void Join(IReadOnlyList<InputFile> parts, Stream stream, CompressionKind compression, VertexContext context)
    {
        using var first = new ParquetFile(parts[0]);
        Column[] columns = Describe(first.Footer);
        foreach (InputFile part in parts.Skip(1))
        {
            using var file = new ParquetFile(part);
            Column[] added = Describe(file.Footer);
            if (added.Length != columns.Length || !columns.Zip(added).All(pair => pair.First.Takes(pair.Second)))
            {
                throw new DryadException(
                    $"Cannot append to '{first.Uri}': its columns are {List(columns)}, and the new rows have {List(added)}. "
                        + "Write the same columns, or append to a folder, whose files may differ."
                );
            }
        }

        using GroupNode schema = LibrarySchema.Of(first.Footer);
        using var output = new ParquetOutput(stream, schema, columns.Length, compression, filesAtOnce: 1, context);
        using var copier = new ChunkCopier();
        foreach (InputFile part in parts)
        {
            using var file = new ParquetFile(part);
            try
            {
                Add(file, output, copier, context.Cancellation);
            }
            catch (Exception e) when (ParquetFile.IsFailure(e) || e is ParquetSharp.ParquetException)
            {
                throw file.Unreadable(e);
            }
            catch (FormatException e)
            {
                throw new DryadException($"Cannot append to '{first.Uri}': {e.Message}", e);
            }
        }

        output.Finish();
    }

    private static string List(Column[] columns) => ColumnNames.List([.. columns.Select(each => $"{each.Path} {each.Type}{each.Levels}")]);

    private static Column[] Describe(FileFooter footer)
    {
        List<string> paths = [];
        int next = 1;
        AddPaths("", footer.Schema[0].Children);
        return
        [
            .. footer.Root.Leaves.Select(leaf => new Column(
                paths[leaf.Column],
                $"{leaf.Type.Stored}{MeaningOf(leaf.Type)}",
                new string('?', leaf.Level) + new string('*', leaf.Repeats)
            )),
        ];

        void AddPaths(string prefix, int fields)
        {
            for (; fields > 0; fields--)
            {
                SchemaElement field = footer.Schema[next++];
                paths.AddRange(field.IsLeaf ? [prefix + field.Name] : []);
                AddPaths($"{prefix}{field.Name}.", field.Children);
            }
        }
    }

    private static string MeaningOf(ColumnType type) =>
        type.Annotation switch
        {
            Annotation.None => type.Stored == StoredType.FixedLenByteArray ? $"({type.Length})" : "",
            Annotation.Time or Annotation.Timestamp => $" {type.Annotation}({type.Unit}{(type.IsUtc ? ", UTC" : "")})",
            Annotation.Decimal =>
                $"{(type.Stored == StoredType.FixedLenByteArray ? $"({type.Length})" : "")} Decimal({type.Precision}, {type.Scale})",
            Annotation.Int => $" {(type.IsUnsigned ? "UInt" : "Int")}{type.Bits}",
            _ => $" {type.Annotation}",
        };

    private static void Add(ParquetFile file, ParquetOutput output, ChunkCopier copier, CancellationToken cancellation)
    {
        foreach (RowGroupFooter group in file.Footer.RowGroups.Where(group => group.Rows > 0))
        {
            output.MakeRoom(group.Rows, group.UncompressedBytes);
            foreach (LeafNode leaf in file.Root.Leaves)
            {
                cancellation.ThrowIfCancellationRequested();
                using var pages = new PageReader(file, group, leaf);
                int values = copier.Copy(pages, output.Column(leaf.Column));
                if (file.KindsOf(group.Index, leaf.Column) is { } kinds)
                {
                    output.Kinds(leaf.Column).Add(kinds);
                }
                else
                {
                    output.Kinds(leaf.Column).Add(DateTimeKind.Unspecified, values);
                }
            }

            output.Wrote(group.Rows, group.UncompressedBytes);
        }
    }

    private sealed record Column(string Path, string Type, string Levels)
    {
        /// <summary>A Guid is written as text, and also goes into a column that has the UUID type.</summary>
        public bool Takes(Column added) => this == added || (Type == Uuid && this with { Type = Text } == added);
    }
}
