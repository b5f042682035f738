using System.Text.Unicode;
using DryadNet.Vertex;

namespace DryadNet.Storage.Csv;

/// <summary>A window of whole, valid lines over a range of a file. It grows for a long record, up to the limit.</summary>
internal sealed unsafe class CsvInput : IDisposable
{
    public const int MaxRecordBytes = 16 << 20;
    private const int BufferBytes = 256 << 10;

    private readonly TextInput _input;
    private readonly Lazy<long> _linesBefore;
    private readonly long _start;
    private NativeBlock _buffer;
    private int _next;
    private int _limit;
    private int _filled;
    private int _invalidAt = -1;
    private long _bufferOffset;
    private long _lines;
    private bool _ended;
    private bool _disposed;

    /// <summary>Reads the stream from its position to its end, and disposes it. The lines before it are counted only if needed.</summary>
    public CsvInput(InputStream stored, int codePage, Func<long> linesBefore)
    {
        (_start, _linesBefore) = (stored.Position, new Lazy<long>(linesBefore));
        try
        {
            _input = new TextInput(stored, codePage);
        }
        catch
        {
            stored.Dispose();
            throw;
        }

        _bufferOffset = _input.StartOffset;
        _buffer = NativeBlock.Rent(BufferBytes);
    }

    public string Uri => _input.Stored.File.Uri;

    /// <summary>The length of the file's byte order mark, when reading from its start.</summary>
    public long StartOffset => _input.StartOffset;

    public long BytesRead => _input.Stored.Position - _start;

    public double Progress => (double)BytesRead / Math.Max(_input.Stored.End - _start, 1);

    public byte* Start => _buffer.Start + _next;

    public ReadOnlySpan<byte> Window => new(Start, _limit - _next);

    /// <summary>The lines used up so far.</summary>
    public long Lines => _lines;

    private int Capacity => (int)_buffer.Bytes - (2 * CsvRows.StepBytes);

    /// <summary>The number in the file of a line that is counted from 0 at the start of the range.</summary>
    public long LineNumber(long line) => _linesBefore.Value + line + 1;

    public void Advance(int bytes, int lines)
    {
        _next += bytes;
        _lines += lines;
    }

    /// <summary>Adds lines to the window. Returns false at the end of the range.</summary>
    public bool Extend()
    {
        for (int known = _limit - _next; _limit - _next == known;)
        {
            if (_invalidAt >= 0)
            {
                throw TextInput.Invalid(Uri, "UTF-8", _bufferOffset + _invalidAt, LineNumber(_lines + CountLines(Window)));
            }

            if (_ended)
            {
                return false;
            }

            Fill();
        }

        return true;
    }

    public DryadException TooLong(long line) =>
        new(
            $"The record on line {LineNumber(line)} of '{Uri}' is longer than {MaxRecordBytes >> 20} MB, the limit for CSV. "
                + "It may have a quote that is never closed; if the file is not CSV, read it with ReadLines or ReadFiles."
        );

    /// <summary>The length of the first line with its line end.</summary>
    public static int LineLength(ReadOnlySpan<byte> lines) =>
        lines.IndexOfAny((byte)'\n', (byte)'\r') is var end && lines[end..].StartsWith("\r\n"u8) ? end + 2 : end + 1;

    public void Dispose()
    {
        if (!_disposed)
        {
            _disposed = true;
            _buffer.Free();
            _input.Dispose();
        }
    }

    private static int CountLines(ReadOnlySpan<byte> text) => text.Count((byte)'\n') + text.Count((byte)'\r') - text.Count("\r\n"u8);

    private void Fill()
    {
        int kept = _filled - _next;
        if (kept > MaxRecordBytes + 2)
        {
            throw TooLong(_lines);
        }

        NativeBlock old = _buffer;
        _buffer = kept > Capacity / 2 && old.Bytes <= MaxRecordBytes ? NativeBlock.Rent(2 * old.Bytes) : old;
        Buffer.MemoryCopy(old.Start + _next, _buffer.Start, kept, kept);
        if (_buffer.Start != old.Start)
        {
            old.Free();
        }

        (_bufferOffset, _limit, _next) = (_bufferOffset + _next, _limit - _next, 0);
        var room = new Span<byte>(_buffer.Start + kept, Math.Min(Capacity - kept, Math.Max(kept, BufferBytes)));
        int read = _input.ReadAtLeast(room, room.Length, throwOnEndOfStream: false);
        (_filled, _ended) = (kept + read, read < room.Length);
        if (_ended && _filled > _limit && _buffer.Start[_filled - 1] != '\n')
        {
            _buffer.Start[_filled++] = (byte)'\n';
        }

        // A closing \r waits, since \n may follow.
        var fresh = new ReadOnlySpan<byte>(_buffer.Start + _limit, _filled - _limit);
        fresh = WholeLines(fresh is [.., (byte)'\r'] ? fresh[..^1] : fresh);
        if (!Utf8.IsValid(fresh))
        {
            int valid = TextInput.ValidLength(fresh);
            _invalidAt = _limit + valid;
            fresh = WholeLines(fresh[..valid]);
        }

        _limit += fresh.Length;
    }

    private static ReadOnlySpan<byte> WholeLines(ReadOnlySpan<byte> text) => text[..(text.LastIndexOfAny((byte)'\n', (byte)'\r') + 1)];
}
