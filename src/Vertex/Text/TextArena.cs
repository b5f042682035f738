using System.Runtime.CompilerServices;
using System.Text;

namespace DryadNet.Vertex;

/// <summary>Native memory that owns the bytes of texts until it is cleared.</summary>
internal sealed unsafe class TextArena(MemoryMeter? meter = null) : IDisposable
{
    private const int FirstChunkBytes = 256;
    private const int LargestChunkBytes = 64 << 10;

    private readonly List<NativeBlock> _chunks = [];
    private byte* _next;
    private byte* _end;

    /// <summary>The memory held.</summary>
    public long Bytes { get; private set; }

    /// <summary>Makes the text point into this arena.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Own(ref Utf8Text text)
    {
        if (text.IsBorrowed)
        {
            ReadOnlySpan<byte> bytes = text.Bytes;
            byte* copy = Allocate(bytes.Length);
            bytes.CopyTo(new Span<byte>(copy, bytes.Length));
            text = text.MovedTo(copy);
            Prefetch.From(_next);
        }
    }

    public Utf8Text Add(ReadOnlySpan<byte> utf8)
    {
        if (utf8.Length <= Utf8Text.MaxInlineBytes)
        {
            return Utf8Text.CopyInline(utf8);
        }

        byte* copy = Allocate(utf8.Length);
        utf8.CopyTo(new Span<byte>(copy, utf8.Length));
        return new Utf8Text(copy, utf8.Length);
    }

    /// <summary>Encodes text that has no lone surrogates.</summary>
    public Utf8Text Add(ReadOnlySpan<char> text)
    {
        int length = Encoding.UTF8.GetByteCount(text);
        byte* bytes = Allocate(length);
        Encoding.UTF8.GetBytes(text, new Span<byte>(bytes, length));
        return new Utf8Text(bytes, length);
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public byte* Allocate(int length)
    {
        if (_end - _next < length)
        {
            AddChunk(length);
        }

        byte* start = _next;
        _next += length;
        return start;
    }

    /// <summary>Frees every text. The arena can be used again.</summary>
    public void Clear()
    {
        foreach (NativeBlock chunk in _chunks)
        {
            chunk.Free();
        }

        _chunks.Clear();
        _next = _end = null;
        meter?.Bytes -= Bytes;
        Bytes = 0;
    }

    /// <summary>This arena, for a caller that needs none of its texts any more. They are freed once they take more than a little memory.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public TextArena Reused()
    {
        if (Bytes > LargestChunkBytes)
        {
            Clear();
        }

        return this;
    }

    public void Dispose() => Clear();

    private void AddChunk(int length)
    {
        var chunk = NativeBlock.Rent(Math.Max(length, Math.Clamp(Bytes / 2, FirstChunkBytes, LargestChunkBytes)));
        _chunks.Add(chunk);
        Bytes += chunk.Bytes;
        meter?.Bytes += chunk.Bytes;
        _next = chunk.Start;
        _end = chunk.Start + chunk.Bytes;
    }
}
