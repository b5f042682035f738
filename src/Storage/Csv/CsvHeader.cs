using System.Text;
using DryadNet.Storage.Mapping;

namespace DryadNet.Storage.Csv;

/// <summary>What the top of a file says about its rows, as plain data.</summary>
/// <param name="Dialect">How its cells are spelled.</param>
/// <param name="Names">The header's cells. Without a header, the first row's, which give only their number.</param>
/// <param name="Lines">How many lines come before the rows.</param>
/// <param name="Bytes">How many bytes those take, in a file of UTF-8 or of one byte for each character.</param>
internal sealed record CsvLayout(CsvDialect Dialect, string[] Names, long Lines, long Bytes)
{
    /// <summary>For untyped rows, the cells from which their names were made. Otherwise null.</summary>
    public string[]? Original { get; init; }
}

/// <summary>Finds the header and the separator: the first line, and the separator, under which the most members have a column.</summary>
internal sealed unsafe partial class CsvHeader(CsvInput input, RecordMap map, FolderColumns folders, CsvOptions options, int codePage)
{
    private const int MostTitleLines = 1000;

    // A title can fit a type whose members are nullable, so a line that fills only some of them may yet be outdone.
    private const int LinesAfterAFit = 30;

    private readonly CsvRows _rows = new();
    private long _bytes = input.StartOffset;

    private bool TakesAnyCells => IsUntyped || map.Type == typeof(string[]);

    /// <summary>Moves the input to the first row. Returns null if the file has neither header nor rows.</summary>
    public CsvLayout? Read()
    {
        for (int line = 0; line < options.SkipLines && (!input.Window.IsEmpty || input.Extend()); line++)
        {
            Skip(CsvInput.LineLength(input.Window), 1);
        }

        while ((!input.Window.IsEmpty || input.Extend()) && IsEmptyLine(input.Window[..CsvInput.LineLength(input.Window)]))
        {
            Skip(CsvInput.LineLength(input.Window), 1);
        }

        if (input.Window.IsEmpty)
        {
            return null;
        }

        Candidate found =
            IsUntyped ? ByRows()
            : options.HasHeader && !map.ByPosition ? ByNames()
            : ByWidth();
        if (options.HasHeader)
        {
            Skip(found.End, found.EndLine);
        }

        return new CsvLayout(found.Dialect, found.Cells, input.Lines, _bytes) { Original = found.Original };
    }

    private bool IsEmptyLine(ReadOnlySpan<byte> line) =>
        !line.ContainsAnyExcept(options.Separator is { } set ? [(byte)set, .. " \t\r\n"u8] : ",;| \t\r\n"u8);

    private void Skip(int bytes, int lines)
    {
        _bytes += codePage == TextInput.Utf8CodePage ? bytes : Encoding.UTF8.GetCharCount(input.Window[..bytes]);
        input.Advance(bytes, lines);
    }

    /// <summary>The record at a place in the window under each separator. The culture's decimal separator comes last.</summary>
    private List<Candidate> CandidatesAt(int offset, int line)
    {
        var candidates = new List<Candidate>();
        foreach (
            char separator in options.Separator?.ToString()
                ?? (options.Culture.NumberFormat.NumberDecimalSeparator == "," ? ";\t|," : ",;\t|")
        )
        {
            // A row of cells that are taken as they are cannot show that its spaces are padding; a header can.
            var dialect = new CsvDialect(
                (byte)separator,
                separator != ' ' && (options.HasHeader || !TakesAnyCells),
                options.BackslashEscapes
            );
            _rows.Scan(input.Start + offset, input.Window.Length - offset, dialect, mostRows: 1);
            if (dialect.IsPadded && (_rows.Count == 0 || !_rows.ShowsPadding(0)))
            {
                dialect = dialect with { IsPadded = false };
                _rows.Scan(input.Start + offset, input.Window.Length - offset, dialect, mostRows: 1);
            }

            if (_rows.Count == 1 && _rows.Rows[0].Line == 0)
            {
                candidates.Add(
                    new Candidate(dialect, _rows.Decode(0), offset + _rows.Used.Bytes, line + _rows.Used.Lines, _rows.Rows[0].IsMalformed)
                );
            }
        }

        return candidates;
    }

    private List<Candidate> FirstCandidates()
    {
        List<Candidate> candidates;
        while ((candidates = CandidatesAt(0, 0)).Count == 0)
        {
            if (!input.Extend())
            {
                throw CsvErrors.Unclosed(input, options);
            }
        }

        return candidates;
    }

