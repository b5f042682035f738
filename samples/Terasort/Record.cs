using System.Buffers.Binary;
using System.IO.Hashing;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using DryadNet;

namespace Terasort;

internal readonly record struct Record(Key Key, Payload Payload)
{
    public long Checksum() => Crc32.HashToUInt32(MemoryMarshal.AsBytes(new ReadOnlySpan<Record>(in this)));
}

/// <summary>Ten unsigned bytes. The prefix is optional: it lets the sort compare most keys as plain integers.</summary>
[InlineArray(10)]
internal struct Key : IComparable<Key>, ISortPrefix
{
    private byte _element;

    public readonly int CompareTo(Key other) => ((ReadOnlySpan<byte>)this).SequenceCompareTo(other);

    public readonly ulong GetSortPrefix() => BinaryPrimitives.ReadUInt64BigEndian(this);
}

[InlineArray(90)]
internal struct Payload
{
    private byte _element;
}
