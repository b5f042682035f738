using System.Text;
using System.Text.RegularExpressions;
using DryadNet.Storage.Mapping;

namespace DryadNet.Storage.Csv;

/// <summary>Says what is wrong with a row, and what to do.</summary>
internal sealed partial class CsvErrors(string uri, CsvLayout layout, CsvOptions options)
{
    private const int MostShownBytes = 500;
    private const string OrSkip = "To skip such rows, set CsvOptions.SkipBadRows.";
    private const string SetEscapes = "Its quotes seem to be escaped with a backslash; set CsvOptions.BackslashEscapes.";

    private string Skipping => options.SkipBadRows ? "" : " " + OrSkip;

    public static DryadException Unclosed(CsvInput input, CsvOptions options) =>
        new(
            $"The record on line {input.LineNumber(input.Lines)} of '{input.Uri}' has a quote that is never closed. "
                + (
                    HasEscapes(input.Window[..CsvInput.LineLength(input.Window)], options)
                        ? SetEscapes
                        : $"A quote at the start of a cell needs a closing one, and quotes between them are doubled. {OrSkip}"
                )
        );

    public DryadException BadShape(CsvRows rows, int row, long line)
    {
        ReadOnlySpan<byte> record = rows.Record(row);
        string shown = Encoding.UTF8.GetString(record[..Math.Min(record.Length, MostShownBytes)]);
        int cells = rows.Rows[row].Cells;
        string problem = rows.Rows[row].IsMalformed
            ? "has a quote without a closing one, or text after the closing quote of a cell."
            : $"has {cells} {(cells == 1 ? "cell" : "cells")}, "
                + $"but the {(options.HasHeader ? "header" : "first row")} has {layout.Names.Length}.";
        string advice =
            HasEscapes(record, options) ? SetEscapes
            : rows.Rows[row].IsMalformed ? "Quotes inside a quoted cell must be doubled."
            : Remark(shown) is { } remark ? remark
            : cells > layout.Names.Length ? "A cell that holds the separator needs quotes."
            : "Every row needs a cell for each column, even an empty one.";
        return new DryadException($"'{uri}', line {line}, {problem} {advice}{Skipping} The row is {ColumnNames.Quote(shown)}.");
    }

    public DryadException BadValue(CsvRows rows, int row, long line, int column, Member member)
    {
        string[] cells = rows.Decode(row);
        string name = options.HasHeader ? $" ({ColumnNames.Quote(layout.Names[column])})" : "";
        string advice =
            options.HasHeader && cells.SequenceEqual(layout.Names)
                ? "The row repeats the header; remove it."
                : Remark(Array.Find(cells, cell => cell.Length > 0) ?? "") ?? Misfits.Advice(cells[column], member.ValueType, options);
        if (options.HasHeader && line == layout.Lines + 1 && cells.Length > 1 && !cells.Any(cell => cell.Any(char.IsDigit)))
        {
            advice += " The row may also be a second line of the header, such as units; if so, remove it.";
        }

        return new DryadException(
            $"'{uri}', line {line}, column {column + 1}{name}: {ColumnNames.Quote(cells[column])} cannot be read into {member}. "
                + advice
                + Skipping
        );
    }

    private static bool HasEscapes(ReadOnlySpan<byte> record, CsvOptions options) =>
        !options.BackslashEscapes && record.IndexOf("\\\""u8) >= 0;

    private static string? Remark(string start) =>
        start.StartsWith("```", StringComparison.Ordinal) ? "The line is a Markdown code fence; remove it."
        : Total().IsMatch(start) ? "It looks like a row of totals, which is not data; remove it."
        : RowCount().IsMatch(start) ? "It is the count of rows that a database's shell prints; remove it."
        : null;

    [GeneratedRegex(@"^\(\d+ rows?( affected)?\)$")]
    private static partial Regex RowCount();

    [GeneratedRegex(@"^\s*(grand |sub)?(totals?|sum)\s*([:,;\t|]|$)", RegexOptions.IgnoreCase | RegexOptions.CultureInvariant)]
    private static partial Regex Total();
}
