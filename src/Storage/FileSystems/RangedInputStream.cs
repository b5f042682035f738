namespace DryadNet.Storage;

/// <summary>
/// Reads one version of an object by ranges. Ranges grow while reading is sequential, so that a scan makes few requests and a
/// reader that jumps about fetches little that it does not use.
/// </summary>
internal abstract class RangedInputStream(InputFile file, string store) : InputStream(file)
{
    private const long FirstRangeBytes = 256 << 10;
    private const long LongestGapBytes = 1 << 20;
    private const int RangeGrowth = 8;

    // An SDK repeats a request that fails, but not always one whose body breaks off.
    private const int TriesForOneRead = 4;
    private const int MostBytesInOneRead = 64 << 10;

    private Stream? _body;
    private byte[]? _received;
    private long _next = -1;
    private long _rangeEnd;
    private long _rangeBytes;

    /// <summary>The body of a request for a range. It throws <see cref="InputFile.Changed"/> if the listed version is gone.</summary>
    protected abstract Stream Request(long offset, long length);

    /// <summary>Reads from a body. After <see cref="IOException"/> or <see cref="TimeoutException"/> the rest is requested again.</summary>
    protected abstract int ReadBody(Stream body, Memory<byte> room);

    protected sealed override int ReadAt(Span<byte> buffer, long offset)
    {
        // Reading through a short gap costs less than another request.
        while (_body is not null && _next < offset && offset < _rangeEnd && offset - _next <= LongestGapBytes)
        {
            Receive(_next, (int)(offset - _next));
        }

        ReadOnlySpan<byte> received = Receive(offset, buffer.Length);
        received.CopyTo(buffer);
        return received.Length;
    }

    protected override void Dispose(bool disposing)
    {
        CloseBody();
        base.Dispose(disposing);
    }

    /// <summary>At least one byte from the offset on. Only a read into an array can be given a token.</summary>
    private ReadOnlySpan<byte> Receive(long offset, int wanted)
    {
        for (int tries = 1; ; tries++)
        {
            if (_body is null || offset != _next || offset == _rangeEnd)
            {
                StartRange(offset, wanted);
            }

            try
            {
                Memory<byte> room = (_received ??= new byte[MostBytesInOneRead]).AsMemory(0, Math.Min(wanted, MostBytesInOneRead));
                int read = ReadBody(_body!, room);
                _next += read > 0 ? read : throw new IOException("The answer ended early.");
                return room.Span[..read];
            }
            catch (Exception e) when (e is IOException or TimeoutException)
            {
                // A read that was given up may still write to its array.
                _received = null;
                CloseBody();
                if (tries == TriesForOneRead)
                {
                    throw new IOException($"The connection to {store} broke {tries} times in a row: {e.Message}", e);
                }
            }
        }
    }

    private void StartRange(long offset, int wanted)
    {
        CloseBody();
        bool isSequential = _next >= 0 && offset - _next is >= 0 and <= LongestGapBytes;
        _rangeBytes = Math.Min(
            Math.Max(isSequential ? _rangeBytes * RangeGrowth : FirstRangeBytes, wanted),
            Math.Min(End, Length) - offset
        );
        (_next, _rangeEnd) = (offset, offset + _rangeBytes);
        _body = Request(offset, _rangeBytes);
    }

    private void CloseBody()
    {
        _body?.Dispose();
        _body = null;
    }
}
