using System.Runtime.CompilerServices;

namespace DryadNet.Storage.Parquet;

/// <summary>A position in bytes that do not move. Every length that comes from a file is checked here before it is used.</summary>
internal unsafe struct ByteCursor(byte* start, long length)
{
    private readonly byte* _end = start + length;

    public byte* Next { get; private set; } = start;

    public readonly long Left => _end - Next;

    /// <summary>Moves past this many bytes, and returns where they start.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public byte* Take(long bytes)
    {
        if ((ulong)bytes > (ulong)Left)
        {
            Overrun();
        }

        byte* taken = Next;
        Next = taken + bytes;
        return taken;
    }

    public ByteCursor Slice(long bytes) => new(Take(bytes), bytes);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public byte ReadByte() => *Take(1);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public int ReadInt32() => Unsafe.ReadUnaligned<int>(Take(sizeof(int)));

    /// <summary>An unsigned LEB128 number.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public ulong ReadVarint() => ReadByte() is var first && first < 0x80 ? first : ReadLongVarint(first);

    public long ReadZigZag()
    {
        ulong bits = ReadVarint();
        return (long)(bits >> 1) ^ -(long)(bits & 1);
    }

    private static void Overrun() => throw new InvalidDataException("A length reaches past the end of its data.");

    private ulong ReadLongVarint(byte first)
    {
        ulong value = first & 0x7FUL;
        for (int shift = 7; shift < 64; shift += 7)
        {
            byte next = ReadByte();
            value |= (next & 0x7FUL) << shift;
            if (next < 0x80)
            {
                return value;
            }
        }

        throw new InvalidDataException("A number has more than 64 bits.");
    }
}
