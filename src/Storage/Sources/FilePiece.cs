namespace DryadNet.Storage;

/// <summary>
/// The records of a file that start in a range of its stored bytes, as plain data. A format may derive from it to say more.
/// </summary>
internal record FilePiece(InputFile File, long Start, long End)
{
    private const int UsualCompressionRatio = 4;

    /// <summary>The lines or rows of the file before this piece, if they were counted.</summary>
    public long? RowsBefore { get; init; }

    /// <summary>About how much work it is, as uncompressed bytes.</summary>
    public virtual long Bytes => (End - Start) * (File.IsCompressed ? UsualCompressionRatio : 1);

    public static FilePiece Whole(InputFile file) => new(file, 0, file.Length);

    /// <summary>Equal ranges of at most the target's size.</summary>
    public static IEnumerable<FilePiece> Cut(InputFile file, long targetBytes)
    {
        long count = file.Length <= targetBytes ? 1 : ((file.Length - 1) / targetBytes) + 1;
        for (long i = 0; i < count; i++)
        {
            yield return new FilePiece(file, (long)((Int128)file.Length * i / count), (long)((Int128)file.Length * (i + 1) / count));
        }
    }
}

internal sealed record FileSplit(FilePiece[] Pieces) : Split(Pieces.Sum(piece => piece.Bytes))
{
    public override string ToString() =>
        Pieces switch
        {
            [] => "no file",
            [var only] => FormattableString.Invariant($"{only.File.Uri}, bytes {only.Start} to {only.End}"),
            _ => FormattableString.Invariant($"{Pieces.Length} files, from {Pieces[0].File.Uri} to {Pieces[^1].File.Uri}"),
        };
}

/// <summary>Reads one piece of a file.</summary>
internal abstract class PieceReader : SplitReader
{
    /// <summary>The line or row in the whole file, counted from 1, of a row of the batch. The first call may be slow.</summary>
    public abstract long Position(int row);
}
