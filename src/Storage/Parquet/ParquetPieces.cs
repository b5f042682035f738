namespace DryadNet.Storage.Parquet;

/// <summary>Cuts a file into pieces: several row groups where they are small, and ranges of rows where one is large.</summary>
internal static class ParquetPieces
{
    private const int LeastBytesForEachValue = 8;

    // Every part of a row group loads the dictionaries again, and the pages at its ends.
    private const long LeastPartBytes = 4 << 20;
    private const int LeastPagesInPart = 2;

    public static List<ParquetPiece> Cut(ParquetFile open, InputFile file, RowGroupFilter filter, int[] fields, long targetBytes)
    {
        LeafNode[] leaves = [.. fields.SelectMany(field => filter.Nodes[field]?.Leaves ?? [])];
        var pieces = new List<ParquetPiece>();
        foreach (RowGroupFooter group in open.Footer.RowGroups)
        {
            if (!filter.MayMatch(group))
            {
                continue;
            }

            long bytes = DecodedBytes(group, leaves);
            long parts = Parts(open, group, leaves, bytes / Math.Max(targetBytes, LeastPartBytes));
            if (pieces is [.., { EndRow: long.MaxValue } last] && last.Bytes + bytes <= targetBytes)
            {
                pieces[^1] = last with { EndGroup = group.Index + 1, DecodedBytes = last.Bytes + bytes };
                continue;
            }

            for (long part = 0; part < parts; part++)
            {
                pieces.Add(
                    new ParquetPiece(file, group.Index, group.Index + 1, bytes / parts)
                    {
                        RowsBefore = StartOf(part),
                        EndRow = parts == 1 ? long.MaxValue : StartOf(part + 1),
                    }
                );
            }

            long StartOf(long part) => group.FirstRow + (part == parts ? group.Rows : group.Rows / parts * part);
        }

        return pieces;
    }

    /// <summary>The row groups that lie in no piece. A piece may span others that cannot match, and its reader counts those.</summary>
    public static Jobs.SkippedData LeftOut(FileFooter footer, List<ParquetPiece> pieces)
    {
        (Jobs.SkippedData skipped, int next) = (default, 0);
        foreach (RowGroupFooter group in footer.RowGroups)
        {
            while (next < pieces.Count && pieces[next].EndGroup <= group.Index)
            {
                next++;
            }

            if (group.Rows > 0 && (next == pieces.Count || group.Index < pieces[next].FirstGroup))
            {
                skipped += new Jobs.SkippedData { RowGroups = 1, Rows = group.Rows };
            }
        }

        return skipped;
    }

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
