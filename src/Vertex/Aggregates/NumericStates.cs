using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

// The default value of every state is that of an empty group, which is what an outer join leaves for a key without rows.

internal struct CountState
{
    public long Count;

    public void Add() => Count++;

    public void Merge(CountState other) => Count += other.Count;
}

/// <summary>A sum of ints or longs in 128 bits, so that only the total can overflow.</summary>
internal struct IntegerSumState
{
    private ulong _low;
    private long _high;

    public readonly long Int64 => _high == (long)_low >> 63 ? (long)_low : throw new OverflowException();

    public readonly int Int32 => checked((int)Int64);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Add(long value) => Merge(new IntegerSumState { _low = (ulong)value, _high = value >> 63 });

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Merge(IntegerSumState other)
    {
        ulong low = _low + other._low;
        _high += other._high + (low < other._low ? 1 : 0);
        _low = low;
    }
}

internal struct RealSumState
{
    public double Total;

    public void Add(double value) => Total += value;

    public void Merge(RealSumState other) => Total += other.Total;
}
