using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Parquet;

/// <summary>The rows of Parquet files.</summary>
internal record ParquetSource<T>(string Uri) : FileSource(Uri)
{
    // Small files are not opened just to be listed.
    private const int AssumedCompressionRatio = 4;

    public override bool SkipsByBounds => true;

    public override bool HasDictionaries => true;

    protected override string OperatorName => "ReadParquet";

    private static RecordMap Map => NestedTypes.Read(typeof(T));

    public override SourceSchema Schema()
    {
        NestedTypes.CheckReadable(typeof(T));
        return new SourceSchema(Map.Shape());
    }

    public override SourceStatistics Recorded(IReadOnlyList<FilePiece> pieces, int[] fields, VertexContext context) =>
        new ParquetStatistics(Map, fields).Of(pieces, ViewOf, context);

    protected virtual ParquetView? ViewOf(InputFile file) => null;

    protected override IReadOnlyList<InputFile> Select(IReadOnlyList<InputFile> files, ScanRequest request, VertexContext context) =>
        FolderColumns.Prune(
            Map,
            files,
            request,
            file =>
            {
                using var open = new ParquetFile(file);
                return open.Root.Names;
            }
        );

    /// <summary>
    /// A query may read a few columns and row groups, and those must still be spread over all slots. So this first asks the footers how much
    /// is wanted. A name that ends in .gz or .zst only says how the pages are compressed, so such a file is cut like any other.
    /// </summary>
    protected override FilePiece[][] CutAll(
        IReadOnlyList<InputFile> files,
        ref long targetBytes,
        ScanRequest request,
        VertexContext context
    )
    {
        long upperBound = targetBytes;
        ParquetPiece[]?[] groups = [.. files.Select(file => IsReadWhole(file, upperBound) ? null : WantedGroups(file))];
        long wantedBytes = files.Select((file, i) => groups[i]?.Sum(group => group.Bytes) ?? AssumedBytes(file)).Sum();
        long target = targetBytes = Math.Min(upperBound, SplitBytes(wantedBytes / 2, context));
        return [.. files.Select((file, i) => IsReadWhole(file, target) ? [Whole(file)] : Pieces(file, groups[i] ?? WantedGroups(file)))];

        bool IsReadWhole(InputFile file, long splitBytes) => request.WholeFiles || AssumedBytes(file) <= splitBytes;

        ParquetPiece[] WantedGroups(InputFile file) =>
            Inspect(file, request, context, (open, filter) => ParquetPieces.WantedGroups(open, file, filter, request.Fields, context));

        FilePiece[] Pieces(InputFile file, ParquetPiece[] wanted)
        {
            ParquetPiece[] divided = ParquetPieces.HasLargeGroups(wanted, target)
                ? Inspect(file, request, context, (open, filter) => ParquetPieces.Divide(open, filter, request.Fields, wanted, target))
                : wanted;
            return [.. ParquetPieces.Combine(divided, target)];
        }
    }

    protected override PieceReader OpenPiece(FilePiece piece, ScanRequest request, VertexContext context)
    {
        var file = new ParquetFile(piece.File, request.Fields.Length, ViewOf(piece.File));
        try
        {
            return new ParquetReader(file, (ParquetPiece)piece, Map, request, context);
        }
        catch
        {
            file.Dispose();
            throw;
        }
    }

    private static long AssumedBytes(InputFile file) => file.Length * AssumedCompressionRatio;

    private static ParquetPiece Whole(InputFile file) => new(file, 0, int.MaxValue, AssumedBytes(file));

    private ParquetPiece[] Inspect(
        InputFile file,
        ScanRequest request,
        VertexContext context,
        Func<ParquetFile, RowGroupFilter, ParquetPiece[]> find
    )
    {
        context.Cancellation.ThrowIfCancellationRequested();
        using var open = new ParquetFile(file, view: ViewOf(file));
        try
        {
            return find(open, new RowGroupFilter(open, Map, new FolderColumns(Map, file), request.Conditions));
        }
        catch (Exception e) when (ParquetFile.IsFailure(e))
        {
            throw open.Unreadable(e);
        }
    }
}
