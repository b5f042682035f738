namespace DryadNet.Storage.Parquet;

/// <summary>DELTA_LENGTH_BYTE_ARRAY: all the lengths as differences, then all the bytes.</summary>
internal sealed unsafe class DeltaLengthByteArrayDecoder : ValueDecoder
{
    private readonly PageBuffer _output;
    private DeltaBinaryPacked _lengths;
    private ByteCursor _bytes;

    public DeltaLengthByteArrayDecoder(ByteCursor bytes, int mostValues, PageBuffer output)
    {
        (_lengths, _output) = (new DeltaBinaryPacked(bytes, mostValues), output);
        _bytes = _lengths.Rest();
    }

    public override byte* Read(int count)
    {
        var values = (StoredBytes*)_output.Reserve((long)count * (sizeof(StoredBytes) + sizeof(long)));
        var lengths = (long*)(values + count);
        _lengths.Read(lengths, count);
        for (int i = 0; i < count; i++)
        {
            values[i].Length = (int)lengths[i];
            values[i].Start = _bytes.Take(values[i].Length);
        }

        return (byte*)values;
    }
}
