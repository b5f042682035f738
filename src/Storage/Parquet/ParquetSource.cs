using DryadNet.Storage.Mapping;
using DryadNet.Vertex;
using ParquetSharp;

namespace DryadNet.Storage.Parquet;

/// <summary>The rows of Parquet files, cut at row groups.</summary>
internal record ParquetSource<T>(string Uri) : FileSource(Uri)
{
    // Small files are not opened just to be listed.
    private const int AssumedCompressionRatio = 4;
    private const int LeastBytesForEachValue = 8;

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
            return Pieces(open, file, targetBytes, request);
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

    private static List<ParquetPiece> Pieces(ParquetFile open, InputFile file, long targetBytes, ScanRequest request)
    {
        var filter = new RowGroupFilter(open, Map, new FolderColumns(Map, file), request.Conditions);
        int[] columns = [.. request.Fields.SelectMany(field => filter.Nodes[field]?.Columns ?? [])];
        var pieces = new List<ParquetPiece>();
        long rowsBefore = 0;
        for (int index = 0; index < open.RowGroups; index++)
        {
            using RowGroupReader reader = open.Reader.RowGroup(index);
            RowGroupMetaData group = reader.MetaData;
            if (filter.MayMatch(group))
            {
                long bytes = group.NumRows + columns.Sum(column => DecodedBytes(group, column));
                if (pieces is [.., var last] && last.Bytes + bytes <= targetBytes)
                {
                    pieces[^1] = last with { EndGroup = index + 1, DecodedBytes = last.Bytes + bytes };
                }
                else
                {
                    pieces.Add(new ParquetPiece(file, index, index + 1, bytes) { RowsBefore = rowsBefore });
                }
            }

            rowsBefore += group.NumRows;
        }

        return pieces;
    }

    private static long DecodedBytes(RowGroupMetaData group, int column)
    {
        using ColumnChunkMetaData chunk = group.GetColumnChunkMetaData(column);
        return Math.Max(chunk.TotalUncompressedSize, chunk.NumValues * LeastBytesForEachValue);
    }
}

/// <summary>A range of a file's row groups, and about how large its requested columns are.</summary>
internal sealed record ParquetPiece(InputFile File, int FirstGroup, int EndGroup, long DecodedBytes) : FilePiece(File, 0, File.Length)
{
    public override long Bytes => DecodedBytes;
}
