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

/// <summary>
/// Finds the cells of a batch of records in UTF-8, looking at separators, quotes and line ends only, 64 bytes at a time. A quote opens
/// a quoted cell only as the cell's first byte. Records whose cells are all empty are left out.
/// </summary>
internal sealed unsafe class CsvRows
{
    /// <summary>How many bytes must be readable past the end of the text.</summary>
    public const int StepBytes = 64;
    private const int MostCells = 1 << 15;
    private const byte Quote = (byte)'"';

    /// <summary>For each record, the offset of each cell, and then one past the offset of its line end.</summary>
    private int[] _starts = new int[4 * StepBytes];

    public byte* Text { get; private set; }

    public CsvRow[] Rows { get; } = new CsvRow[BatchColumn.Rows];

    public int Count { get; set; }

    /// <summary>The bytes and lines that the scan used up: whole records only.</summary>
    public (int Bytes, int Lines) Used { get; private set; }

    /// <summary>Scans text that starts at a record and stops at a line end.</summary>
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public void Scan(byte* text, int length, byte separator, int mostRows)
    {
        Text = text;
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
                    if (quoted)
                    {
                        (quoted, closedAt) = (false, at);
                        malformed |= text[at + 1] != Quote && !EndsCell(text + at + 1, separator);
                    }
                    else
                    {
                        quoted = at == starts[cells - 1] || at == closedAt + 1;
                    }
                }
                else if (quoted)
                {
                    line += mark == '\r' && text[at + 1] == '\n' ? 0 : 1;
                }
                else if (at >= rowStart)
                {
                    if ((text[rowStart] > ' ' && text[rowStart] != separator) || !IsBlank(text + rowStart, at - rowStart, separator))
                    {
                        starts[cells] = at + 1;
                        Rows[rows++] = new CsvRow(firstCell, cells - firstCell, rowLine, malformed);
                        firstCell = cells + 1;
                    }

                    rowStart = at + (mark == '\r' && at + 1 < length && text[at + 1] == '\n' ? 2 : 1);
                    (rowLine, malformed) = (++line, false);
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

    /// <summary>A cell as it is in the file, with its quotes.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public ReadOnlySpan<byte> Raw(int row, int column)
    {
        int cell = Rows[row].FirstCell + column;
        return new ReadOnlySpan<byte>(Text + _starts[cell], _starts[cell + 1] - _starts[cell] - 1);
    }

    /// <summary>
    /// The content of a cell that starts with a quote, in a record that is not malformed. It lies in the text or in the arena.
    /// </summary>
    public static ReadOnlySpan<byte> Unquote(ReadOnlySpan<byte> raw, TextArena arena)
    {
        ReadOnlySpan<byte> rest = raw[1..raw.LastIndexOf(Quote)];
        if (!rest.Contains(Quote))
        {
            return rest;
        }

        var content = new Span<byte>(arena.Allocate(rest.Length), rest.Length);
        int length = 0;
        for (int i = 0; i < rest.Length; i += rest[i] == Quote ? 2 : 1)
        {
            content[length++] = rest[i];
        }

        return content[..length];
    }

    public string Decode(int row, int column)
    {
        string raw = Encoding.UTF8.GetString(Raw(row, column));
        return raw.StartsWith('"') ? raw[1..raw.LastIndexOf('"')].Replace("\"\"", "\"", StringComparison.Ordinal) : raw;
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

    // Control-Z is the end mark of files from DOS.
    private static bool IsBlank(byte* text, int length, byte separator) =>
        !new ReadOnlySpan<byte>(text, length).ContainsAnyExcept((ReadOnlySpan<byte>)[separator, (byte)' ', (byte)'\t', 0x1A]);
}
