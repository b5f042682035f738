namespace DryadNet.Storage.Parquet;

/// <summary>A struct in Thrift's compact protocol that can be changed and written back, with the fields that nobody here knows.</summary>
internal sealed class ThriftStruct
{
    private const int LongList = 15;
    private const int LongestStep = 15;

    // A value is a long, a struct, an array of structs, or else its encoded bytes.
    private readonly SortedList<int, (ThriftType Type, object Value)> _fields = [];

    public static unsafe ThriftStruct Read(ReadOnlySpan<byte> bytes)
    {
        fixed (byte* start = bytes)
        {
            var thrift = new ThriftReader(start, bytes.Length);
            return Read(ref thrift, bytes);
        }
    }

    /// <summary>Null if the field is absent.</summary>
    public long? Number(int id) => (long?)_fields.GetValueOrDefault(id).Value;

    public string Text(int id) => new BinaryReader(new MemoryStream((byte[])_fields[id].Value)).ReadString();

    public ThriftStruct Struct(int id) => (ThriftStruct)_fields[id].Value;

    public ThriftStruct[] Structs(int id) => _fields.GetValueOrDefault(id).Value as ThriftStruct[] ?? [];

    /// <summary>Changes a number that is there.</summary>
    public void Set(int id, long value) => _fields[id] = (_fields[id].Type, value);

    public void Set(int id, string value) => _fields[id] = (ThriftType.Binary, Encode(output => output.Write(value)));

    public void Set(int id, ThriftStruct[] values) => _fields[id] = (ThriftType.List, values);

    public void Remove(int id) => _fields.Remove(id);

    public byte[] ToBytes() => Encode(Write);

    private static ThriftStruct Read(ref ThriftReader thrift, ReadOnlySpan<byte> bytes)
    {
        var read = new ThriftStruct();
        for (int id = 0; thrift.NextField(ref id);)
        {
            (ThriftType type, int start) = (thrift.Type, thrift.Position);
            if (type is ThriftType.Int16 or ThriftType.Int32 or ThriftType.Int64 or ThriftType.Struct)
            {
                read._fields[id] = (type, type == ThriftType.Struct ? Read(ref thrift, bytes) : thrift.Int64());
            }
            else if (type == ThriftType.List && (ThriftType)(bytes[start] & 0xF) == ThriftType.Struct)
            {
                var items = new ThriftStruct[thrift.List()];
                foreach (ref ThriftStruct item in items.AsSpan())
                {
                    item = Read(ref thrift, bytes);
                }

                read.Set(id, items);
            }
            else
            {
                thrift.Skip();
                read._fields[id] = (type, bytes[start..thrift.Position].ToArray());
            }
        }

        return read;
    }

    // BinaryWriter spells lengths, numbers and strings as Thrift does.
    private static byte[] Encode(Action<BinaryWriter> write)
    {
        var bytes = new MemoryStream();
        write(new BinaryWriter(bytes));
        return bytes.ToArray();
    }

    private static void Write(BinaryWriter output, object? value)
    {
        switch (value)
        {
            case long number:
                output.Write7BitEncodedInt64((number << 1) ^ (number >> 63));
                break;
            case byte[] encoded:
                output.Write(encoded);
                break;
            case ThriftStruct inner:
                inner.Write(output);
                break;
            case ThriftStruct[] items:
                output.Write((byte)((Math.Min(items.Length, LongList) << 4) | (int)ThriftType.Struct));
                if (items.Length >= LongList)
                {
                    output.Write7BitEncodedInt(items.Length);
                }

                Array.ForEach(items, item => item.Write(output));
                break;
        }
    }

    private void Write(BinaryWriter output)
    {
        int last = 0;
        foreach ((int id, (ThriftType type, object value)) in _fields)
        {
            int step = id - last is > 0 and <= LongestStep ? id - last : 0;
            output.Write((byte)((step << 4) | (int)type));
            Write(output, step == 0 ? (long)id : null);
            Write(output, value);
            last = id;
        }

        output.Write((byte)ThriftType.Stop);
    }
}
