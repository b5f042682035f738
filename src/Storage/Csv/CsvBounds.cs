using System.Buffers;

namespace DryadNet.Storage.Csv;

/// <summary>
/// Finds where records start in the middle of a file, exactly as reading it from the top would, with no guess.
/// </summary>
/// <remarks>
/// Whether a line starts inside quotes follows from the runs of quotes before it. A run of even length changes nothing. An odd run
/// after a separator or a line end opens or closes a cell. Any other odd run leaves us outside quotes, since it closes a cell or is
/// plain text. So we count the second kind backwards until we meet the third, a known start of a record, or more bytes without an odd
/// run than a record may have. If those were quoted after all, the reader of that record fails the job.
/// </remarks>
/// <param name="dataStart">The offset of the first line after the header.</param>
/// <param name="separator">The file's separator.</param>
internal sealed class CsvBounds(long dataStart, byte separator)
{
    private const int ReadBytes = 128 << 10;
    private const byte Quote = (byte)'"';

    private readonly List<long> _recordStarts = [dataStart];

    /// <summary>The first start of a record at or after an offset. Any thread may call it.</summary>
    public long NextStart(InputStream stream, long offset)
    {
        if (offset <= dataStart || offset >= stream.Length)
        {
            return offset <= dataStart ? dataStart : stream.Length;
        }

        long limit = Math.Min(offset + CsvInput.MaxRecordBytes + 4, stream.Length);
        long start = LineBounds.NextStart(stream, offset, limit);
        byte[] buffer = ArrayPool<byte>.Shared.Rent(ReadBytes);
        if (start < limit && IsInsideQuotes(stream, start, KnownStartUpTo(start), buffer))
        {
            start = EndOfRecord(stream, start, limit, buffer);
        }

        ArrayPool<byte>.Shared.Return(buffer);
        lock (_recordStarts)
        {
            if (start < limit && _recordStarts.BinarySearch(start) is < 0 and int place)
            {
                _recordStarts.Insert(~place, start);
            }
        }

        return start;
    }

    private static Span<byte> Read(InputStream stream, long start, long end, byte[] buffer)
    {
        (stream.Position, stream.End) = (start, end);
        return buffer.AsSpan(0, stream.Read(buffer));
    }

    private long KnownStartUpTo(long offset)
    {
        lock (_recordStarts)
        {
            int place = _recordStarts.BinarySearch(offset);
            return _recordStarts[place >= 0 ? place : ~place - 1];
        }
    }

    private bool IsInsideQuotes(InputStream stream, long lineStart, long known, byte[] buffer)
    {
        bool inside = false;
        long run = 0,
            lastOddRun = lineStart;
        for (long end = lineStart; end > known && lastOddRun - end <= CsvInput.MaxRecordBytes; end -= ReadBytes)
        {
            long start = Math.Max(end - ReadBytes, known);
            for (ReadOnlySpan<byte> rest = Read(stream, start, end, buffer); !rest.IsEmpty;)
            {
                rest = run == 0 ? rest[..(rest.LastIndexOf(Quote) + 1)] : rest;
                int before = rest.LastIndexOfAnyExcept(Quote);
                run += rest.Length - before - 1;
                if (before >= 0)
                {
                    if (run % 2 == 1)
                    {
                        if (!StartsCell(rest[before]))
                        {
                            return inside;
                        }

                        (inside, lastOddRun) = (!inside, start + before);
                    }

                    run = 0;
                }

                rest = rest[..(before + 1)];
            }
        }

        return inside ^ (run % 2 == 1);
    }

    private long EndOfRecord(InputStream stream, long insideQuotes, long limit, byte[] buffer)
    {
        bool quoted = true,
            mayOpen = false;
        for (long at = insideQuotes; at < limit;)
        {
            foreach (byte next in Read(stream, at, Math.Min(at + ReadBytes, limit), buffer))
            {
                at++;
                if (!quoted && next is (byte)'\n' or (byte)'\r')
                {
                    return LineBounds.NextStart(stream, at, Math.Min(at + 2, stream.Length));
                }

                (quoted, mayOpen) = next == Quote ? (!quoted && mayOpen, quoted) : (quoted, next == separator);
            }
        }

        return limit;
    }

    private bool StartsCell(byte previous) => previous == separator || previous is (byte)'\n' or (byte)'\r';
}
