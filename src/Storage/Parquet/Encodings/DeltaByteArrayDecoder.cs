using DryadNet.Vertex;

namespace DryadNet.Storage.Parquet;

/// <summary>DELTA_BYTE_ARRAY: how many leading bytes each value shares with the one before, then the rest of each.</summary>
internal sealed unsafe class DeltaByteArrayDecoder : ValueDecoder
{
    private readonly DeltaLengthByteArrayDecoder _suffixes;
    private readonly PageBuffer _output;
    private readonly bool _isFixed;
    private readonly byte[] _previous;
    private DeltaBinaryPacked _prefixes;

    public DeltaByteArrayDecoder(ByteCursor bytes, int mostValues, ColumnType type, PageBuffer values, PageBuffer output)
    {
        (_prefixes, _output, _isFixed) = (new DeltaBinaryPacked(bytes, mostValues), output, type.Stored == StoredType.FixedLenByteArray);
        ByteCursor suffixes = _prefixes.Rest();
        _previous = new byte[CheckLengths(_prefixes, new(suffixes, mostValues, values), _isFixed ? type.Length : null)];
        _suffixes = new(suffixes, mostValues, values);
    }

    public override int Longest => _previous.Length;

    public override byte* Read(int count)
    {
        long* prefixes = stackalloc long[Selection.MostRows];
        _prefixes.Read(prefixes, count);
        var values = (StoredBytes*)_suffixes.Read(count);
        byte* start = _output.Reserve((long)count * Longest);
        byte* next = start;
        ReadOnlySpan<byte> previous = _previous;
        for (int i = 0; i < count; i++)
        {
            var value = new Span<byte>(next, (int)prefixes[i] + values[i].Length);
            previous[..(int)prefixes[i]].CopyTo(value);
            values[i].Span.CopyTo(value[(int)prefixes[i]..]);
            values[i] = new StoredBytes { Start = next, Length = value.Length };
            previous = value;
            next += value.Length;
        }

        previous.CopyTo(_previous);
        return _isFixed ? start : (byte*)values;
    }

    /// <summary>Goes through the whole page once, and returns the length of its longest value, which is at most that of the page.</summary>
    private static int CheckLengths(DeltaBinaryPacked prefixes, DeltaLengthByteArrayDecoder suffixes, int? fixedLength)
    {
        long* shared = stackalloc long[Selection.MostRows];
        (int longest, int length) = (0, 0);
        while (Math.Min(prefixes.Left, Selection.MostRows) is > 0 and int count)
        {
            prefixes.Read(shared, count);
            var rests = (StoredBytes*)suffixes.Read(count);
            for (int i = 0; i < count; i++)
            {
                length = (uint)shared[i] <= length ? (int)shared[i] + rests[i].Length : -1;
                longest =
                    length >= 0 && length == (fixedLength ?? length)
                        ? Math.Max(longest, length)
                        : throw new InvalidDataException("A page has a value of an impossible length.");
            }
        }

        return longest;
    }
}
