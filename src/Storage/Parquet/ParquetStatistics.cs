using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Parquet;

/// <summary>Adds up the rows, bounds and nulls that the footers of some pieces record. Of many files, a few stand for all.</summary>
internal sealed class ParquetStatistics(RecordMap map, int[] fields)
{
    private const int MostFooters = 8;

    private readonly (double Least, double Greatest)?[] _bounds = new (double, double)?[fields.Length];
    private readonly double?[] _nulls = new double?[fields.Length];
    private double _rows;

    public SourceStatistics Of(IReadOnlyList<FilePiece> pieces, Func<InputFile, ParquetView?> viewOf, VertexContext context)
    {
        double bytes = 0;
        foreach (IGrouping<InputFile, FilePiece> file in SourceSurvey.Spread([.. pieces.GroupBy(piece => piece.File)], MostFooters))
        {
            context.Cancellation.ThrowIfCancellationRequested();
            using var open = new ParquetFile(file.Key, view: viewOf(file.Key));
            var filter = new RowGroupFilter(open, map, new FolderColumns(map, file.Key), []);
            try
            {
                foreach (ParquetPiece piece in file.Cast<ParquetPiece>())
                {
                    bytes += piece.Bytes;
                    Add(filter, open.Footer, piece);
                }
            }
            catch (Exception e) when (ParquetFile.IsFailure(e))
            {
                throw open.Unreadable(e);
            }
        }

        return new SourceStatistics(
            Math.Round(_rows * (pieces.Sum(piece => (double)piece.Bytes) / Math.Max(bytes, 1))),
            [.. fields.Select((_, i) => new FieldStatistics { Bounds = _bounds[i], NullShare = _nulls[i] / Math.Max(_rows, 1.0) })]
        );
    }

    private void Add(RowGroupFilter filter, FileFooter footer, ParquetPiece piece)
    {
        (long first, long end) = piece.RowsIn(footer);
        for (int index = piece.FirstGroup; index < Math.Min(piece.EndGroup, footer.RowGroups.Count); index++)
        {
            RowGroupFooter group = footer.RowGroups[index];
            if (Math.Min(end, group.FirstRow + group.Rows) - Math.Max(first, group.FirstRow) is > 0 and long rows)
            {
                Add(filter, group, rows);
            }
        }
    }

    private void Add(RowGroupFilter filter, RowGroupFooter group, double rows)
    {
        _rows += rows;
        for (int i = 0; i < fields.Length; i++)
        {
            if (filter.ColumnOf(fields[i]) is not { } column)
            {
                continue;
            }

            ColumnChunk chunk = group.Column(column.Leaf.Column);
            Type type = map.Members[fields[i]].ValueType;
            _nulls[i] = chunk.NullCount is long nulls
                ? (_nulls[i] ?? 0) + (Math.Clamp(nulls, 0, group.Rows) * rows / group.Rows)
                : _nulls[i];
            if (type.IsValueType && FieldStatistics.Covers(type) && column.Decode(chunk.Bounds) is var (least, greatest))
            {
                _bounds[i] = FieldStatistics.Widen(_bounds[i], FieldStatistics.AsNumber(least), FieldStatistics.AsNumber(greatest));
            }
        }
    }
}
