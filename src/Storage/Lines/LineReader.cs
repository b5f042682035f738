using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;
using System.Text.Unicode;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>
/// The lines that start in a piece, as valid UTF-8. It fills a buffer that fits the cache, validates the whole lines in it at once,
/// and then finds their ends 64 bytes at a time.
/// </summary>
internal sealed unsafe class LineReader : PieceReader
{
    public const int MaxLineBytes = 128 << 20;
    private const int BufferBytes = 256 << 10;
    private const int BatchRows = 1024;
    private const int StepBytes = 64;

    private readonly FilePiece _piece;
    private readonly VertexContext _context;
    private readonly TextInput _input;
    private readonly long _start;
    private readonly NativeBlock _batch;
    private NativeBlock _buffer;

    // Lines from _next to _limit are whole and valid; bytes from there to _filled wait for the rest of their line.
    private int _next;
    private int _limit;
    private int _filled;
    private int _invalidAt = -1;
    private long _bufferOffset;
    private long _countedBytes;
    private long _linesBeforeBatch;
    private long? _linesBeforePiece;
    private int _rows;
    private bool _ended;
    private bool _disposed;

    public LineReader(FilePiece piece, int codePage, VertexContext context)
    {
        (_piece, _context, _linesBeforePiece) = (piece, context, piece.Start == 0 ? 0 : piece.RowsBefore);
        InputStream stored = piece.File.OpenRaw();
        try
        {
            _start = LineBounds.NextStart(stored, piece.Start, piece.End);
            long end =
                _start == piece.End
                    ? _start
                    : LineBounds.NextStart(stored, piece.End, Math.Min(piece.End + MaxLineBytes + 4, stored.Length));
            (stored.Position, stored.End) = (_start, end);
            _input = new TextInput(stored, codePage);
        }
        catch
        {
            stored.Dispose();
            throw;
        }

        _bufferOffset = _input.StartOffset;
        _buffer = NativeBlock.Rent(BufferBytes);
        _batch = NativeBlock.Rent(BatchRows * sizeof(Utf8Text));
    }

    /// <summary>What to do about a file that is not UTF-8.</summary>
    public string EncodingAdvice { get; init; } = TextInput.SetEncoding;

    /// <summary>The lines of the batch.</summary>
    public ReadOnlySpan<Utf8Text> Lines => new(_batch.Start, _rows);

    public override double Progress => (double)(_input.Stored.Position - _start) / Math.Max(_input.Stored.End - _start, 1);

    private int Capacity => (int)_buffer.Bytes - (2 * StepBytes);

    public override int Read()
    {
        _linesBeforeBatch += _rows;
        _rows = 0;
        while (_next == _limit)
        {
            if (!Fill())
            {
                return 0;
            }
        }

        return _rows = Scan();
    }

    public override ReadOnlySpan<T> Column<T>(int index) => MemoryMarshal.CreateReadOnlySpan(ref Unsafe.AsRef<T>(_batch.Start), _rows);

    public override long Position(int row) =>
        (_linesBeforePiece ??= LineBounds.Count(_piece.File, 0, _piece.Start)) + _linesBeforeBatch + row + 1;

    public override string Locate(int row) => $"{_piece.File.Uri}, line {Position(row)}";

