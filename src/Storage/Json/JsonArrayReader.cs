using System.Buffers;
using System.Runtime.InteropServices;
using System.Text.Json;
using System.Text.Unicode;
using DryadNet.Vertex;

namespace DryadNet.Storage.Json;

/// <summary>
/// The text of each item of a file's one array, which is then read as a line of JSON Lines is. It looks only for where items end, and
/// holds no more than a buffer of them.
/// </summary>
internal sealed unsafe class JsonArrayReader : PieceReader
{
    private const int BufferBytes = 256 << 10;
    private const int BatchRows = 1024;
    private const int PaddingBytes = 128;

    private static readonly SearchValues<byte> Marks = SearchValues.Create("\"[]{},/"u8);

    private readonly TextInput _input;
    private readonly JsonReaderOptions _syntax;
    private readonly VertexContext _context;
    private readonly Utf8Text[] _items = new Utf8Text[BatchRows];
    private readonly long[] _lines = new long[BatchRows];
    private NativeBlock _buffer;
    private Place _place;
    private int _next;
    private int _filled;
    private int _rows;
    private long _line = 1;
    private long _offset;
    private long _countedBytes;
    private bool _ended;
    private bool _disposed;

    public JsonArrayReader(InputFile file, JsonReaderOptions syntax, VertexContext context)
    {
        InputStream stored = file.OpenRaw();
        try
        {
            _input = new TextInput(stored, TextInput.Utf8CodePage);
        }
        catch
        {
            stored.Dispose();
            throw;
        }

        (_syntax, _context, _offset, _buffer) = (syntax, context, _input.StartOffset, NativeBlock.Rent(BufferBytes));
    }

    private enum Place
    {
        BeforeArray,
        AtFirstItem,
        AfterComma,
        AfterArray,
    }

    public override double Progress => (double)_input.Stored.Position / Math.Max(_input.Stored.End, 1);

    private string Uri => _input.Stored.File.Uri;

    private ReadOnlySpan<byte> Rest => new(_buffer.Start + _next, _filled - _next);

    public override int Read()
    {
        for (_rows = 0; ; Fill())
        {
            try
            {
                while (_rows < BatchRows && Step()) { }
            }
            catch (DryadException) when (_rows > 0)
            {
                // The next call meets it again.
            }

            if (_rows > 0 || _ended)
            {
                return _rows > 0 || (_place is Place.BeforeArray or Place.AfterArray && Rest.IsEmpty)
                    ? _rows
                    : throw Error(
                        "The file ends before its array does. It may have been cut short, or a quote or a bracket is not closed."
                    );
            }
        }
    }

    public override ReadOnlySpan<T> Column<T>(int index) =>
        MemoryMarshal.CreateReadOnlySpan(ref System.Runtime.CompilerServices.Unsafe.As<Utf8Text, T>(ref _items[0]), _rows);

    public override long Position(int row) => _lines[row];

    public override string Locate(int row) => $"{Uri}, line {Position(row)}";

    public override void Dispose()
    {
        if (!_disposed)
        {
            _disposed = true;
            _buffer.Free();
            _input.Dispose();
        }
    }

    /// <summary>The length of the string or the comment that the text starts with, or -1 if it goes on beyond it.</summary>
    private static int TokenLength(ReadOnlySpan<byte> text)
    {
        if (text[0] == '/')
        {
            ReadOnlySpan<byte> end = text is [_, (byte)'*', ..] ? "*/"u8 : "\n"u8;
            return text.Length < 2 ? -1
                : text[1] is not ((byte)'*' or (byte)'/') ? 1
                : text[2..].IndexOf(end) is >= 0 and int at ? 2 + at + end.Length
                : -1;
        }

        for (int at = 1; at < text.Length && text[at..].IndexOfAny((byte)'"', (byte)'\\') is >= 0 and int step; at += step + 2)
        {
            if (text[at + step] == '"')
            {
                return at + step + 1;
            }
        }

        return -1;
    }

    /// <summary>Where the comma or the bracket that ends the first item is, or -1 if the text ends before it.</summary>
    private static int ItemLength(ReadOnlySpan<byte> text)
    {
        for (int at = 0, depth = 0; text[at..].IndexOfAny(Marks) is >= 0 and int step;)
        {
            byte mark = text[at += step];
            if (depth == 0 && mark is (byte)',' or (byte)']' or (byte)'}')
            {
                return at;
            }

            int length = mark is (byte)'"' or (byte)'/' ? TokenLength(text[at..]) : 1;
            if (length < 0)
            {
                break;
            }

            at += length;
            depth += mark is (byte)'[' or (byte)'{' ? 1 : 0;
            depth -= mark is (byte)']' or (byte)'}' ? 1 : 0;
        }

        return -1;
    }

