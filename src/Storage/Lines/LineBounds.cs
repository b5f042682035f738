namespace DryadNet.Storage;

/// <summary>Finds and counts the starts of lines in the stored bytes of a file. A line ends in \n, \r\n or \r.</summary>
internal static class LineBounds
{
    private const int FirstProbeBytes = 1 << 10;
    private const int LargestReadBytes = 64 << 10;

    /// <summary>The first start of a line at or after an offset, or <paramref name="limit"/> if there is none before it.</summary>
    public static long NextStart(InputStream stream, long offset, long limit)
    {
        if (offset == 0 || offset >= limit)
        {
            return Math.Min(offset, limit);
        }

        Span<byte> buffer = stackalloc byte[16 * FirstProbeBytes];
        for (long at = offset - 1, size = FirstProbeBytes; at < limit; size *= 4)
        {
            // One byte more than is searched shows whether \n follows \r.
            (stream.Position, stream.End) = (at, Math.Min(at + size, limit + 1));
            for (int read; (read = stream.Read(buffer)) > 0; at += read)
            {
                int end = buffer[..read].IndexOfAny((byte)'\n', (byte)'\r');
                if (end >= 0)
                {
                    stream.End = at + end + 2;
                    bool pair = buffer[end] == '\r' && (end + 1 < read ? buffer[end + 1] : stream.ReadByte()) == '\n';
                    return Math.Min(at + end + (pair ? 2 : 1), limit);
                }
            }

            if (at >= stream.Length)
            {
                break;
            }
        }

        return limit;
    }

    /// <summary>How many lines start in a range.</summary>
    public static long Count(InputFile file, long start, long end)
    {
        using InputStream stream = file.OpenRaw();
        (stream.Position, stream.End) = (Math.Max(start - 1, 0), end);
        byte[] buffer = new byte[(int)Math.Min(LargestReadBytes, end - start + 2)];
        long count = start == 0 && end > 0 ? 1 : 0;

        // Each byte is judged with the one after it, so the last of a read is carried over to the next.
        for (int carried = 0, read; (read = stream.Read(buffer.AsSpan(carried))) > 0; carried = 1)
        {
            ReadOnlySpan<byte> bytes = buffer.AsSpan(0, carried + read);
            int returns = bytes[..^1].Count((byte)'\r');
            count += bytes[..^1].Count((byte)'\n') + (returns == 0 ? 0 : returns - bytes.Count("\r\n"u8));
            buffer[0] = bytes[^1];
        }

        return count;
    }
}
