using System.Numerics;
using System.Runtime.InteropServices;
using DryadNet.Vertex;

namespace DryadNet.Statistics;

/// <summary>What <see cref="DryadStatistics"/> means for a sequence. Null values are left out, and the result is null if none is left.</summary>
internal static class InMemoryStatistics
{
    public static double? Percentile(IEnumerable<double?> values, double fraction) =>
        Around(values.OfType<double>().Select(Percentiles.Key), fraction) is { } keys ? Percentiles.Interpolate(keys) : null;

    public static decimal? Percentile(IEnumerable<decimal?> values, double fraction) =>
        Around(values.OfType<decimal>(), fraction) is { } around ? Percentiles.Interpolate(around) : null;

    public static double? ApproximatePercentile(IEnumerable<double?> values, double fraction)
    {
        QuantileState state = default;
        foreach (double value in values.OfType<double>())
        {
            state.Add(Percentiles.Key(value));
        }

        return state.At(fraction) is { } keys ? Percentiles.Interpolate(keys) : null;
    }

    public static double? StandardDeviation(IEnumerable<double?> values)
    {
        DeviationState state = default;
        foreach (double value in values.OfType<double>())
        {
            state.Add(value);
        }

        return state.Count == 0 ? null : state.Deviation;
    }

    public static long ApproximateDistinctCount<TKey>(IEnumerable<TKey> keys, IEqualityComparer<TKey>? comparer)
    {
        if (DistinctHash.Refusal(typeof(TKey), comparer) is { } reason)
        {
            throw new ArgumentException($"ApproximateDistinctCount cannot use its key: {reason}.", nameof(keys));
        }

        DistinctState state = default;
        foreach (TKey key in keys)
        {
            state.Add(DistinctHash<TKey>.Of(key, comparer));
        }

        return state.Estimate;
    }

    private static Neighbours<TKey>? Around<TKey>(IEnumerable<TKey> keys, double fraction)
        where TKey : INumber<TKey>
    {
        Percentiles.Checked(fraction);
        List<TKey> all = [.. keys];
        return all.Count == 0 ? null : Quickselect.Of(CollectionsMarshal.AsSpan(all), PercentilePlace.Of(all.Count, fraction));
    }
}
