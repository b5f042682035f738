namespace DryadNet.Storage.Parquet;

/// <summary>
/// A struct in Thrift's compact protocol that can be changed and written back, with the fields that nobody here knows. It is for
/// metadata that this process has just written, and relies on that being sound.
/// </summary>
internal sealed class ThriftStruct
{
    private const int LongestShortList = 14;
    private const int LongestStep = 15;

    private readonly SortedList<int, (Kind Kind, object? Value)> _fields = [];

    private enum Kind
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
    }

    public static ThriftStruct Read(byte[] bytes) => Read(new BinaryReader(new MemoryStream(bytes)));

    /// <summary>Null if the field is absent.</summary>
    public long? Number(int id) => (long?)_fields.GetValueOrDefault(id).Value;

    public byte[] Bytes(int id) => (byte[])_fields[id].Value!;

    public ThriftStruct Struct(int id) => (ThriftStruct)_fields[id].Value!;

    public ThriftStruct[] Structs(int id) => [.. (_fields.GetValueOrDefault(id).Value as Items)?.Values.Cast<ThriftStruct>() ?? []];

    /// <summary>Changes a number that is there.</summary>
    public void Set(int id, long value) => _fields[id] = (_fields[id].Kind, value);

    public void Set(int id, byte[] value) => _fields[id] = (Kind.Binary, value);

    public void Set(int id, IEnumerable<ThriftStruct> values) => _fields[id] = (Kind.List, new Items(Kind.Struct, [.. values]));

    public void Remove(int id) => _fields.Remove(id);

    public byte[] ToBytes()
    {
        var bytes = new MemoryStream();
        Write(new BinaryWriter(bytes));
        return bytes.ToArray();
    }

    private static ThriftStruct Read(BinaryReader input)
    {
        var read = new ThriftStruct();
        for (int id = 0, header; (header = input.ReadByte()) != (int)Kind.Stop; )
        {
            var kind = (Kind)(header & 15);
            id = header >> 4 == 0 ? (int)ReadSigned(input) : id + (header >> 4);
            read._fields[id] = (kind, kind is Kind.True or Kind.False ? null : Read(input, kind));
        }

        return read;
    }

    private static object Read(BinaryReader input, Kind kind) =>
        kind switch
        {
            Kind.True or Kind.False or Kind.Byte => input.ReadBytes(1),
            Kind.Int16 or Kind.Int32 or Kind.Int64 => ReadSigned(input),
            Kind.Double => input.ReadBytes(sizeof(double)),
            Kind.Binary => input.ReadBytes(input.Read7BitEncodedInt()),
            Kind.List or Kind.Set => ReadItems(input),
            Kind.Struct => Read(input),
            _ => throw new InvalidDataException($"Parquet's metadata has no values of Thrift's type {kind}."),
        };

    private static Items ReadItems(BinaryReader input)
    {
        int header = input.ReadByte();
        var kind = (Kind)(header & 15);
        int count = header >> 4 > LongestShortList ? input.Read7BitEncodedInt() : header >> 4;
        return new Items(kind, [.. Enumerable.Range(0, count).Select(_ => Read(input, kind))]);
    }

    private static long ReadSigned(BinaryReader input) => input.Read7BitEncodedInt64() is var zigzag ? (zigzag >>> 1) ^ -(zigzag & 1) : 0;

    private static void Write(BinaryWriter output, Kind kind, object? value)
    {
        switch (value)
        {
            case long number:
                output.Write7BitEncodedInt64((number << 1) ^ (number >> 63));
                break;
            case byte[] bytes:
                if (kind == Kind.Binary)
                {
                    output.Write7BitEncodedInt(bytes.Length);
                }

                output.Write(bytes);
                break;
            case Items(Kind itemKind, object[] items):
                output.Write((byte)((Math.Min(items.Length, LongestShortList + 1) << 4) | (int)itemKind));
                if (items.Length > LongestShortList)
                {
                    output.Write7BitEncodedInt(items.Length);
                }

                Array.ForEach(items, item => Write(output, itemKind, item));
                break;
            case ThriftStruct inner:
                inner.Write(output);
                break;
        }
    }

    private void Write(BinaryWriter output)
    {
        int last = 0;
        foreach ((int id, (Kind kind, object? value)) in _fields)
        {
            int step = id - last is > 0 and <= LongestStep ? id - last : 0;
            output.Write((byte)((step << 4) | (int)kind));
            Write(output, Kind.Int16, step == 0 ? (long)id : null);
            Write(output, kind, value);
            last = id;
        }

        output.Write((byte)Kind.Stop);
    }

    private sealed record Items(Kind Kind, object[] Values);
}
