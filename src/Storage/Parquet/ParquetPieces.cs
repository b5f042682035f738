using DryadNet.Vertex;

namespace DryadNet.Storage.Parquet;

/// <summary>Cuts a file into pieces: several row groups where they are small, and ranges of rows where one is large.</summary>
internal static class ParquetPieces
{
    private const int LeastBytesForEachValue = 8;

    // Every part of a row group loads the dictionaries again, and the pages at its ends.
    private const long LeastPartBytes = 4 << 20;
    private const int LeastPagesInPart = 2;

    /// <summary>A piece for each row group that may match. The others are counted as skipped.</summary>
    public static ParquetPiece[] WantedGroups(ParquetFile open, InputFile file, RowGroupFilter filter, int[] fields, VertexContext context)
    {
        LeafNode[] leaves = LeavesOf(fields, filter);
        var pieces = new List<ParquetPiece>();
        foreach (RowGroupFooter group in open.Footer.RowGroups)
        {
            if (filter.MayMatch(group))
            {
                pieces.Add(
                    new ParquetPiece(file, group.Index, group.Index + 1, DecodedBytes(group, leaves)) { RowsBefore = group.FirstRow }
                );
            }
            else if (group.Rows > 0)
            {
                context.Skipped += new Jobs.SkippedData { RowGroups = 1, Rows = group.Rows };
            }
        }

        return [.. pieces];
    }

    public static bool HasLargeGroups(ParquetPiece[] groups, long targetBytes) =>
        Array.Exists(groups, group => WantedParts(group, targetBytes) > 1);

    /// <summary>Divides each large row group into ranges of rows, if its pages allow.</summary>
    public static ParquetPiece[] Divide(ParquetFile open, RowGroupFilter filter, int[] fields, ParquetPiece[] groups, long targetBytes)
    {
        LeafNode[] leaves = LeavesOf(fields, filter);
        var pieces = new List<ParquetPiece>();
        foreach (ParquetPiece whole in groups)
        {
            RowGroupFooter group = open.Footer.RowGroups[whole.FirstGroup];
            long parts = Parts(open, group, leaves, WantedParts(whole, targetBytes));
            for (long part = 0; part < parts; part++)
            {
                pieces.Add(
                    parts == 1
                        ? whole
                        : whole with
                        {
                            DecodedBytes = whole.Bytes / parts,
                            RowsBefore = StartOf(part),
                            EndRow = StartOf(part + 1),
                        }
                );
            }

            long StartOf(long part) => group.FirstRow + (part == parts ? group.Rows : group.Rows / parts * part);
        }

        return [.. pieces];
    }

    /// <summary>Joins whole row groups that follow each other, up to the target's size.</summary>
    public static List<ParquetPiece> Combine(ParquetPiece[] pieces, long targetBytes)
    {
        var combined = new List<ParquetPiece>();
        foreach (ParquetPiece piece in pieces)
        {
            if (
                combined is [.., { EndRow: long.MaxValue } last]
                && piece.EndRow == long.MaxValue
                && last.EndGroup == piece.FirstGroup
                && last.Bytes + piece.Bytes <= targetBytes
            )
            {
                combined[^1] = last with { EndGroup = piece.EndGroup, DecodedBytes = last.Bytes + piece.Bytes };
            }
            else
            {
                combined.Add(piece);
            }
        }

        return combined;
    }

    private static LeafNode[] LeavesOf(int[] fields, RowGroupFilter filter) =>
        [.. fields.SelectMany(field => filter.Nodes[field]?.Leaves ?? [])];

    private static long WantedParts(ParquetPiece group, long targetBytes) => group.Bytes / Math.Max(targetBytes, LeastPartBytes);

    /// <summary>The sizes are the footer's claims, so they are capped where a sum could overflow.</summary>
    private static long DecodedBytes(RowGroupFooter group, LeafNode[] leaves)
    {
        double bytes = group.Rows;
        foreach (LeafNode leaf in leaves)
        {
            ColumnChunk chunk = group.Column(leaf.Column);
            bytes += Math.Max(chunk.UncompressedBytes, (double)chunk.Values * LeastBytesForEachValue);
        }

        return (long)Math.Min(bytes, 1L << 40);
    }

    /// <summary>
    /// Into how many of the parts wanted a row group can be cut, so that each has several pages of every column and finds its first page
    /// cheaply: by an offset index, or in a local file by going through the headers, which count rows unless the column is in a list.
    /// </summary>
    private static long Parts(ParquetFile file, RowGroupFooter group, LeafNode[] leaves, long wanted)
    {
        long parts = leaves.Length == 0 ? 1 : Math.Min(wanted, group.Rows);
        for (int i = 0; i < leaves.Length && parts > 1; i++)
        {
            ColumnChunk chunk = group.Column(leaves[i].Column);
            bool isFlat = file.Root.Fields.Contains(leaves[i]);
            if ((chunk.OffsetIndexOffset == 0 && !(file.IsLocal && isFlat)) || file.HasMixedKinds(leaves[i].Column))
            {
                return 1;
            }

            // A small column is cheap to load again, however few pages it has.
            if (chunk.UncompressedBytes > LeastPartBytes)
            {
                using var pages = new PageReader(file, group, leaves[i]);
                parts = Math.Min(parts, pages.Next() ? chunk.Values / pages.Header.Values / LeastPagesInPart : 1);
            }
        }

        // A count of rows that is far too large must not become as many pieces.
        return Math.Clamp(parts, 1, (file.Footer.Offset >> 10) + 1);
    }
}
