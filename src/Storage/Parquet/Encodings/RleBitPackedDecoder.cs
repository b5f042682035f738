using System.Runtime.CompilerServices;

namespace DryadNet.Storage.Parquet;

/// <summary>
/// The hybrid of run-length encoding and bit packing that the format calls RLE, for levels, dictionary codes and Booleans. Each run
/// either repeats one value, or packs groups of eight.
/// </summary>
internal sealed unsafe class RleBitPackedDecoder : LevelDecoder
{
    private readonly BitPacking _packing;
    private readonly int _width;
    private ByteCursor _bytes;

    // Null in a run that repeats a value.
    private byte* _packed;
    private int _repeated;
    private long _length;
    private long _next;

    public RleBitPackedDecoder(ByteCursor bytes, int width)
    {
        _width = width <= 32 ? width : throw new InvalidDataException("A page's codes have more than 32 bits.");
        (_bytes, _packing) = (bytes, new BitPacking(width));
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public override void Read(Span<int> values)
    {
        fixed (int* start = values)
        {
            for (int done = 0, count; done < values.Length; done += count, _next += count)
            {
                Reach();
                count = (int)Math.Min(values.Length - done, _length - _next);
                if (_packed is null)
                {
                    new Span<int>(start + done, count).Fill(_repeated);
                }
                else
                {
                    _packing.Unpack(_packed, _next, start + done, count);
                }
            }
        }
    }

    /// <summary>Reads only the values at some ascending indexes, each into its own place, moves past the last, and returns the greatest.</summary>
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public uint Pick(ReadOnlySpan<int> indexes, Span<int> values)
    {
        (int position, uint greatest) = (0, 0);
        foreach (int index in indexes)
        {
            _next += index - position;
            Reach();
            int value = values[index] = _packed is null ? _repeated : (int)BitPacking.At(_packed, _next, _width);
            (position, greatest) = (index + 1, Math.Max(greatest, (uint)value));
            _next++;
        }

        return greatest;
    }

    /// <summary>The runs that this passes are not looked at until a later value is needed.</summary>
    public void Skip(int count) => _next += count;

    public override bool SkipIfAll(int value, int count)
    {
        Reach();
        bool isRun = _packed is null && _repeated == value && _length - _next >= count;
        _next += isRun ? count : 0;
        return isRun;
    }

    /// <summary>Moves on to the run that holds the next value.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private void Reach()
    {
        while (_next >= _length)
        {
            NextRun();
        }
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    private void NextRun()
    {
        ulong header = _bytes.ReadVarint();
        long count = header <= uint.MaxValue ? (long)(header >> 1) : throw new InvalidDataException("A run of values is too long.");
        _next -= _length;
        if ((header & 1) == 0)
        {
            _packed = null;
            _repeated = (int)BitPacking.At(_bytes.Take((_width + 7) >> 3), 0, _width);
            _length = count;
        }
        else
        {
            // Some writers end the last group where its values end.
            long bytes = Math.Min(count * _width, _bytes.Left);
            _packed = _bytes.Take(bytes);
            _length = bytes == count * _width ? count * 8 : bytes * 8 / _width;
        }
    }
}
