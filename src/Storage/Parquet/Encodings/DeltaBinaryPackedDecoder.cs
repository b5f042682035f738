using System.Runtime.CompilerServices;

namespace DryadNet.Storage.Parquet;

/// <summary>DELTA_BINARY_PACKED for a column of integers.</summary>
internal sealed unsafe class DeltaBinaryPackedDecoder(DeltaBinaryPacked numbers, ColumnType type, PageBuffer output) : ValueDecoder
{
    private DeltaBinaryPacked _numbers = numbers;

    public override byte* Read(int count)
    {
        var values = (long*)output.Reserve((long)count * sizeof(long));
        _numbers.Read(values, count);
        for (int i = 0, narrowed = type.Stored == StoredType.Int32 ? count : 0; i < narrowed; i++)
        {
            ((int*)values)[i] = (int)values[i];
        }

        return (byte*)values;
    }
}

/// <summary>
/// A position in numbers that are stored as the first one and then differences. A block has its least difference, and miniblocks that pack
/// what each difference adds to that, at a width of their own. Sums wrap around, so numbers of 32 bits are the low half of these.
/// </summary>
internal unsafe struct DeltaBinaryPacked
{
    private const int LongestBlock = 1 << 24;

    private readonly int _miniblocks;
    private readonly int _miniblockLength;
    private ByteCursor _bytes;
    private long _last;
    private long _leastDelta;
    private byte* _widths;
    private int _nextMiniblock;
    private byte* _packed;
    private int _width;
    private int _next;
    private bool _hasStarted;

    /// <param name="bytes">The encoded numbers, and whatever follows them.</param>
    /// <param name="mostNumbers">How many the page can have.</param>
    public DeltaBinaryPacked(ByteCursor bytes, int mostNumbers)
    {
        (ulong block, ulong miniblocks, ulong count) = (bytes.ReadVarint(), bytes.ReadVarint(), bytes.ReadVarint());
        if (
            block is 0 or > LongestBlock
            || miniblocks is 0 or > LongestBlock
            || block % (miniblocks * 8) != 0
            || count > (ulong)mostNumbers
        )
        {
            throw new InvalidDataException("A page of differences has a header that is not valid.");
        }

        (_miniblocks, _miniblockLength, Left) = ((int)miniblocks, (int)(block / miniblocks), (int)count);
        (_nextMiniblock, _next, _last) = (_miniblocks, _miniblockLength, bytes.ReadZigZag());
        _bytes = bytes;
    }

    /// <summary>How many numbers have not been read.</summary>
    public int Left { get; private set; }

    /// <summary>The bytes that follow the numbers, of which none has been read yet.</summary>
    public readonly ByteCursor Rest()
    {
        DeltaBinaryPacked ahead = this;
        for (ahead.Left--; ahead.Left > 0; ahead.Left -= _miniblockLength)
        {
            ahead.NextMiniblock();
        }

        return ahead._bytes;
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public void Read(long* values, int count)
    {
        long* end = count <= Left ? values + count : throw new InvalidDataException("A page has too few values.");
        if (!_hasStarted && count > 0)
        {
            *values++ = _last;
            (_hasStarted, Left) = (true, Left - 1);
        }

        while (values < end)
        {
            if (_next == _miniblockLength)
            {
                NextMiniblock();
            }

            (long last, long least, int width, int first) = (_last, _leastDelta, _width, _next);
            int taken = (int)Math.Min(end - values, _miniblockLength - first);
            byte* packed = _packed;
            for (int i = 0; i < taken; i++)
            {
                values[i] = last += least + (long)BitPacking.At(packed, first + i, width);
            }

            values += taken;
            (_last, _next, Left) = (last, first + taken, Left - taken);
        }
    }

    private void NextMiniblock()
    {
        if (_nextMiniblock == _miniblocks)
        {
            (_leastDelta, _nextMiniblock) = (_bytes.ReadZigZag(), 0);
            _widths = _bytes.Take(_miniblocks);
        }

        (_width, _next) = (_widths[_nextMiniblock++], 0);
        if (_width > 64)
        {
            throw new InvalidDataException("A page's differences have more than 64 bits.");
        }

        // The last miniblock should be padded to its full length, which some writers leave out at the end of a page.
        long needed = (((long)Math.Min(Left, _miniblockLength) * _width) + 7) / 8;
        _packed = _bytes.Take(Math.Max(needed, Math.Min((long)_miniblockLength * _width / 8, _bytes.Left)));
    }
}
