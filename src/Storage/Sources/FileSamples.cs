namespace DryadNet.Storage;

/// <summary>Chooses short ranges that are spread evenly over a split.</summary>
internal static class FileSamples
{
    /// <param name="split">The split to sample.</param>
    /// <param name="bytes">About how much the ranges hold together.</param>
    /// <param name="places">How many ranges to aim for.</param>
    /// <param name="unit">What offsets and lengths are multiples of.</param>
    /// <param name="canCut">Whether part of a piece can be read; one that cannot is taken whole.</param>
    public static IReadOnlyList<Split> Of(FileSplit split, long bytes, int places, int unit, Func<FilePiece, bool> canCut)
    {
        if (split.Bytes <= 2 * bytes)
        {
            return [split];
        }

        var ranges = new List<FilePiece>();
        long length = Math.Max(bytes / places / unit, 1) * unit;
        double step = (double)split.Bytes / places;
        double next = step / 2;
        foreach (FilePiece piece in split.Pieces)
        {
            bool isCut = next < piece.Bytes && canCut(piece);
            for (bool first = true; next < piece.Bytes; next += step, first = false)
            {
                long start = piece.Start + ((long)next / unit * unit);
                if (isCut)
                {
                    ranges.Add(new FilePiece(piece.File, start, Math.Min(start + length, piece.End)));
                }
                else if (first)
                {
                    ranges.Add(piece);
                }
            }

            next -= piece.Bytes;
        }

        return [new FileSplit([.. ranges])];
    }
}
