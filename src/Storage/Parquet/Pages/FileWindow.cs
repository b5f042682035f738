namespace DryadNet.Storage.Parquet;

/// <summary>Holds the part of a file that was asked for last, and some of what follows it, up to an end.</summary>
internal sealed unsafe class FileWindow(ParquetFile file, long end) : IDisposable
{
    private PageBuffer _buffer = new();
    private PageBuffer _spare = new();
    private long _start;
    private long _bytes;

    /// <summary>At least these bytes, and as many more as are at hand. They are good until the next call.</summary>
    public ByteCursor Fetch(long offset, int bytes)
    {
        if (offset < 0 || bytes < 0 || offset > end - bytes)
        {
            throw new InvalidDataException("A page or a filter lies outside its part of the file.");
        }

        long held = offset < _start ? -1 : _start + _bytes - offset;
        if (held < bytes)
        {
            long wanted = Math.Min(Math.Min((long)bytes + file.ReadAheadBytes, int.MaxValue), end - offset);
            int kept = (int)Math.Max(held, 0);
            Buffer.MemoryCopy(_buffer.Start + (offset - _start), _spare.Reserve(wanted), wanted, kept);
            Release();
            (_buffer, _spare) = (_spare, _buffer);
            file.Read(offset + kept, new Span<byte>(_buffer.Start + kept, (int)wanted - kept));
            (_start, _bytes, held) = (offset, wanted, wanted);
        }

        return new ByteCursor(_buffer.Start + (offset - _start), held);
    }

    /// <summary>Gives the memory back, so that the next column reads into bytes that are still in the cache.</summary>
    public void Release()
    {
        _buffer.Dispose();
        (_start, _bytes) = (0, 0);
    }

    public void Dispose() => Release();
}
