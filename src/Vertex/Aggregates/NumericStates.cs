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
    private ulong _low;
    private long _high;

    public readonly long Total => _high == (long)_low >> 63 ? (long)_low : throw new OverflowException();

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

internal struct RealSumState : ISumState<RealSumState, double>
{
    public double Total;

    public void Add(double value) => Total += value;

    public void Merge(RealSumState other) => Total += other.Total;
}
