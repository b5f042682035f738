using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>
/// A source of text files in which every line end ends a record, so that a piece can be cut anywhere and read by
/// <see cref="LineReader"/>.
/// </summary>
/// <param name="Uri">A file, a folder or a glob.</param>
/// <param name="CodePage">The encoding of files with no BOM, from <see cref="TextInput.CodePageOf"/>.</param>
internal abstract record TextFileSource(string Uri, int CodePage) : FileSource(Uri)
{
    private const int SampledPlaces = 16;
    private const int AssumedLineBytes = 64;

    /// <summary>False for a kind of file whose records take any number of lines, so that it is read whole.</summary>
    protected virtual bool HasLines => true;

    public override IReadOnlyList<Split> Sample(Split split, int rows) =>
        FileSamples.Of((FileSplit)split, (long)rows * AssumedLineBytes, SampledPlaces, unit: 1, piece => CanCut(piece.File));

    protected override IEnumerable<FilePiece> Cut(InputFile file, long targetBytes, ScanRequest request, VertexContext context)
    {
        if (file.Length <= targetBytes || !CanCut(file))
        {
            yield return FilePiece.Whole(file);
            yield break;
        }

        FilePiece? previous = null;
        foreach (FilePiece piece in base.Cut(file, targetBytes, request, context))
        {
            context.Cancellation.ThrowIfCancellationRequested();
            long? lines =
                !NumbersRows ? null
                : previous is null ? 0
                : previous.RowsBefore + LineBounds.Count(file, previous.Start, previous.End);
            yield return previous = piece with { RowsBefore = lines };
        }
    }

    private bool CanCut(InputFile file) => HasLines && !file.IsCompressed && TextInput.CanCut(file, CodePage);
}
