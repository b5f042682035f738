using DryadNet.Vertex;

namespace DryadNet.Remote;

/// <summary>The partition of a result that the client is reading: in memory, or in scratch if it is large.</summary>
internal sealed class ReceivedPartition(string scratchDirectory) : BlockSegment, IDisposable
{
    private const long MostBytesInMemory = 16 << 20;

    private readonly List<Extent> _extents = [];
    private byte[] _buffer = [];
    private int _length;
    private SpillFile? _file;

    /// <summary>Makes room for the next partition.</summary>
    public void Reset(long bytes)
    {
        Dispose();
        _extents.Clear();
        _length = 0;
        if (bytes > MostBytesInMemory)
        {
            _file = new SpillFile(scratchDirectory);
        }
        else if (bytes > _buffer.Length)
        {
            _buffer = GC.AllocateUninitializedArray<byte>((int)Math.Clamp(2L * _buffer.Length, bytes, MostBytesInMemory));
        }
    }

    public void Append(ReadOnlyMemory<byte> bytes)
    {
        if (_file is not null)
        {
            _extents.Add(_file.Append(bytes.Span));
            return;
        }

        bytes.CopyTo(_buffer.AsMemory(_length));
        _length += bytes.Length;
    }

    public override Stream Open() => _file is null ? new MemoryStream(_buffer, 0, _length, writable: false) : new ExtentStream(_extents);

    public override Exception Damaged(string reason) =>
        _file?.Damaged(reason) ?? new DryadException($"A part of the result is damaged: {reason}.");

    public void Dispose()
    {
        _file?.Release();
        _file = null;
    }
}
