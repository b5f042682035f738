using System.Buffers;
using Snappier;

namespace DryadNet.Storage.Parquet;

/// <summary>
/// Native memory as the buffer that Snappier writes to. Given a span, it would decompress into a pooled array of the page's size, copy
/// that and clear it, which takes time, and for a large page more of the managed heap than a process may have.
/// </summary>
internal sealed unsafe class SnappyPage(byte* start, int length) : MemoryManager<byte>, IBufferWriter<byte>
{
    private long _written;

    /// <summary>Returns whether the bytes fill the page exactly.</summary>
    public static bool Decompress(ByteCursor compressed, Span<byte> page)
    {
        fixed (byte* start = page)
        {
            using SnappyPage from = new(compressed.Next, (int)compressed.Left),
                to = new(start, page.Length);
            if (Snappy.GetUncompressedLength(from.GetSpan()) == page.Length)
            {
                Snappy.Decompress(new ReadOnlySequence<byte>(from.Memory), to);
            }

            return to._written == page.Length;
        }
    }

    public override Span<byte> GetSpan() => new(start, length);

    public override MemoryHandle Pin(int elementIndex = 0) => new(start + elementIndex);

    public override void Unpin() { }

    void IBufferWriter<byte>.Advance(int count) => _written += count;

    Memory<byte> IBufferWriter<byte>.GetMemory(int sizeHint) => Memory[(int)_written..];

    Span<byte> IBufferWriter<byte>.GetSpan(int sizeHint) => GetSpan()[(int)_written..];

    protected override void Dispose(bool disposing) { }
}
