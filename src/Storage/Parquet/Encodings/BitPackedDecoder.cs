namespace DryadNet.Storage.Parquet;

/// <summary>BIT_PACKED, which only old files use, and only for levels. Unlike everywhere else, a value's highest bit comes first.</summary>
internal sealed class BitPackedDecoder(ByteCursor bytes, int width) : LevelDecoder
{
    private ByteCursor _bytes = bytes;
    private int _bits;
    private int _bitCount;

    public override void Read(Span<int> values)
    {
        foreach (ref int value in values)
        {
            for (; _bitCount < width; _bitCount += 8)
            {
                _bits = (_bits << 8) | _bytes.ReadByte();
            }

            _bitCount -= width;
            value = (_bits >> _bitCount) & ((1 << width) - 1);
        }
    }
}
