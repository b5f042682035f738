using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

// The default value of every state is that of an empty group, which is what an outer join leaves for a key without rows.

internal interface ISumState<TSelf, TValue>
{
    void Add(TValue value);

    void Merge(TSelf other);
}

internal struct AverageState<TSum, TValue>
    where TSum : struct, ISumState<TSum, TValue>
{
    public TSum Sum;
    public long Count;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Add(TValue value)
    {
        Sum.Add(value);
        Count++;
    }

    public void Merge(AverageState<TSum, TValue> other)
    {
        Sum.Merge(other.Sum);
        Count += other.Count;
    }
}

internal struct CountState
{
    public long Count;

    public void Add() => Count++;

    public void Merge(CountState other) => Count += other.Count;
}

/// <summary>A sum of ints or longs in 128 bits, so that only the total can overflow.</summary>
internal struct IntegerSumState : ISumState<IntegerSumState, long>
{
    // The sum is _low + _wraps * 2^64, where _low has a sign. Adding changes only _low, unless that wraps around.
    private long _low;
    private long _wraps;

    public readonly long Total => _wraps == 0 ? _low : throw new OverflowException();

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Add(long value)
    {
        long low = _low,
            sum = _low = low + value;
        if (((low ^ sum) & (value ^ sum)) < 0)
        {
            _wraps += (value >> 63) | 1;
        }
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Merge(IntegerSumState other)
    {
        Add(other._low);
        _wraps += other._wraps;
    }
}

internal struct RealSumState : ISumState<RealSumState, double>
{
    public double Total;

    public void Add(double value) => Total += value;

    public void Merge(RealSumState other) => Total += other.Total;
}
