namespace DryadNet.Storage.Parquet;

/// <summary>A range of a file's row groups, and about how large its requested columns are.</summary>
internal sealed record ParquetPiece(InputFile File, int FirstGroup, int EndGroup, long DecodedBytes) : FilePiece(File, 0, File.Length)
{
    /// <summary>If the piece is part of one row group, the row of the file before which it ends. It starts at <see cref="FilePiece.RowsBefore"/>.</summary>
    public long EndRow { get; init; } = long.MaxValue;

    public override long Bytes => DecodedBytes;

    public override string Describe() =>
        EndRow != long.MaxValue ? FormattableString.Invariant($"{File.Uri}, rows {RowsBefore + 1} to {EndRow}, in row group {FirstGroup}")
        : EndGroup == int.MaxValue ? $"{File.Uri}, all row groups"
        : EndGroup == FirstGroup + 1 ? FormattableString.Invariant($"{File.Uri}, row group {FirstGroup}")
        : FormattableString.Invariant($"{File.Uri}, row groups {FirstGroup} to {EndGroup - 1}");

    /// <summary>Its rows in the file, from the first to before the end.</summary>
    public (long First, long End) RowsIn(FileFooter footer) =>
        (RowsBefore ?? 0, Math.Min(EndRow, EndGroup < footer.RowGroups.Count ? footer.RowGroups[EndGroup].FirstRow : footer.Rows));
}
