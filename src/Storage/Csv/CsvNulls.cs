using System.Runtime.CompilerServices;
using DryadNet.Storage.Mapping;

namespace DryadNet.Storage.Csv;

/// <summary>Which cells of a column are null.</summary>
/// <remarks>
/// A row of empty cells is skipped and "" is the empty string, so a row of nothing but null strings is written with NA as its first cell.
/// That is the one place where NA is null for text by default, and only in a file that looks as if it was written from the same members.
/// </remarks>
internal sealed class CsvNulls
{
    public const string RowMark = "NA";

    private static readonly NullTexts EmptyOrMark = new(["", RowMark]);

    private readonly NullTexts _unquoted;
    private readonly NullTexts _ifNoValue;
    private readonly bool _markOnly;

    /// <summary>The last parameter says whether this is the first column of a file that <see cref="MayMarkRows"/>.</summary>
    public CsvNulls(Member member, CsvOptions options, bool mayHoldMark)
    {
        bool isText = member.Type == typeof(string);
        NullTexts? chosen = options.ChosenNullValues is { } texts ? new NullTexts(texts) : null;
        bool takesNull = isText ? member.IsNullable : member.IsOptional;
        _ifNoValue = takesNull ? chosen ?? NullTexts.Usual : NullTexts.None;

        // NA may be the name of an enum's member, or a value of a type of the user's.
        bool mayBeWord = isText || (member.ValueType.Assembly != typeof(int).Assembly && !Types.IsNumber(member.ValueType));
        _markOnly = mayHoldMark && mayBeWord && chosen is null && (options.HasHeader ? !member.IsNeverNull : member.IsNullable);
        _unquoted = _markOnly
            ? takesNull
                ? EmptyOrMark
                : new NullTexts([RowMark])
            : takesNull && mayBeWord && chosen is null
                ? NullTexts.OnlyEmpty
                : _ifNoValue;
    }

    public static bool MayMarkRows(RecordMap map, int[] places, CsvLayout layout, CsvOptions options) =>
        map
            .Members.Zip(places)
            .Where(pair => pair.Second >= 0)
            .All(pair => !pair.First.Type.IsValueType && (!options.HasHeader || layout.Names[pair.Second] == pair.First.Column));

    /// <summary>For a cell as it is in the file.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public bool IsNull(ReadOnlySpan<byte> cell, CsvRows rows, int row) =>
        _unquoted.Contains(cell) && (!_markOnly || cell.IsEmpty || rows.HasOnlyFirstCell(row));

    /// <summary>For the content of a cell that did not parse. Some programs quote every cell, even those that stand for null.</summary>
    public bool IsNullIfNoValue(ReadOnlySpan<byte> text) => _ifNoValue.Contains(text) || _ifNoValue.ContainsTrimmed(text);
}
