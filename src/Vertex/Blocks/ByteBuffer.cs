using System.Buffers;

namespace DryadNet.Vertex;

/// <summary>A growing run of bytes in a pooled array.</summary>
internal sealed class ByteBuffer : IBufferWriter<byte>, IDisposable
{
    // The shared pool would keep the array of one giant record for the life of the process.
    private const int LargestPooledBytes = 4 << 20;

    private byte[] _array = [];

    public int Count { get; set; }

    public Memory<byte> Written => _array.AsMemory(0, Count);

    public void Advance(int count) => Count += count;

    public Memory<byte> GetMemory(int sizeHint = 0)
    {
        long needed = (long)Count + Math.Max(sizeHint, 1);
        if (needed > _array.Length)
        {
            if (needed > Array.MaxLength)
            {
                throw new DryadException(
                    "One element takes more than 2 GB, which is the most that can be spilled or sent. Split it into several."
                );
            }

            int size = (int)Math.Min(Math.Max(needed, Math.Max(4096, 2L * _array.Length)), Array.MaxLength);
            byte[] larger = size <= LargestPooledBytes ? ArrayPool<byte>.Shared.Rent(size) : GC.AllocateUninitializedArray<byte>(size);
            Written.CopyTo(larger);
            Return();
            _array = larger;
        }

        return _array.AsMemory(Count);
    }

    public Span<byte> GetSpan(int sizeHint = 0) => GetMemory(sizeHint).Span;

    public void Add(ReadOnlySpan<byte> bytes)
    {
        bytes.CopyTo(GetSpan(bytes.Length));
        Count += bytes.Length;
    }

    /// <summary>Forgets the content and makes the buffer this long.</summary>
    public Span<byte> Resize(int count)
    {
        Count = 0;
        Span<byte> room = GetSpan(count)[..count];
        Count = count;
        return room;
    }

    public void Dispose()
    {
        Return();
        _array = [];
        Count = 0;
    }

    private void Return()
    {
        if (_array.Length is > 0 and <= LargestPooledBytes)
        {
            ArrayPool<byte>.Shared.Return(_array);
        }
    }
}
