using System.Linq.Expressions;
using System.Text;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;
using ParquetSharp;
using Encoding = System.Text.Encoding;

namespace DryadNet.Storage.Parquet;

/// <summary>
/// Binds members to a file's columns, and rules out the row groups whose statistics show that no row meets the conditions.
/// </summary>
internal sealed class RowGroupFilter
{
    private readonly ParquetFile _file;
    private readonly RecordMap _map;
    private readonly ScanCondition[] _conditions;

    public RowGroupFilter(ParquetFile file, RecordMap map, FolderColumns folders, ScanCondition[] conditions)
    {
        (_file, _map, Folders, _conditions) = (file, map, folders, conditions);
        Nodes = file.IsEmpty
            ? new ParquetNode?[map.Members.Length]
            : Array.ConvertAll(
                ColumnNames.Bind(map, file.Root.Names, $"'{file.Uri}'", folders.Fills),
                place => place < 0 ? null : file.Root.Fields[place]
            );
        if (!file.IsEmpty && file.Root.Names.Length > 0 && Array.TrueForAll(Nodes, node => node is null))
        {
            string[] wanted = [.. map.Members.Where((_, member) => !folders.Fills(member)).Select(member => member.Column)];
            if (wanted.Length > 0)
            {
                throw ColumnNames.NoneFits(file.Uri, file.Root.Names, wanted, "Column");
            }
        }
    }

    public FolderColumns Folders { get; }

    /// <summary>Each member's column, or null if the file does not fill it.</summary>
    public ParquetNode?[] Nodes { get; }

    public bool MayMatch(RowGroupMetaData group) =>
        group.NumRows > 0
        && Conditions.MayHold(
            _conditions,
            comparison =>
                Nodes[comparison.Field] switch
                {
                    LeafNode leaf => MayHold(comparison, leaf, group),
                    null => Folders.MayHold(comparison),
                    _ => true,
                }
        );

    /// <summary>The least and the greatest value of a column chunk as a member's type, or null if its statistics do not tell.</summary>
    public static (T Min, T Max)? BoundsOf<T>(ParquetFile file, LeafNode leaf, Statistics statistics)
    {
        try
        {
            using var arena = new TextArena();
            if (LeafDecoders.For<T>(file, leaf, arena) is not { KeepsOrder: true } decoder)
            {
                return null;
            }

            (T min, T max) = decoder.Bounds(statistics);
            return Conditions.IsNaN(min) || Conditions.IsNaN(max) ? null : (min, max);
        }
        catch (Exception e) when (Conversion.IsMisfit(e))
        {
            // Reading the row group reports it.
            return null;
        }
    }

    // UTF-8 and UTF-16 sort alike only below the surrogates, but that is settled by whichever side is ASCII.
    private static bool MayHoldForText(ExpressionType comparison, string text, Statistics<ByteArray> statistics)
    {
        byte[] value = Encoding.UTF8.GetBytes(text);
        bool comparable = Ascii.IsValid(text) || (comparison == ExpressionType.Equal && Encoding.UTF8.GetString(value) == text);
        return !comparable || Conditions.MayHoldBetween(comparison, Compare(statistics.Min), Compare(statistics.Max));

        int Compare(ByteArray bound) => LeafDecoders.Span(bound.Pointer, bound.Length).SequenceCompareTo(value);
    }

    private static bool MayHoldForValue<T>(ExpressionType comparison, T value, ParquetFile file, LeafNode leaf, Statistics statistics) =>
        BoundsOf<T>(file, leaf, statistics) is not var (min, max)
        || Conditions.MayHoldBetween(comparison, Comparer<T>.Default.Compare(min, value), Comparer<T>.Default.Compare(max, value));

    private bool MayHold(FieldComparison comparison, LeafNode leaf, RowGroupMetaData group)
    {
        using ColumnChunkMetaData chunk = group.GetColumnChunkMetaData(leaf.Column);
        using Statistics? statistics = chunk.IsStatsSet ? chunk.Statistics : null;
        ColumnDescriptor column = _file.Schema.Column(leaf.Column);
        Type type = _map.Members[comparison.Field].ValueType;

        // A count of no nulls may be one that was never written, and the bounds leave out NaN.
        if (
            statistics is null
            || (leaf.Level > 0 && Conditions.MayHoldFor(comparison, _map.Members[comparison.Field].InPlaceOfNull))
            || Conditions.IsNaN(comparison.Value)
            || (comparison.Operator == ExpressionType.NotEqual && column.PhysicalType is PhysicalType.Float or PhysicalType.Double)
        )
        {
            return true;
        }

        if (statistics.NullCount == group.NumRows)
        {
            return false;
        }

        return !statistics.HasMinMax
            || column.SortOrder == SortOrder.Unknown
            || comparison.Value?.GetType() != type
            || (
                comparison.Value is string text
                    ? statistics is not Statistics<ByteArray> texts
                        || column.SortOrder != SortOrder.Unsigned
                        || MayHoldForText(comparison.Operator, text, texts)
                    : Generics.Call<bool>(
                        typeof(RowGroupFilter),
                        nameof(MayHoldForValue),
                        [type],
                        comparison.Operator,
                        comparison.Value,
                        _file,
                        leaf,
                        statistics
                    )
            );
    }
}
