using System.Buffers;
using System.Globalization;
using System.Runtime.CompilerServices;
using System.Text;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Csv;

/// <summary>Gathers rows as UTF-8, quotes the cells that need it, and passes them on in the file's encoding.</summary>
internal sealed class CsvOutput(Stream stream, CsvOptions options, int codePage, string uri, bool showsSeparator)
{
    private const int FlushBytes = 32 << 10;
    private const byte Quote = (byte)'"';

    private readonly byte _separator = (byte)(options.Separator ?? ',');

    private readonly SearchValues<byte> _special = SearchValues.Create(SpecialBytes(options, showsSeparator));
    private readonly PlainText _plain = new(SpecialBytes(options, showsSeparator).Contains, allowsNonAscii: true);

    // Whether numbers, dates and Booleans have their invariant text, in which there is nothing to quote.
    private readonly bool _areValuesPlain =
        options.Separator is null or ',' or ';' or '\t' or '|' && ReferenceEquals(options.Culture, CultureInfo.InvariantCulture);
    private readonly NullTexts _nulls = new(options.NullValues);
    private readonly byte[][] _nullTexts = [.. options.NullValues.Select(Encoding.UTF8.GetBytes)];
    private readonly string _null = options.NullValues is [string first, ..] && !options.NullValues.Contains("") ? first : "";
    private readonly bool _hasChosenNulls = options.ChosenNullValues is not null;
    private readonly byte _escape = options.BackslashEscapes ? (byte)'\\' : Quote;
    private byte[] _buffer = new byte[1 << 10];
    private int _used;
    private int _rowStart;
    private int _cells;
    private int _firstValueCell = -1;

    /// <summary>Writes a value that is not null.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Write<TValue>(TValue value, ValueFormatter<TValue> format, bool isText)
    {
        Reserve(QuickFormatters.RoomBytes);
        if (
            _areValuesPlain
            && QuickFormatters.Write(value, (byte)' ', _buffer.AsSpan(_used)) is > 0 and int length
            && !(_hasChosenNulls && _nulls.Contains(_buffer.AsSpan(_used, length)))
        )
        {
            EndCell(length);
        }
        else
        {
            WriteAny(value, format, isText);
        }
    }

