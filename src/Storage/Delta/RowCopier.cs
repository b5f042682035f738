using DryadNet.Storage.Parquet;
using DryadNet.Vertex;
using ParquetSharp;
using ParquetSharp.Schema;

namespace DryadNet.Storage.Delta;

/// <summary>
/// Writes a data file from some rows of others. It moves stored values and their levels, so they keep every digit and every column,
/// whatever a member could hold. Each method returns the new file's statistics.
/// </summary>
internal sealed class RowCopier(DeltaTable table, Stream stream, VertexContext context) : IDisposable
{
    // A column whose values took this much was not helped by a dictionary.
    private const double PlainBytes = 3.5;

    private readonly ChunkCopier _chunks = new();
    private bool _hasNaN;

    /// <summary>Copies a file without some rows, which ascend.</summary>
    public string Without(ParquetFile file, long[] dropped)
    {
        using GroupNode schema = LibrarySchema.Of(file.Footer);
        LeafNode[] leaves = [.. file.Root.Leaves];
        RowGroupFooter first = file.Footer.RowGroups.First(group => group.Rows > 0);
        IEnumerable<ColumnContent> contents = file.Root.Columns.Select(column =>
            first.Column(column).UncompressedBytes >= PlainBytes * first.Column(column).Values
                ? ColumnContent.Distinct
                : ColumnContent.Repeating
        );
        using var output = new ParquetOutput(stream, schema, leaves.Length, CompressionKind.None, filesAtOnce: 1, context, contents);
        foreach (RowGroupFooter group in file.Footer.RowGroups)
        {
            long[] listed = Within(group, dropped);
            if (group.Rows - (listed.Length - 1) is > 0 and long kept)
            {
                output.MakeRoom(kept, group.UncompressedBytes);
                Copy(file, group, leaves, listed, keepsListed: false, output, firstColumn: 0);
                output.Wrote(kept, group.UncompressedBytes);
            }
        }

        return Finish(output);
    }

    /// <summary>Copies all of <paramref name="changed"/>, and beside it some columns of as many rows of <paramref name="old"/>, which ascend.</summary>
    public string Beside(ParquetFile changed, ParquetFile old, long[] rows, ParquetNode[] columns)
    {
        using GroupNode changedSchema = LibrarySchema.Of(changed.Footer);
        using GroupNode oldSchema = LibrarySchema.Of(old.Footer);
        using var schema = new GroupNode(
            "schema",
            Repetition.Required,
            [.. changedSchema.Fields, .. columns.Select(column => oldSchema.Field(Array.IndexOf(old.Root.Fields, column)))]
        );
        LeafNode[] own = [.. changed.Root.Leaves];
        LeafNode[] kept = [.. columns.SelectMany(column => column.Leaves)];
        using var output = new ParquetOutput(stream, schema, own.Length + kept.Length, CompressionKind.None, filesAtOnce: 1, context);
        foreach (RowGroupFooter group in changed.Footer.RowGroups)
        {
            Copy(changed, group, own, [long.MaxValue], keepsListed: false, output, firstColumn: 0);
        }

        foreach (RowGroupFooter group in old.Footer.RowGroups)
        {
            if (Within(group, rows) is [_, _, ..] listed)
            {
                Copy(old, group, kept, listed, keepsListed: true, output, own.Length);
            }
        }

        return Finish(output);
    }

    public void Dispose() => _chunks.Dispose();

    /// <summary>The rows that lie in a row group, as a <see cref="RowFilter"/> wants them.</summary>
    private static long[] Within(RowGroupFooter group, long[] rows)
    {
        return [.. rows[Place(group.FirstRow)..Place(group.FirstRow + group.Rows)].Select(row => row - group.FirstRow), long.MaxValue];

        int Place(long row) => Array.BinarySearch(rows, row) is var found && found < 0 ? ~found : found;
    }

    private string Finish(ParquetOutput output)
    {
        output.Finish();
        return FileStatistics.Of(table, output.End, _hasNaN);
    }

    private void Copy(
        ParquetFile file,
        RowGroupFooter group,
        LeafNode[] leaves,
        long[] listed,
        bool keepsListed,
        ParquetOutput output,
        int firstColumn
    )
    {
        foreach ((int i, LeafNode leaf) in leaves.Index())
        {
            context.Cancellation.ThrowIfCancellationRequested();
            try
            {
                using var pages = new PageReader(file, group, leaf);
                var filter = new RowFilter(listed, keepsListed, file.KindsOf(group.Index, leaf.Column), output.Kinds(firstColumn + i));
                _chunks.Copy(pages, output.Column(firstColumn + i), filter);
                _hasNaN |= filter.HasNaN;
            }
            catch (Exception e) when (ParquetFile.IsFailure(e))
            {
                throw file.Unreadable(e);
            }
        }
    }
}
