using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.Intrinsics;
using System.Text;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Csv;

/// <summary>A record that was found: where its cells are, and how many line ends precede it in the scanned text.</summary>
/// <param name="FirstCell">Its first cell's place among the offsets of all cells.</param>
/// <param name="Cells">How many cells it has.</param>
/// <param name="Line">Counted from 0 at the start of the scan.</param>
/// <param name="IsMalformed">Whether text follows the closing quote of one of its cells.</param>
internal readonly record struct CsvRow(int FirstCell, int Cells, int Line, bool IsMalformed);

/// <summary>How a file spells its cells.</summary>
/// <param name="Separator">The byte between cells.</param>
/// <param name="IsPadded">Whether spaces around cells do not count, since the header has one after each separator.</param>
/// <param name="HasEscapes">Whether a backslash escapes a quote or a backslash in a quoted cell.</param>
internal readonly record struct CsvDialect(byte Separator, bool IsPadded, bool HasEscapes);

/// <summary>
/// Finds the cells of a batch of records in UTF-8, looking at separators, quotes and line ends only, 64 bytes at a time. A quote opens
/// a quoted cell only at the cell's start. Records whose cells are all empty are left out.
/// </summary>
internal sealed unsafe class CsvRows
{
    /// <summary>How many bytes must be readable past the end of the text.</summary>
    public const int StepBytes = 64;
    private const int MostCells = 1 << 15;
    private const byte Quote = (byte)'"';
    private const byte Backslash = (byte)'\\';

    /// <summary>For each record, the offset of each cell, and then one past the offset of its line end.</summary>
    private int[] _starts = new int[4 * StepBytes];

    private CsvDialect _dialect;

    /// <summary>Whether a line end inside quotes ends the record, as a malformed one.</summary>
    public bool EndsAtEveryLine { get; set; }

    public byte* Text { get; private set; }

    public CsvRow[] Rows { get; } = new CsvRow[BatchColumn.Rows];

    public int Count { get; set; }

    /// <summary>The bytes and lines that the scan used up: whole records only.</summary>
    public (int Bytes, int Lines) Used { get; private set; }

    /// <summary>Scans text that starts at a record and stops at a line end.</summary>
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public void Scan(byte* text, int length, CsvDialect dialect, int mostRows)
    {
        Text = text;
        _dialect = dialect;
        byte separator = dialect.Separator;
        int[] starts = _starts;
        int cells = 1,
            firstCell = 0,
            rows = 0,
            rowStart = 0,
            rowLine = 0,
            line = 0,
            closedAt = -2;
        bool quoted = false,
            malformed = false;
        starts[0] = 0;
        for (int step = 0; step < length; step += StepBytes)
        {
            if (starts.Length - cells < (2 * StepBytes) + 1)
            {
                Array.Resize(ref _starts, 2 * starts.Length);
                starts = _starts;
            }

            ulong marks = Marks(text + step, separator) & (length - step < StepBytes ? (1UL << (length - step)) - 1 : ~0UL);
            for (; marks != 0; marks &= marks - 1)
            {
                int at = step + BitOperations.TrailingZeroCount(marks);
                byte mark = text[at];
                if (mark == separator)
                {
                    starts[cells] = at + 1;
                    cells += quoted ? 0 : 1;
                }
                else if (mark == Quote)
                {
                    // A doubled quote closes the cell and opens it again.
                    if (!quoted)
                    {
                        quoted = at == starts[cells - 1] || at == closedAt + 1 || (_dialect.IsPadded && AreSpaces(starts[cells - 1], at));
                    }
                    else if (!_dialect.HasEscapes || !IsEscaped(at))
                    {
                        (quoted, closedAt) = (false, at);
                        malformed |= text[at + 1] != Quote && !EndsCell(text + at + 1, separator);
                    }
                }
                else if (quoted && !EndsAtEveryLine)
                {
                    line += mark == '\r' && text[at + 1] == '\n' ? 0 : 1;
                }
                else if (at >= rowStart)
                {
                    if ((text[rowStart] > ' ' && text[rowStart] != separator) || !IsBlank(text + rowStart, at - rowStart, separator))
                    {
                        starts[cells] = at + 1;
                        Rows[rows++] = new CsvRow(firstCell, cells - firstCell, rowLine, malformed | quoted);
                        firstCell = cells + 1;
                    }

                    rowStart = at + (mark == '\r' && at + 1 < length && text[at + 1] == '\n' ? 2 : 1);
                    (rowLine, malformed, quoted) = (++line, false, false);
                    starts[firstCell] = rowStart;
                    cells = firstCell + 1;
                    if (rows == mostRows || cells > MostCells)
                    {
                        length = 0;
                        break;
                    }
                }
            }
        }

        (Count, Used) = (rows, (rowStart, rowLine));
    }