    /// <summary>Moves past one item, bracket or comment. Returns false if that takes more of the file.</summary>
    private bool Step()
    {
        Advance(Rest.Length - Rest.TrimStart(" \t\r\n\x1A"u8).Length);
        ReadOnlySpan<byte> rest = Rest;
        switch (rest.IsEmpty ? -1 : rest[0], _place)
        {
            case (-1, _):
                return false;
            case ('/', _) when _syntax.CommentHandling != JsonCommentHandling.Skip:
                throw Error($"It has a comment. {JsonErrors.Pass("ReadCommentHandling = JsonCommentHandling.Skip")}");
            case ('/', _) when TokenLength(rest) is not 1 and int comment:
                Advance(Math.Max(comment, 0));
                return comment > 0;
            case ('[', Place.BeforeArray):
                return Pass(1, Place.AtFirstItem);
            case (_, Place.BeforeArray):
                throw Error(
                    "The file does not start with an array. ReadJson reads the items of one; for a value on each line, use ReadJsonLines, "
                        + "and for another document, ReadFiles."
                );
            case (_, Place.AfterArray):
                throw Error("Text follows the end of the array. For a value on each line, use ReadJsonLines.");
            case (']', Place.AfterComma) when !_syntax.AllowTrailingCommas:
                throw Error($"A comma follows the last item. {JsonErrors.Pass("AllowTrailingCommas = true")}");
            case (']', _):
                return Pass(1, Place.AfterArray);
            default:
                return TakeItem(rest);
        }
    }

    private bool TakeItem(ReadOnlySpan<byte> rest)
    {
        int length = ItemLength(rest);
        if (length < 0)
        {
            return false;
        }

        ReadOnlySpan<byte> item = rest[..length].TrimEnd(" \t\r\n"u8);
        if (item.IsEmpty || rest[length] == '}')
        {
            throw Error(
                item.IsEmpty ? "An item is missing before a comma or a brace." : "The item is followed by a } that closes nothing."
            );
        }

        if (!Utf8.IsValid(item))
        {
            int valid = TextInput.ValidLength(item);
            throw TextInput.Invalid(Uri, "UTF-8", _offset + _next + valid, _line + item[..valid].Count((byte)'\n'), JsonErrors.Convert);
        }

        (_items[_rows], _lines[_rows]) = (new Utf8Text(_buffer.Start + _next, item.Length), _line);
        _rows++;
        return Pass(length + 1, rest[length] == ',' ? Place.AfterComma : Place.AfterArray);
    }

    private bool Pass(int bytes, Place place)
    {
        Advance(bytes);
        _place = place;
        return true;
    }

    private void Advance(int bytes)
    {
        _line += Rest[..bytes].Count((byte)'\n');
        _next += bytes;
    }

    /// <summary>Moves what is left to the front, of a buffer that is twice as large if it fills half of this one.</summary>
    private void Fill()
    {
        _context.Cancellation.ThrowIfCancellationRequested();
        int kept = _filled - _next;
        if (kept > LineReader.MaxLineBytes)
        {
            throw Error(
                $"The item is longer than {LineReader.MaxLineBytes >> 20} MB, which is the limit. A quote or a bracket may not be closed."
            );
        }

        NativeBlock old = _buffer;
        _buffer = kept > old.Bytes / 2 ? NativeBlock.Rent(2 * old.Bytes) : old;
        Buffer.MemoryCopy(old.Start + _next, _buffer.Start, kept, kept);
        if (_buffer.Start != old.Start)
        {
            old.Free();
        }

        var room = new Span<byte>(_buffer.Start + kept, (int)_buffer.Bytes - PaddingBytes - kept);
        int read = _input.ReadAtLeast(room, room.Length, throwOnEndOfStream: false);
        (_offset, _next, _filled, _ended) = (_offset + _next, 0, kept + read, read < room.Length);
        if (_ended)
        {
            // It ends a comment on the last line.
            _buffer.Start[_filled++] = (byte)'\n';
        }

        _context.BytesRead += _input.Stored.Position - _countedBytes;
        _countedBytes = _input.Stored.Position;
    }

    private DryadException Error(string problem) => new($"'{Uri}', line {_line}: {problem}");
}
