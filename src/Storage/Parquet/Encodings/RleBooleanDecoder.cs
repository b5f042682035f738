namespace DryadNet.Storage.Parquet;

/// <summary>RLE for Boolean values: the length of the runs in bytes, then the runs.</summary>
internal sealed unsafe class RleBooleanDecoder(ByteCursor bytes, PageBuffer output) : ValueDecoder
{
    private readonly RleBitPackedDecoder _runs = new(bytes.Slice(bytes.ReadInt32()), 1);

    public override byte* Read(int count)
    {
        byte* values = output.Reserve((long)count * sizeof(int));
        _runs.Read(new Span<int>(values, count));
        for (int i = 0; i < count; i++)
        {
            values[i] = (byte)((int*)values)[i];
        }

        return values;
    }

    public override void Skip(int count) => _runs.Skip(count);
}
