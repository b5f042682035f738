using DryadNet.Storage.Parquet;
using DryadNet.Vertex;

namespace DryadNet.Storage.Delta;

/// <summary>For one partition of an upsert, stages the files that are made from the table's old ones.</summary>
internal sealed class Rewriter(DeltaSink sink, int partition, VertexContext context)
{
    public List<WrittenFile> Written { get; } = [];

    private DeltaTable Table => sink.Table;

    private DeltaOutput Output => (DeltaOutput)sink.OpenFolder(context);

    /// <summary>What is left of a file without some rows, and without those that were deleted before.</summary>
    public void Keep(string uri, IEnumerable<long> droppedRows)
    {
        AddFile old = Output.OldFile(uri);
        long[] dropped = [.. droppedRows.Concat(DeletionVectors.Read(Table, old.DeletionVector, uri)).Order().Distinct()];
        using ParquetFile file = Open(old);
        if (file.Footer.Rows > dropped.Length)
        {
            Write(
                Subfolder(level => LoggedValues.TextOf(old.PartitionValues, Table.PartitionFields[level])),
                file.Footer.Rows - dropped.Length,
                copier => copier.Without(file, dropped)
            );
        }
    }

    /// <summary>Rows of a file with new values from elements, and their old ones in the columns that no member fills.</summary>
    public void Update<T>(string uri, IEnumerable<(long Row, T Element)> updates)
    {
        using ParquetFile old = Open(Output.OldFile(uri));
        ParquetNode[] unfilled =
        [
            .. Table
                .Schema.Fields.Where(column => sink.Unfilled.Contains(column.Name))
                .Select(column => StoredSchemas.Find(old.Root, column, Table.ColumnMapping == "id"))
                .OfType<ParquetNode>(),
        ];
        Func<T, string?>[] values = sink.FolderTexts<T>(context);
        foreach (var folder in updates.OrderBy(update => update.Row).GroupBy(update => Subfolder(level => values[level](update.Element))))
        {
            using var changed = new ParquetFile(sink.Guard(() => Stage([.. folder.Select(update => update.Element)])));
            Write(
                folder.Key,
                changed.Footer.Rows,
                copier => copier.Beside(changed, old, [.. folder.Select(update => update.Row)], unfilled)
            );
        }

        InputFile Stage(T[] elements)
        {
            using StagedStream staged = Output.CreatePiece(partition);
            using FormatWriter<T> writer = sink.OpenFormat<T>(staged, context);
            writer.Write(elements);
            writer.Finish();
            string path = staged.Finish().Path;
            return FileSystem.For(path).Find(path) ?? throw new FileNotFoundException($"The staged file '{path}' has been removed.");
        }
    }

    private ParquetFile Open(AddFile file) => new(DataFiles.Find(Table, [file])[0]);

    private string Subfolder(Func<int, string?> value) =>
        string.Concat(sink.FolderNames.Select((name, level) => $"{new FolderValue(name, value(level))}/"));

    private void Write(string subfolder, long rows, Func<RowCopier, string> copy) =>
        Written.Add(
            sink.Guard(() =>
            {
                (string path, StagedStream created) = Output.CreateCopy(subfolder, partition, Written.Count);
                using StagedStream staged = created;
                staged.IsPublishedElsewhere = context.Job.IsDistributed;
                using var copier = new RowCopier(Table, staged, context);
                string statistics = copy(copier);
                return new WrittenFile(path, staged.Finish(), rows, statistics, null);
            })
        );
}
