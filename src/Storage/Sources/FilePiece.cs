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

    /// <summary>The file and the part of it that is read, for people.</summary>
    public virtual string Describe() => FormattableString.Invariant($"{File.Uri}, bytes {Start} to {End}");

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
    private const int MostNamed = 4;

    /// <summary>A line for each piece. Of many, only the first few and the last are named.</summary>
    public override string ToString()
    {
        int unnamed = Pieces.Length - MostNamed;
        string[] lines = Array.ConvertAll(unnamed > 1 ? [.. Pieces[..(MostNamed - 1)], Pieces[^1]] : Pieces, piece => piece.Describe());
        return lines.Length == 0
            ? "no file"
            : string.Join('\n', unnamed > 1 ? [.. lines[..^1], FormattableString.Invariant($"… {unnamed} more …"), lines[^1]] : lines);
    }
}

/// <summary>Reads one piece of a file.</summary>
internal abstract class PieceReader : SplitReader
{
    /// <summary>The line or row in the whole file, counted from 1, of a row of the batch. The first call may be slow.</summary>
    public abstract long Position(int row);
}