    /// <summary>Writes a text if it is sure to need no quotes. False also for null, and if the buffer would have to grow.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public bool TryWritePlain(in Utf8Text text)
    {
        if (options.ForSpreadsheet || !_plain.TryCopy(in text, _buffer.AsSpan(_used), out int length) || LooksMissing(text.Bytes))
        {
            return false;
        }

        EndCell(length);
        return true;
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public void WriteNull(bool isString)
    {
        if (_nullTexts.Length == 0)
        {
            throw NoSpellingOfNull();
        }

        _firstValueCell = _firstValueCell < 0 && !isString ? _cells : _firstValueCell;
        Reserve(3 * _null.Length);
        EndCell(_null.Length == 0 ? 0 : Encoding.UTF8.GetBytes(_null, _buffer.AsSpan(_used)));
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public void EndRow()
    {
        if (_cells > 0 && _used - _rowStart == _cells)
        {
            KeepRowOfNulls();
        }

        if (_used - _rowStart > CsvInput.MaxRecordBytes)
        {
            throw RowTooLong();
        }

        // The separator after the last cell becomes the line end.
        Reserve(1);
        _used += _used == _rowStart ? 1 : 0;
        _buffer[_used - 1] = (byte)'\n';
        (_rowStart, _cells, _firstValueCell) = (_used, 0, -1);
        if (_used >= FlushBytes)
        {
            Flush();
        }
    }

    public void Flush()
    {
        try
        {
            stream.Write(
                codePage == TextInput.Utf8CodePage
                    ? _buffer.AsSpan(0, _used)
                    : Encoding.Convert(Encoding.UTF8, TextInput.EncodingOf(codePage), _buffer, 0, _used)
            );
        }
        catch (EncoderFallbackException e)
        {
            string character = e.IsUnknownSurrogate() ? $"{e.CharUnknownHigh}{e.CharUnknownLow}" : $"{e.CharUnknown}";
            throw new DryadException(
                $"Cannot write '{character}' to '{uri}': {TextInput.EncodingOf(codePage).WebName} lacks it. Use UTF-8.",
                e
            );
        }

        _used = _rowStart = 0;
    }

    private static bool IsFormula(ReadOnlySpan<byte> cell) =>
        cell is [(byte)'\t' or (byte)'\r', ..] || cell.TrimStart(" \n"u8) is [(byte)'=' or (byte)'+' or (byte)'-' or (byte)'@', ..];

    // A reader that has no header with several names to go by looks for the separator in the first row.
    private static byte[] SpecialBytes(CsvOptions options, bool showsSeparator) =>
        [(byte)(options.Separator ?? ','), Quote, (byte)'\n', (byte)'\r', .. showsSeparator ? default : ",;\t|"u8];

    /// <summary>Whether a reader would take the text for null, a blank row or a byte order mark, or might trim it.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private bool LooksMissing(ReadOnlySpan<byte> cell) =>
        cell is [] or [<= (byte)' ' or 0xEF, ..] or [.., (byte)' '] || _nulls.Contains(cell);

    private void WriteAny<TValue>(TValue value, ValueFormatter<TValue> format, bool isText)
    {
        int length;
        while (!format(value, _buffer.AsSpan(_used), out length))
        {
            Reserve(_buffer.Length + 1);
        }

        Span<byte> cell = _buffer.AsSpan(_used, length);
        bool isFormula = isText && options.ForSpreadsheet && IsFormula(cell);
        if (isFormula || cell.ContainsAny(_special) || ((isText || _hasChosenNulls) && LooksMissing(cell)))
        {
            length = QuoteInPlace(length, isFormula);
        }

        EndCell(length);
    }

    private DryadException RowTooLong() =>
        new($"Cannot write a row of more than {CsvInput.MaxRecordBytes >> 20} MB to '{uri}', the limit for reading CSV. Use Parquet.");

    /// <summary>Readers skip a row of empty cells. A quoted empty cell is null too, except in a string, which needs a word.</summary>
    private void KeepRowOfNulls()
    {
        ReadOnlySpan<byte> mark =
            _firstValueCell >= 0 ? "\"\""u8
            : _hasChosenNulls ? Array.Find(_nullTexts, text => text.Length > 0) ?? throw NoSpellingOfNull()
            : Encoding.UTF8.GetBytes(CsvNulls.RowMark);
        Reserve(mark.Length);
        Span<byte> row = _buffer.AsSpan(_rowStart, _cells + mark.Length);
        row.Fill(_separator);
        mark.CopyTo(row[Math.Max(_firstValueCell, 0)..]);
        _used += mark.Length;
    }

    private DryadException NoSpellingOfNull() =>
        new($"Cannot write a null to '{uri}' so that it reads back. Add a word such as \"NULL\" to CsvOptions.NullValues.");

    private int QuoteInPlace(int length, bool isFormula)
    {
        ReadOnlySpan<byte> content = _buffer.AsSpan(_used, length);
        int quoted = length + content.Count(Quote) + (_escape == Quote ? 0 : content.Count(_escape)) + (isFormula ? 3 : 2);
        Reserve(quoted);
        Span<byte> cell = _buffer.AsSpan(_used, quoted);
        int to = quoted - 1;
        cell[to] = Quote;
        for (int from = length - 1; from >= 0; from--)
        {
            byte next = cell[from];
            cell[--to] = next;
            if (next == Quote || next == _escape)
            {
                cell[--to] = _escape;
            }
        }

        (isFormula ? "\"'"u8 : "\""u8).CopyTo(cell);
        return quoted;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private void EndCell(int length)
    {
        Reserve(length + 1);
        _used += length;
        _buffer[_used++] = _separator;
        _cells++;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private void Reserve(int bytes)
    {
        if (_buffer.Length - _used < bytes)
        {
            Array.Resize(ref _buffer, Math.Max(2 * _buffer.Length, _used + bytes));
        }
    }
}
