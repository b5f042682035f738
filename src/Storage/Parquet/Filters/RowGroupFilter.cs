using DryadNet.Storage.Mapping;

namespace DryadNet.Storage.Parquet;

/// <summary>
/// Binds members to a file's columns, and rules out rows that cannot meet the conditions: row groups by their statistics and Bloom filters,
/// and pages by the page index.
/// </summary>
internal sealed class RowGroupFilter
{
    private readonly ParquetFile _file;
    private readonly RecordMap _map;
    private readonly ScanCondition[] _conditions;
    private readonly ColumnFilter?[] _columns;

    public RowGroupFilter(ParquetFile file, RecordMap map, FolderColumns folders, ScanCondition[] conditions)
    {
        (_file, _map, Folders, _conditions, _columns) = (file, map, folders, conditions, new ColumnFilter?[map.Members.Length]);
        Nodes = file.IsEmpty
            ? new ParquetNode?[map.Members.Length]
            : Array.ConvertAll(
                ColumnNames.Bind(
                    map,
                    file.Root.Names,
                    $"'{file.Uri}'",
                    member => folders.Fills(member) || file.Root.IsNullFor(map.Members[member])
                ),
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

    /// <summary>Null unless the member is filled by a column of single values.</summary>
    public ColumnFilter? ColumnOf(int field) =>
        Nodes[field] is LeafNode leaf ? _columns[field] ??= new ColumnFilter(_file, leaf, _map.Members[field]) : null;

    /// <summary>Judges by the footer alone.</summary>
    public bool MayMatch(RowGroupFooter group) => group.Rows > 0 && MayHold((column, comparison) => column.MayHold(comparison, group));

    /// <summary>Adds the ranges of the row group's rows, within one range, that may match. It reads Bloom filters and page indexes.</summary>
    public void FindRows(RowGroupFooter group, long first, long end, List<RowRange> ranges)
    {
        if (first >= end || !MayMatch(group))
        {
            return;
        }

        using var blooms = new BloomFilters(_file, group);
        if (!MayHold((column, comparison) => column.MayHold(comparison, group) && blooms.MayHold(column, comparison)))
        {
            return;
        }

        // The answer for a row holds up to the end of the first page that was looked at for it.
        for (long row = first, next; row < end; row = next)
        {
            next = end;
            if (
                MayHold((column, comparison) => column.MayHold(comparison, group) && column.MayHoldInPage(comparison, group, row, ref next))
            )
            {
                if (ranges.Count > 0 && ranges[^1].End == row)
                {
                    ranges[^1].End = next;
                }
                else
                {
                    ranges.Add(new RowRange { First = row, End = next });
                }
            }
        }
    }

    private bool MayHold(Func<ColumnFilter, FieldComparison, bool> mayHold) =>
        Conditions.MayHold(
            _conditions,
            comparison =>
                ColumnOf(comparison.Field) is { } column
                    ? mayHold(column, comparison)
                    : Nodes[comparison.Field] is not null || Folders.MayHold(comparison)
        );
}

/// <summary>Rows of a row group, from the first to before the end.</summary>
internal sealed class RowRange
{
    public long First { get; set; }

    public long End { get; set; }
}
