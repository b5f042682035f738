using System.Buffers;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;
using System.Text.Unicode;

namespace DryadNet.Storage;

/// <summary>The bytes of one column of one block, as they are written. <see cref="ColumnCursor"/> reads them.</summary>
internal sealed class ColumnBuffer : IDisposable
{
    public const int MaxBytes = 1 << 30;

    private byte[] _bytes = [];

    public int Length { get; private set; }

    public ReadOnlySpan<byte> Written => _bytes.AsSpan(0, Length);

    /// <summary>The types other than declared ones that have been defined in this column, with their numbers.</summary>
    public Dictionary<Type, int> Defined { get; } = [];

    /// <summary>How many references deep the value being written lies.</summary>
    public int Depth { get; set; }

    /// <summary>Whether any string so far had a lone surrogate.</summary>
    public bool HasUtf16 { get; private set; }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public Span<byte> Take(long count)
    {
        if (_bytes.Length - Length < count)
        {
            Grow(count);
        }

        Length += (int)count;
        return _bytes.AsSpan(Length - (int)count, (int)count);
    }

    /// <summary>Seven bits a byte, the lowest first.</summary>
    public void WriteNumber(long number)
    {
        for (; number >= 0x80; number >>= 7)
        {
            Take(1)[0] = (byte)(number | 0x80);
        }

        Take(1)[0] = (byte)number;
    }

    public void WriteBytes(ReadOnlySpan<byte> bytes)
    {
        WriteNumber(bytes.Length);
        bytes.CopyTo(Take(bytes.Length));
    }

    /// <summary>0 for null, 2n + 1 before n bytes of UTF-8, or 2n + 2 before n units of UTF-16 that UTF-8 cannot hold.</summary>
    public void WriteText(string? text)
    {
        if (text is null)
        {
            WriteNumber(0);
            return;
        }

        int start = Length;
        int length = Encoding.UTF8.GetByteCount(text);
        WriteNumber((2L * length) + 1);
        if (Utf8.FromUtf16(text, Take(length), out _, out _, replaceInvalidSequences: false) != OperationStatus.Done)
        {
            (Length, HasUtf16) = (start, true);
            WriteNumber((2L * text.Length) + 2);
            MemoryMarshal.AsBytes(text.AsSpan()).CopyTo(Take(2L * text.Length));
        }
    }

    public void Clear()
    {
        Length = 0;
        Defined.Clear();
    }

    public void Dispose()
    {
        ArrayPool<byte>.Shared.Return(_bytes);
        (_bytes, Length) = ([], 0);
    }

    private void Grow(long count)
    {
        if (Length + count > MaxBytes)
        {
            throw new DryadException(
                $"A table cannot store more than {MaxBytes >> 20} MB in one member of neighbouring elements. Split large elements."
            );
        }

        byte[] larger = ArrayPool<byte>.Shared.Rent(Math.Max(Length + (int)count, 4 << 10));
        Written.CopyTo(larger);
        ArrayPool<byte>.Shared.Return(_bytes);
        _bytes = larger;
    }
}