    public override void Dispose()
    {
        if (!_disposed)
        {
            _disposed = true;
            _buffer.Free();
            _batch.Free();
            _input.Dispose();
        }
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static ulong LineEnds(byte* bytes)
    {
        Vector256<byte> low = Vector256.Load(bytes),
            high = Vector256.Load(bytes + 32);
        Vector256<byte> feed = Vector256.Create((byte)'\n'),
            back = Vector256.Create((byte)'\r');
        return (Vector256.Equals(low, feed) | Vector256.Equals(low, back)).ExtractMostSignificantBits()
            | ((ulong)(Vector256.Equals(high, feed) | Vector256.Equals(high, back)).ExtractMostSignificantBits() << 32);
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    private int Scan()
    {
        byte* line = _buffer.Start + _next;
        byte* limit = _buffer.Start + _limit;
        var first = (Utf8Text*)_batch.Start;
        Utf8Text* row = first;
        for (byte* step = line; step < limit && row <= first + (BatchRows - StepBytes); step += StepBytes)
        {
            ulong ends = LineEnds(step);
            if (limit - step < StepBytes)
            {
                ends &= (1UL << (int)(limit - step)) - 1;
            }

            for (; ends != 0; ends &= ends - 1)
            {
                byte* end = step + BitOperations.TrailingZeroCount(ends);

                // The \n of \r\n lies before the line that follows it.
                if (end >= line)
                {
                    *row++ = new Utf8Text(line, (int)(end - line));
                    line = end + (end[0] == '\r' && end[1] == '\n' ? 2 : 1);
                }
            }
        }

        _next = (int)(line - _buffer.Start);
        return (int)(row - first);
    }

    private bool Fill()
    {
        if (_invalidAt >= 0)
        {
            throw TextInput.Invalid(_piece.File.Uri, "UTF-8", _bufferOffset + _invalidAt, Position(0), EncodingAdvice);
        }

        if (_ended)
        {
            return false;
        }

        _context.Cancellation.ThrowIfCancellationRequested();
        int waiting = KeepWaitingBytes();
        var room = new Span<byte>(_buffer.Start + waiting, Math.Min(Capacity - waiting, BufferBytes));
        int read = _input.ReadAtLeast(room, room.Length, throwOnEndOfStream: false);
        _context.BytesRead += _input.Stored.Position - _start - _countedBytes;
        _countedBytes = _input.Stored.Position - _start;
        _filled = waiting + read;
        _ended = read < room.Length;
        if (_ended && _filled > 0 && _buffer.Start[_filled - 1] != '\n')
        {
            _buffer.Start[_filled++] = (byte)'\n';
        }

        // A closing \r waits too, since \n may follow.
        int searchFrom = Math.Max(waiting - 1, 0);
        ReadOnlySpan<byte> fresh = new ReadOnlySpan<byte>(_buffer.Start, _filled)[searchFrom..];
        fresh = fresh is [.., (byte)'\r'] ? fresh[..^1] : fresh;
        int firstEnd = fresh.IndexOfAny((byte)'\n', (byte)'\r');
        if (searchFrom + (firstEnd < 0 ? fresh.Length : firstEnd) > MaxLineBytes)
        {
            throw new DryadException(
                $"Line {Position(0)} of '{_piece.File.Uri}' is longer than {MaxLineBytes >> 20} MB, the limit for a line. "
                    + "If the file is not made of lines, read it with ReadFiles or ReadRecords."
            );
        }

        _limit = firstEnd < 0 ? 0 : searchFrom + fresh.LastIndexOfAny((byte)'\n', (byte)'\r') + 1;
        Validate();
        return true;
    }

    /// <summary>Moves the start of an unfinished line to the front, of a larger buffer if it fills this one.</summary>
    private int KeepWaitingBytes()
    {
        int waiting = _filled - _limit;
        NativeBlock old = _buffer;
        if (waiting == Capacity)
        {
            _buffer = NativeBlock.Rent(2 * old.Bytes);
        }

        if (_buffer.Start != old.Start + _limit)
        {
            Buffer.MemoryCopy(old.Start + _limit, _buffer.Start, waiting, waiting);
        }

        if (_buffer.Start != old.Start)
        {
            old.Free();
        }

        _bufferOffset += _limit;
        _next = _limit = 0;
        return waiting;
    }

    /// <summary>If a line is invalid, ends the buffer's lines before it.</summary>
    private void Validate()
    {
        var lines = new ReadOnlySpan<byte>(_buffer.Start, _limit);
        if (!Utf8.IsValid(lines))
        {
            _invalidAt = TextInput.ValidLength(lines);
            _limit = lines[.._invalidAt].LastIndexOfAny((byte)'\n', (byte)'\r') + 1;
        }
    }
}