    private Candidate ByNames()
    {
        int[] wanted = [.. Enumerable.Range(0, map.Members.Length).Where(member => !folders.Fills(member))];
        bool[] optional = Array.ConvertAll(wanted, member => map.Members[member].IsOptional);
        (Candidate? Line, (bool Fits, int Matches) Score) best = (null, (false, -1));
        bool bestHasRows = false;
        int mostLines = options.SkipLines is null ? MostTitleLines + 1 : 1;
        for (int line = 0, offset = 0; line < mostLines && offset < input.Window.Length && best.Score.Matches < wanted.Length; line++)
        {
            foreach (Candidate candidate in CandidatesAt(offset, line).OrderBy(c => c.IsMalformed).ThenByDescending(c => c.Cells.Length))
            {
                int[] found = ColumnNames.Find(wanted.Select(member => map.Members[member].Column), candidate.Cells);
                int matches = found.Count(column => column != ColumnNames.Missing);
                (bool, int) score = (
                    matches > 0 && found.Zip(optional).All(pair => pair.First != ColumnNames.Missing || pair.Second),
                    matches
                );
                if (score.CompareTo(best.Score) > 0)
                {
                    best = bestHasRows ? throw TwoHeaders(best.Line!, candidate) : (candidate, score);
                }
                else if (best is { Score.Fits: true, Line: { Cells.Length: > 1 } fit } && fit.EndLine == line)
                {
                    bestHasRows |= candidate.Separator == fit.Separator && candidate.Cells.Length == fit.Cells.Length;
                }
            }

            offset += CsvInput.LineLength(input.Window[offset..]);
            mostLines = best.Score.Fits ? Math.Min(mostLines, line + LinesAfterAFit) : mostLines;
        }

        Candidate header = best.Line ?? FirstCandidates()[0];
        return best.Score.Matches > 0 || wanted.Length == 0
            ? header
            : throw new DryadException(
                $"No header that fits {Types.Name(map.Type)} was found in '{input.Uri}'. "
                    + $"Line {input.LineNumber(input.Lines)} has the columns {ColumnNames.List(header.Cells)}, "
                    + $"and the members are {ColumnNames.List([.. wanted.Select(member => map.Members[member].Column)])}. "
                    + "Rename the members, use [Column(\"name\")], or set CsvOptions.Separator, SkipLines or HasHeader. "
                    + "Without SkipLines, at most 1,000 lines and 256 KB may come before the header."
            );
    }

    private DryadException TwoHeaders(Candidate first, Candidate second) =>
        new(
            $"Lines {input.LineNumber(input.Lines + first.EndLine - 1)} and {input.LineNumber(input.Lines + second.EndLine - 1)} "
                + $"of '{input.Uri}' could each be the header. Set CsvOptions.SkipLines to the number of lines above the right one."
        );

    private Candidate ByWidth()
    {
        int wanted = Enumerable.Range(0, map.Members.Length).Count(member => !folders.Fills(member));
        List<Candidate> candidates = FirstCandidates();
        candidates = candidates.FindAll(c => !c.IsMalformed) is [_, ..] wellFormed ? wellFormed : candidates;
        List<Candidate> exact = TakesAnyCells || wanted == 1 ? [] : candidates.FindAll(c => c.Cells.Length == wanted);
        List<Candidate> possible = exact.Count > 0 ? exact : candidates.FindAll(c => c.Cells.Length > wanted);
        if (possible.Count > 1 || wanted == 1)
        {
            possible.RemoveAll(c => options.Culture.NumberFormat.NumberDecimalSeparator == ((char)c.Separator).ToString());
        }

        // A header is words, in which the likeliest separator is the most frequent. Rows hold any text.
        int most = possible.Count == 0 ? 0 : possible.Max(c => c.Cells.Length);
        possible.RemoveAll(c => options.HasHeader && c.Cells.Length < most);
        Candidate chosen =
            possible.Count > 1
                ? throw new DryadException(
                    $"Line {input.LineNumber(input.Lines)} of '{input.Uri}' could be separated by "
                        + $"{string.Join(" or ", possible.Select(c => c.Separator == '\t' ? "tabs" : $"'{(char)c.Separator}'"))}. "
                        + "Set CsvOptions.Separator."
                )
                : possible.FirstOrDefault() ?? candidates[0];
        if (TakesAnyCells)
        {
            bool underTitle =
                options is { Separator: null, SkipLines: null }
                && chosen.Cells.Length == 1
                && CandidatesAt(chosen.End, chosen.EndLine).Exists(next => !next.IsMalformed && next.Cells.Length > 1);
            return underTitle
                ? throw new DryadException(
                    $"Line {input.LineNumber(input.Lines)} of '{input.Uri}' has one cell and the next has several, so it may be a title. "
                        + "Set CsvOptions.SkipLines or Separator."
                )
                : chosen;
        }

        string? problem =
            chosen.Cells.Length < wanted || (chosen.Cells.Skip(1).Any(cell => cell.Length > 0) && map.Members[0].Info is null)
                ? $"has {chosen.Cells.Length} cells, but {Types.Name(map.Type)} takes {wanted} by position. "
                    + "Set CsvOptions.Separator or SkipLines."
            : options.HasHeader
            && map.Members.Zip(chosen.Cells).Any(pair => Types.IsNumber(pair.First.ValueType) && IsNumber(pair.Second))
            && options.SkipLines is null
                ? "holds numbers where a header has names. Set CsvOptions.HasHeader to false, or SkipLines to 0 if it is the header."
            : null;
        return problem is null ? chosen : throw new DryadException($"Line {input.LineNumber(input.Lines)} of '{input.Uri}' {problem}");
    }

    private bool IsNumber(string cell) => IsNumber(cell, options);

    public static bool IsNumber(string cell, CsvOptions options) =>
        double.TryParse(cell, options.Culture, out double number) && double.IsFinite(number);

    private sealed record Candidate(CsvDialect Dialect, string[] Cells, int End, int EndLine, bool IsMalformed)
    {
        public byte Separator => Dialect.Separator;

        public string[]? Original { get; init; }
    }
}
