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

    protected override IEnumerable<FilePiece> Cut(InputFile file, long targetBytes, ScanRequest request, VertexContext context)
    {
        if (file.Length * AssumedCompressionRatio <= targetBytes)
        {
            return [new ParquetPiece(file, 0, int.MaxValue, file.Length * AssumedCompressionRatio)];
        }

        using var open = new ParquetFile(file, view: ViewOf(file));
        try
        {
            var filter = new RowGroupFilter(open, Map, new FolderColumns(Map, file), request.Conditions);
            List<ParquetPiece> pieces = ParquetPieces.Cut(open, file, filter, request.Fields, targetBytes);
            context.Skipped += ParquetPieces.LeftOut(open.Footer, pieces);
            return pieces;
        }
        catch (Exception e) when (ParquetFile.IsFailure(e))
        {
            throw open.Unreadable(e);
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
}
