using System.Linq.Expressions;
using System.Text;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Parquet;

/// <summary>Judges comparisons of one member by the bounds of its column, in a row group or a page. Only an answer of false is certain.</summary>
internal sealed unsafe class ColumnFilter(ParquetFile file, LeafNode leaf, Member member)
{
    private const int WidestBound = 32;

    private LeafDecoder? _decoder;
    private RowGroupFooter? _indexed;
    private OffsetIndex? _offsets;
    private ColumnIndex? _pages;

    public LeafNode Leaf => leaf;

    /// <summary>Whether the values that are not null settle the comparison, and it is with a value of the member's type.</summary>
    public bool CanJudge(FieldComparison comparison) =>
        !MayHoldOutsideBounds(comparison) && comparison.Value?.GetType() == member.ValueType;

    public bool MayHold(FieldComparison comparison, RowGroupFooter group) =>
        group.Column(leaf.Column) is var chunk
        && MayHold(comparison, chunk.NullCount == group.Rows, file.Footer.HasSoundGroupBounds(leaf.Column) ? chunk.Bounds : null);

    /// <summary>Judges the page that holds a row, and lowers <paramref name="end"/> to the end of that page.</summary>
    public bool MayHoldInPage(FieldComparison comparison, RowGroupFooter group, long row, ref long end)
    {
        ColumnChunk chunk = group.Column(leaf.Column);
        if (chunk.ColumnIndexOffset == 0 || MayHoldOutsideBounds(comparison))
        {
            return true;
        }

        if (_indexed != group)
        {
            (_indexed, _offsets) = (group, OffsetIndex.Read(file, chunk, group.Rows));
            _pages = _offsets is { FirstRows.Length: > 1 and int pages } ? new ColumnIndex(file, chunk, pages) : null;
        }

        if (_pages is null)
        {
            return true;
        }

        int page = _offsets!.PageOf(row);
        long pageEnd = page + 1 < _offsets.FirstRows.Length ? _offsets.FirstRows[page + 1] : group.Rows;
        end = Math.Min(end, pageEnd);

        // Polars and some versions of parquet-mr mark a page without bounds as a page of nulls, so its count of nulls has to confirm that.
        return _pages.LacksBounds[page]
            ? MayHold(comparison, hasOnlyNulls: _pages.NullCounts?[page] == pageEnd - _offsets.FirstRows[page], bounds: null)
            : MayHold(comparison, hasOnlyNulls: false, _pages.Bounds(page));
    }

    /// <summary>The least and the greatest value as the member's type, or null if the bounds do not tell.</summary>
    public (IComparable Min, IComparable Max)? Decode((ReadOnlyMemory<byte> Min, ReadOnlyMemory<byte> Max)? bounds)
    {
        if (bounds is not var (min, max) || leaf.Type.Stored == StoredType.ByteArray || !file.Footer.HasOrderedBounds(leaf.Column))
        {
            return null;
        }

        _decoder ??= Generics.Call<LeafDecoder>(
            typeof(LeafDecoders),
            nameof(LeafDecoders.For),
            [member.ValueType],
            file,
            leaf,
            new TextArena(),
            null
        );
        return _decoder.KeepsOrder && Decode(min.Span) is { } least && Decode(max.Span) is { } greatest && least.CompareTo(greatest) <= 0
            ? (least, greatest)
            : null;
    }

    /// <summary>A count of no nulls may be one that the writer never made, and the bounds leave out NaN.</summary>
    private bool MayHoldOutsideBounds(FieldComparison comparison) =>
        (leaf.Level > 0 && Conditions.MayHoldFor(comparison, member.InPlaceOfNull))
        || Conditions.IsNaN(comparison.Value)
        || (comparison.Operator == ExpressionType.NotEqual && leaf.Type.Stored is StoredType.Float or StoredType.Double);

    private bool MayHold(FieldComparison comparison, bool hasOnlyNulls, (ReadOnlyMemory<byte> Min, ReadOnlyMemory<byte> Max)? bounds) =>
        MayHoldOutsideBounds(comparison)
        || (
            !(hasOnlyNulls && leaf.Level > 0)
            && (
                comparison.Value?.GetType() != member.ValueType
                || (
                    comparison.Value is string text
                        ? bounds is not var (first, last) || MayHoldForText(comparison.Operator, text, first.Span, last.Span)
                        : Decode(bounds) is not var (min, max)
                            || Conditions.MayHoldBetween(
                                comparison.Operator,
                                min.CompareTo(comparison.Value),
                                max.CompareTo(comparison.Value)
                            )
                )
            )
        );

    // UTF-8 and UTF-16 sort alike only below the surrogates, but that is settled by whichever side is ASCII.
    private bool MayHoldForText(ExpressionType comparison, string text, ReadOnlySpan<byte> min, ReadOnlySpan<byte> max)
    {
        byte[] value = Encoding.UTF8.GetBytes(text);
        bool comparable =
            leaf.Type.SortsAsText
            && file.Footer.HasOrderedBounds(leaf.Column)
            && (Ascii.IsValid(text) || (comparison == ExpressionType.Equal && Encoding.UTF8.GetString(value) == text));
        return !comparable || Conditions.MayHoldBetween(comparison, min.SequenceCompareTo(value), max.SequenceCompareTo(value));
    }

    /// <summary>Null for a bound that does not fit the member, which reading the rows reports.</summary>
    private IComparable? Decode(ReadOnlySpan<byte> bound)
    {
        if (
            bound.Length != ValueDecoder.WidthOf(leaf.Type)
            || bound.Length > WidestBound
            || (leaf.Type.Stored == StoredType.Boolean && bound[0] > 1)
        )
        {
            return null;
        }

        byte* padded = stackalloc byte[WidestBound + PageBuffer.Padding];
        bound.CopyTo(new Span<byte>(padded, WidestBound));
        return _decoder!.Box(padded) is IComparable value && !Conditions.IsNaN(value) ? value : null;
    }
}
