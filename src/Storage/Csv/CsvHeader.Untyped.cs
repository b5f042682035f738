using System.Globalization;
using DryadNet.Storage.Mapping;

namespace DryadNet.Storage.Csv;

/// <summary>With no members to go by, the separator is the one under which most rows are equally wide, and the header is the first full row.</summary>
internal sealed unsafe partial class CsvHeader
{
    private const int ComparedRows = 100;

    /// <summary>Whether the rows are read as <see cref="DryadRow"/>. Each column then gets a name of its own.</summary>
    public bool IsUntyped { get; init; }

    /// <summary>The number of cells up to the last that is not empty.</summary>
    private static int Filled(string[] cells) => Array.FindLastIndex(cells, cell => !string.IsNullOrWhiteSpace(cell)) + 1;

    private static string[] Distinct(IEnumerable<string> cells)
    {
        string[] names = [.. cells.Select(cell => cell.Trim())];
        HashSet<string> given = [.. names],
            used = [];
        for (int column = 0; column < names.Length; column++)
        {
            string stem = names[column].Length > 0 ? names[column] : string.Create(CultureInfo.InvariantCulture, $"Column{column + 1}"),
                name = stem;
            for (int number = 2; (name != names[column] && given.Contains(name)) || !used.Add(name); number++)
            {
                name = string.Create(CultureInfo.InvariantCulture, $"{stem}_{number}");
            }

            names[column] = name;
        }

        return names;
    }

    private Candidate ByRows()
    {
        Table table = FirstCandidates().Select(first => Scan(first.Dialect)).MaxBy(each => (each.Width > 1, each.Agreeing, each.Width))!;
        int used = table.Rows.Skip(1).Where(row => row.Cells.Length == table.Width).Select(row => Filled(row.Cells)).DefaultIfEmpty().Max();
        int full = table.Rows.FindIndex(row => Filled(row.Cells) >= used);
        bool hasTitle = options is { HasHeader: true, SkipLines: null } && full > 0 && IsUnderTitle(table, full, used);
        (_, int start, int line) = table.Rows[hasTitle ? full : 0];
        Candidate header = CandidatesAt(start, line).Find(each => each.Separator == table.Separator) ?? FirstCandidates()[0];
        if (options is { HasHeader: true, SkipLines: null } && IsNumber(header.Cells[0]))
        {
            throw new DryadException(
                $"Line {input.LineNumber(input.Lines + line)} of '{input.Uri}' starts with a number where a header has a name. "
                    + "Set CsvOptions.HasHeader to false, or SkipLines to 0 if it is the header."
            );
        }

        if (
            options is { HasHeader: true, SkipLines: null }
            && table.Rows[(hasTitle ? full : 0)..] is [var top, var next, var third, ..]
            && IsAboveHeader(top.Cells, next.Cells, third.Cells)
        )
        {
            throw TwoHeaders(header, header with { EndLine = next.Line + 1 });
        }

        // A separator at the end of each line makes no column.
        int width = Math.Max(Filled(header.Cells), Math.Min(used, header.Cells.Length));
        string[] cells = header.Cells[..(options.HasHeader ? Math.Max(width, 1) : header.Cells.Length)];
        return header with { Cells = Distinct(cells.Select(cell => options.HasHeader ? cell : "")), Original = cells };
    }

    private static bool HasFigures(string[] cells) => cells.Any(cell => cell is [_, ..] && char.IsDigit(cell[0]));

    /// <summary>A spreadsheet's row of merged cells has gaps, and stands above a full row of words and then one with figures.</summary>
    private static bool IsAboveHeader(string[] top, string[] next, string[] third) =>
        top[..Filled(top)].Skip(1).Any(string.IsNullOrWhiteSpace)
        && !next.Any(string.IsNullOrWhiteSpace)
        && !HasFigures(next)
        && HasFigures(third);

    /// <summary>Whether the rows before the first full one are a title, and not a header over rows that are too wide for it.</summary>
    private bool IsUnderTitle(Table table, int full, int used)
    {
        (string[] cells, _, int line) = table.Rows[full];
        bool isShort = table.Rows.Take(full).All(row => Filled(row.Cells) <= Math.Max(1, used / 2));
        bool hasNames = !cells.Any(cell => cell is [_, ..] && char.IsDigit(cell[0]) && IsNumber(cell));
        bool standsOut = hasNames && table.Rows.Skip(full + 1).Take(1).Any(row => HasFigures(row.Cells));
        bool isSetOff = line > full || table.Rows[0].Cells.Length > 1;
        if (standsOut || (isShort && isSetOff && !IsNumber(cells[0])))
        {
            return true;
        }

        return isShort
            ? throw new DryadException(
                $"Line {input.LineNumber(input.Lines)} of '{input.Uri}' has fewer cells than line {input.LineNumber(input.Lines + line)}, "
                    + "so it may be a title. Set CsvOptions.SkipLines or Separator."
            )
            : false;
    }

    private Table Scan(CsvDialect dialect)
    {
        _rows.Scan(input.Start, input.Window.Length, dialect, ComparedRows);
        List<(string[] Cells, int Start, int Line)> rows =
        [
            .. Enumerable.Range(0, _rows.Count).Select(row => (_rows.Decode(row), _rows.StartOf(row), _rows.Rows[row].Line)),
        ];
        (int width, int agreeing) = _rows
            .Rows.Take(_rows.Count)
            .Where(row => !row.IsMalformed)
            .CountBy(row => row.Cells)
            .DefaultIfEmpty(new(1, 0))
            .MaxBy(each => (each.Value, each.Key == rows[0].Cells.Length));

        // Of two separators that cut every row alike, the one that is also a decimal point yields.
        bool isPoint = options.Culture.NumberFormat.NumberDecimalSeparator == ((char)dialect.Separator).ToString();
        return new Table(dialect.Separator, rows, width, (2 * agreeing) - (isPoint ? 1 : 0));
    }

    /// <summary>The first rows under one separator, the width that most of them have, and a score for how many those are.</summary>
    private sealed record Table(byte Separator, List<(string[] Cells, int Start, int Line)> Rows, int Width, int Agreeing);
}
