using System.Runtime.CompilerServices;

namespace DryadNet.Storage.Parquet;

/// <summary>PLAIN. Values of a fixed width are used where they lie. A byte array follows its length, and Booleans take a bit each.</summary>
internal sealed unsafe class PlainDecoder(ByteCursor bytes, ColumnType type, PageBuffer output) : ValueDecoder
{
    private readonly int _width = WidthOf(type);
    private ByteCursor _bytes = bytes;
    private long _nextBit;

    public override byte* Read(int count) =>
        type.Stored switch
        {
            StoredType.Boolean => ReadBooleans(count),
            StoredType.ByteArray => (byte*)ReadByteArrays(count),
            _ => _bytes.Take((long)count * _width),
        };

    public override void Skip(int count)
    {
        if (type.Stored is StoredType.Boolean or StoredType.ByteArray)
        {
            base.Skip(count);
        }
        else
        {
            Read(count);
        }
    }

    private static InvalidDataException TooFew() => new("A page has too few values.");

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    private byte* ReadBooleans(int count)
    {
        byte* values = _nextBit + count <= _bytes.Left * 8 ? output.Reserve(count) : throw TooFew();
        byte* bits = _bytes.Next;
        for (long i = 0, bit = _nextBit; i < count; i++, bit++)
        {
            values[i] = (byte)((bits[bit >> 3] >> ((int)bit & 7)) & 1);
        }

        _nextBit += count;
        return values;
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    private StoredBytes* ReadByteArrays(int count)
    {
        var values = (StoredBytes*)(
            count <= _bytes.Left / sizeof(int) ? output.Reserve((long)count * sizeof(StoredBytes)) : throw TooFew()
        );
        byte* next = _bytes.Next;
        byte* end = next + _bytes.Left;
        for (int i = 0; i < count; i++)
        {
            // At the very end this reads padding, and the check then fails.
            uint length = Unsafe.ReadUnaligned<uint>(next);
            values[i].Start = next + sizeof(uint);
            values[i].Length = (int)length;
            next += sizeof(uint) + (nuint)length;
            if (next > end)
            {
                throw TooFew();
            }
        }

        _bytes.Take(next - _bytes.Next);
        return values;
    }
}
