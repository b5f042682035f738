using System.Runtime.CompilerServices;

namespace DryadNet.Storage.Parquet;

/// <summary>BYTE_STREAM_SPLIT: the first byte of every value, then the second byte of every value, and so on.</summary>
internal sealed unsafe class ByteStreamSplitDecoder : ValueDecoder
{
    private readonly PageBuffer _output;
    private readonly int _width;
    private readonly long _streamBytes;
    private ByteCursor _firstStream;

    public ByteStreamSplitDecoder(ByteCursor bytes, ColumnType type, PageBuffer output)
    {
        (_width, _output) = (WidthOf(type), output);
        _streamBytes = bytes.Left % _width == 0 ? bytes.Left / _width : throw new InvalidDataException("A page ends within a value.");
        _firstStream = bytes.Slice(_streamBytes);
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public override byte* Read(int count)
    {
        long width = _width;
        byte* stream = _firstStream.Take(count);
        byte* values = _output.Reserve(count * width);
        for (byte* first = values; first < values + width && count > 0; first++, stream += _streamBytes)
        {
            for (long i = 0; i < count; i++)
            {
                first[i * width] = stream[i];
            }
        }

        return values;
    }

    public override void Skip(int count) => _firstStream.Take(count);
}
