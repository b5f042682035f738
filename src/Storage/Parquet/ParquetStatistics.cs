using DryadNet.Storage.Mapping;
using DryadNet.Vertex;
using ParquetSharp;

namespace DryadNet.Storage.Parquet;

/// <summary>Adds up the rows, bounds and nulls that the footers of some pieces record. Of many files, a few stand for all.</summary>
internal sealed class ParquetStatistics(RecordMap map, int[] fields)
{
    private const int MostFooters = 8;

    private readonly (double Least, double Greatest)?[] _bounds = new (double, double)?[fields.Length];
    private readonly long?[] _nulls = new long?[fields.Length];
    private long _rows;

    public SourceStatistics Of(IReadOnlyList<FilePiece> pieces, Func<InputFile, ParquetView?> viewOf, VertexContext context)
    {
        double bytes = 0;
        foreach (IGrouping<InputFile, FilePiece> file in SourceSurvey.Spread([.. pieces.GroupBy(piece => piece.File)], MostFooters))
        {
            context.Cancellation.ThrowIfCancellationRequested();
            using var open = new ParquetFile(file.Key, view: viewOf(file.Key));
            ParquetNode?[] nodes = new RowGroupFilter(open, map, new FolderColumns(map, file.Key), []).Nodes;
            foreach (ParquetPiece piece in file.Cast<ParquetPiece>())
            {
                bytes += piece.Bytes;
                for (int index = piece.FirstGroup; index < Math.Min(piece.EndGroup, open.RowGroups); index++)
                {
                    using RowGroupReader reader = open.Reader.RowGroup(index);
                    Add(open, nodes, reader.MetaData);
                }
            }
        }

        return new SourceStatistics(
            Math.Round(_rows * (pieces.Sum(piece => (double)piece.Bytes) / Math.Max(bytes, 1))),
            [.. fields.Select((_, i) => new FieldStatistics { Bounds = _bounds[i], NullShare = _nulls[i] / Math.Max(_rows, 1.0) })]
        );
    }

    private static (double? Least, double? Greatest) BoundsOf<T>(ParquetFile file, LeafNode leaf, Statistics statistics) =>
        RowGroupFilter.BoundsOf<T>(file, leaf, statistics) is var (least, greatest)
            ? (FieldStatistics.AsNumber(least), FieldStatistics.AsNumber(greatest))
            : default;

    private void Add(ParquetFile file, ParquetNode?[] nodes, RowGroupMetaData group)
    {
        _rows += group.NumRows;
        for (int i = 0; i < fields.Length; i++)
        {
            if (nodes[fields[i]] is not LeafNode leaf)
            {
                continue;
            }

            using ColumnChunkMetaData chunk = group.GetColumnChunkMetaData(leaf.Column);
            using Statistics? statistics = chunk.IsStatsSet ? chunk.Statistics : null;
            Type type = map.Members[fields[i]].ValueType;
            _nulls[i] = statistics is null ? _nulls[i] : (_nulls[i] ?? 0) + statistics.NullCount;
            if (statistics is { HasMinMax: true } && type.IsValueType && FieldStatistics.Covers(type))
            {
                (double? least, double? greatest) = Generics.Call<(double?, double?)>(
                    typeof(ParquetStatistics),
                    nameof(BoundsOf),
                    [type],
                    file,
                    leaf,
                    statistics
                );
                _bounds[i] = FieldStatistics.Widen(_bounds[i], least, greatest);
            }
        }
    }
}