    /// <summary>A cell as it is in the file, with its quotes and without padding.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public ReadOnlySpan<byte> Raw(int row, int column)
    {
        int cell = Rows[row].FirstCell + column;
        int start = _starts[cell],
            end = _starts[cell + 1] - 1;
        if (_dialect.IsPadded)
        {
            (start, end) = WithoutSpaces(start, end);
        }

        return new ReadOnlySpan<byte>(Text + start, end - start);
    }

    /// <summary>
    /// The content of a cell that starts with a quote, in a record that is not malformed. It lies in the text or in the arena.
    /// </summary>
    public ReadOnlySpan<byte> Unquote(ReadOnlySpan<byte> raw, TextArena arena)
    {
        ReadOnlySpan<byte> rest = raw[1..raw.LastIndexOf(Quote)];
        return rest.ContainsAny(Quote, _dialect.HasEscapes ? Backslash : Quote)
            ? Unescape(rest, new Span<byte>(arena.Allocate(rest.Length), rest.Length))
            : rest;
    }

    public string Decode(int row, int column)
    {
        ReadOnlySpan<byte> raw = Raw(row, column);
        return Encoding.UTF8.GetString(
            raw is [Quote, ..] && raw.LastIndexOf(Quote) is > 0 and int end
                ? Unescape(raw[1..end], raw.Length <= 256 ? stackalloc byte[raw.Length] : new byte[raw.Length])
                : raw
        );
    }

    public string[] Decode(int row)
    {
        string[] cells = new string[Rows[row].Cells];
        for (int column = 0; column < cells.Length; column++)
        {
            cells[column] = Decode(row, column);
        }

        return cells;
    }

    public int StartOf(int row) => _starts[Rows[row].FirstCell];

    /// <summary>Whether nothing but separators and a line feed follow the first cell.</summary>
    public bool HasOnlyFirstCell(int row) =>
        Record(row).Length == Raw(row, 0).Length + Rows[row].Cells - 1 && Text[StartOf(row) + Record(row).Length] == '\n';

    /// <summary>Whether the record has a space before each of its cells but the first, as in "a, b, c".</summary>
    public bool ShowsPadding(int row)
    {
        int[] filled = [.. Enumerable.Range(1, Rows[row].Cells - 1).Where(column => !Raw(row, column).Trim((byte)' ').IsEmpty)];
        return filled.Length > 0 && filled.All(column => Text[_starts[Rows[row].FirstCell + column]] == ' ');
    }

    /// <summary>The whole record as it is in the file.</summary>
    public ReadOnlySpan<byte> Record(int row) =>
        new(Text + _starts[Rows[row].FirstCell], _starts[Rows[row].FirstCell + Rows[row].Cells] - _starts[Rows[row].FirstCell] - 1);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static ulong Marks(byte* bytes, byte separator) =>
        Marks(Vector128.Load(bytes), separator)
        | (Marks(Vector128.Load(bytes + 16), separator) << 16)
        | (Marks(Vector128.Load(bytes + 32), separator) << 32)
        | (Marks(Vector128.Load(bytes + 48), separator) << 48);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static ulong Marks(Vector128<byte> bytes, byte separator) =>
        (
            Vector128.Equals(bytes, Vector128.Create(separator))
            | Vector128.Equals(bytes, Vector128.Create(Quote))
            | Vector128.Equals(bytes, Vector128.Create((byte)'\n'))
            | Vector128.Equals(bytes, Vector128.Create((byte)'\r'))
        ).ExtractMostSignificantBits();

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static bool EndsCell(byte* next, byte separator)
    {
        while (*next == ' ' && separator != ' ')
        {
            next++;
        }

        return *next == separator || *next == '\n' || *next == '\r';
    }

    private ReadOnlySpan<byte> Unescape(ReadOnlySpan<byte> quoted, Span<byte> content)
    {
        int length = 0;
        for (int i = 0; i < quoted.Length; i++)
        {
            bool escapes = quoted[i] == Quote || (_dialect.HasEscapes && quoted[i] == Backslash);
            i += escapes && quoted[(i + 1)..] is [Quote or Backslash, ..] ? 1 : 0;
            content[length++] = quoted[i];
        }

        return content[..length];
    }

    private bool AreSpaces(int start, int end) => !new ReadOnlySpan<byte>(Text + start, end - start).ContainsAnyExcept((byte)' ');

    private bool IsEscaped(int quote) => (quote - 1 - new ReadOnlySpan<byte>(Text, quote).LastIndexOfAnyExcept(Backslash)) % 2 == 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    private (int Start, int End) WithoutSpaces(int start, int end)
    {
        ReadOnlySpan<byte> cell = new ReadOnlySpan<byte>(Text + start, end - start).TrimStart((byte)' ');
        return (end - cell.Length, end - cell.Length + cell.TrimEnd((byte)' ').Length);
    }

    // Control-Z is the end mark of files from DOS.
    private static bool IsBlank(byte* text, int length, byte separator) =>
        !new ReadOnlySpan<byte>(text, length).ContainsAnyExcept((ReadOnlySpan<byte>)[separator, (byte)' ', (byte)'\t', 0x1A]);
}
