using System.Buffers;
using System.IO.Hashing;
using Microsoft.Win32.SafeHandles;

namespace DryadNet.Protocol;

/// <summary>Writes an output's file, one partition after another, and makes its index.</summary>
internal sealed class ChannelFileWriter(string path) : WriteOnlyStream
{
    /// <summary>Large writes at aligned offsets take the page cache half the time of small ones.</summary>
    private const int BufferBytes = 1 << 20;

    // Not FileMode.Create: that truncates, and ext4 sends a truncated file to the disk as it is closed.
    private readonly SafeFileHandle _file = File.OpenHandle(
        path,
        FileMode.CreateNew,
        FileAccess.Write,
        FileShare.ReadWrite | FileShare.Delete
    );
    private readonly XxHash3 _hash = new();
    private readonly List<long> _offsets = [0];
    private readonly List<ulong> _checksums = [];
    private readonly byte[] _buffer = ArrayPool<byte>.Shared.Rent(BufferBytes);
    private long _stored;
    private int _buffered;

    public override void Write(ReadOnlySpan<byte> buffer)
    {
        _hash.Append(buffer);
        while (!buffer.IsEmpty)
        {
            int count = Math.Min(buffer.Length, BufferBytes - _buffered);
            buffer[..count].CopyTo(_buffer.AsSpan(_buffered));
            buffer = buffer[count..];
            if ((_buffered += count) == BufferBytes)
            {
                Flush();
            }
        }
    }

    public override void Flush()
    {
        RandomAccess.Write(_file, _buffer.AsSpan(0, _buffered), _stored);
        (_stored, _buffered) = (_stored + _buffered, 0);
    }

    public void EndPartition()
    {
        _offsets.Add(_stored + _buffered);
        _checksums.Add(_hash.GetCurrentHashAsUInt64());
        _hash.Reset();
    }

    public ChannelIndex Finish()
    {
        Flush();
        return new ChannelIndex([.. _offsets], [.. _checksums]);
    }

    protected override void Dispose(bool disposing)
    {
        if (!_file.IsClosed)
        {
            _file.Dispose();
            ArrayPool<byte>.Shared.Return(_buffer);
        }

        base.Dispose(disposing);
    }
}
