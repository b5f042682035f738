using System.Text;

namespace DryadNet.Storage.Parquet;

internal enum ThriftType : byte
{
    Stop,
    True,
    False,
    Byte,
    Int16,
    Int32,
    Int64,
    Double,
    Binary,
    List,
    Set,
    Map,
    Struct,
    Uuid,
}

/// <summary>
/// Reads Thrift's compact protocol, in which Parquet stores its metadata. A struct is read by
/// <c>for (int id = 0; thrift.NextField(ref id);)</c>, with one call in the loop that reads or skips the field's value.
/// </summary>
internal unsafe struct ThriftReader(byte* start, long length)
{
    private const int MostDepth = 32;

    private ByteCursor _bytes = new(start, length);

    /// <summary>The type of the current field, or of the current list's items.</summary>
    public ThriftType Type { get; private set; }

    /// <summary>How many bytes have been read.</summary>
    public readonly int Position => (int)(_bytes.Next - start);

    public bool NextField(ref int id)
    {
        byte header = _bytes.ReadByte();
        Type = (ThriftType)(header & 0xF);
        if (Type == ThriftType.Stop)
        {
            return false;
        }

        id = header >> 4 == 0 ? (short)_bytes.ReadZigZag() : id + (header >> 4);
        return true;
    }

    /// <summary>Checks that the field is a struct, and returns the id that a loop over its fields starts with.</summary>
    public readonly int Struct() => Type == ThriftType.Struct ? 0 : throw WrongType();

    public readonly bool Boolean() => Type is ThriftType.True or ThriftType.False ? Type == ThriftType.True : throw WrongType();

    /// <summary>In a list, a Boolean takes a byte of its own.</summary>
    public bool BooleanItem() => _bytes.ReadByte() == (byte)ThriftType.True;

    public long Int64() =>
        Type is >= ThriftType.Int16 and <= ThriftType.Int64 ? _bytes.ReadZigZag()
        : Type == ThriftType.Byte ? (sbyte)_bytes.ReadByte()
        : throw WrongType();

    public int Int32() => Int64() is var value && value == (int)value ? (int)value : throw WrongType();

    /// <summary>Where the bytes lie, counted from the reader's start.</summary>
    public Range Binary()
    {
        long bytes = Type == ThriftType.Binary ? (long)_bytes.ReadVarint() : throw WrongType();
        int first = (int)(_bytes.Take(bytes) - start);
        return first..Position;
    }

    public string Text() => Encoding.UTF8.GetString(new ReadOnlySpan<byte>(start, (int)length)[Binary()]);

    /// <summary>Starts a list, and returns its length, which is at most the number of bytes left.</summary>
    public int List()
    {
        byte header = Type is ThriftType.List or ThriftType.Set ? _bytes.ReadByte() : throw WrongType();
        Type = (ThriftType)(header & 0xF);
        return Count(header >> 4 == 0xF ? _bytes.ReadVarint() : (ulong)(header >> 4));
    }

    public int ListOfStructs() => List() is var count && (count == 0 || Type == ThriftType.Struct) ? count : throw WrongType();

    public void Skip() => Skip(Type, 0);

    /// <summary>Skips an item of a list of structs.</summary>
    public void SkipStruct() => Skip(ThriftType.Struct, 0);

    private static InvalidDataException WrongType() => new("Its metadata has a field of the wrong type.");

    private readonly int Count(ulong items) =>
        items <= (ulong)_bytes.Left ? (int)items : throw new InvalidDataException("Its metadata has a list that is too long.");

    private void Skip(ThriftType type, int depth)
    {
        switch (depth > MostDepth ? ThriftType.Stop : type)
        {
            case ThriftType.True or ThriftType.False:
                break;
            case ThriftType.Int16 or ThriftType.Int32 or ThriftType.Int64:
                _bytes.ReadVarint();
                break;
            case ThriftType.Byte or ThriftType.Double or ThriftType.Uuid:
                _bytes.Take(
                    type == ThriftType.Byte ? 1
                    : type == ThriftType.Double ? 8
                    : 16
                );
                break;
            case ThriftType.Binary:
                _bytes.Take((long)_bytes.ReadVarint());
                break;
            case ThriftType.List or ThriftType.Set:
                Type = type;
                int items = List();
                for (ThriftType item = Type; items > 0; items--)
                {
                    SkipItem(item, depth);
                }

                break;
            case ThriftType.Map:
                int pairs = Count(_bytes.ReadVarint());
                for (int types = pairs == 0 ? 0 : _bytes.ReadByte(); pairs > 0; pairs--)
                {
                    SkipItem((ThriftType)(types >> 4), depth);
                    SkipItem((ThriftType)(types & 0xF), depth);
                }

                break;
            case ThriftType.Struct:
                for (int id = 0; NextField(ref id);)
                {
                    Skip(Type, depth + 1);
                }

                break;
            default:
                throw WrongType();
        }
    }

    private void SkipItem(ThriftType type, int depth) =>
        Skip(type is ThriftType.True or ThriftType.False ? ThriftType.Byte : type, depth + 1);
}
