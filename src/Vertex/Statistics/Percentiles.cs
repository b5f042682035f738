using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>Where a percentile lies among sorted values: at this index from zero, and so far on the way to the next.</summary>
internal readonly record struct PercentilePlace(long Index, double Weight)
{
    public static PercentilePlace Of(long count, double fraction)
    {
        double place = Percentiles.Checked(fraction) * (count - 1);
        return new PercentilePlace((long)place, place - Math.Floor(place));
    }

    /// <summary>The index of the other value that it needs, which is its own if it falls on one.</summary>
    public long Next => Weight > 0 ? Index + 1 : Index;
}

/// <summary>The two values that a percentile lies between. Doubles are handled as their <see cref="Percentiles.Key"/>s.</summary>
internal readonly record struct Neighbours<TKey>(TKey Low, TKey High, double Weight);

internal static class Percentiles
{
    public static double Checked(double fraction) =>
        fraction is >= 0 and <= 1
            ? fraction
            : throw new ArgumentOutOfRangeException(nameof(fraction), fraction, "A percentile is from 0 to 1: the median is 0.5.");

    /// <summary>An integer that ascends with a double. NaN comes first, as it does in LINQ's Order.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static long Key(double value) => double.IsNaN(value) ? long.MinValue + 1 : Flip(BitConverter.DoubleToInt64Bits(value));

    public static double Interpolate(Neighbours<long> keys)
    {
        (double low, double high) = (ValueOf(keys.Low), ValueOf(keys.High));
        return keys.Low == keys.High ? low
            : double.IsFinite(high - low) ? low + ((high - low) * keys.Weight)
            : (low * (1 - keys.Weight)) + (high * keys.Weight);
    }

    /// <summary>Equal decimals may differ in their trailing zeros, so the result has none, whichever of them was picked.</summary>
    public static decimal Interpolate(Neighbours<decimal> values)
    {
        (decimal low, decimal high, decimal weight) = (values.Low, values.High, (decimal)values.Weight);
        decimal between = low < 0 == high < 0 ? low + ((high - low) * weight) : (low * (1 - weight)) + (high * weight);
        while (between.Scale > 0 && decimal.Round(between, between.Scale - 1) is var shorter && shorter == between)
        {
            between = shorter;
        }

        return between;
    }

    private static double ValueOf(long key) => key == long.MinValue + 1 ? double.NaN : BitConverter.Int64BitsToDouble(Flip(key));

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static long Flip(long bits) => bits ^ (long)((ulong)(bits >> 63) >> 1);
}
