using System.Collections.Concurrent;
using System.Numerics;

namespace DryadNet.Vertex;

/// <summary>What generated code does with a window whose elements had to be collected. Each call in the code has its own site number.</summary>
internal static class CollectedWindow
{
    public static WindowRow<T> Row<T>(IEnumerable<T> elements, long rowNumber, long rank, long denseRank) =>
        new((Group<T>)elements, (int)(rowNumber - 1), rank, denseRank);

    /// <summary>A value of the whole window, computed for the first row that asks.</summary>
    public static TResult Once<T, TResult>(IEnumerable<T> elements, int site, Func<IEnumerable<T>, TResult> compute) =>
        (TResult)Kept((Group<T>)elements).GetOrAdd(site, static (_, call) => call.compute(call.elements), (compute, elements))!;

    /// <summary>A percentile of a frame, from that of the frame before. The function gives null for an element that is left out.</summary>
    public static Neighbours<TKey>? Percentile<T, TKey>(IEnumerable<T> frame, int site, Func<T, TKey?> key, bool slides, double fraction)
        where TKey : struct, INumber<TKey>
    {
        Percentiles.Checked(fraction);
        var slice = (GroupSlice<T>)frame;
        var values =
            (RollingPercentile<TKey>)Kept(slice.Group).GetOrAdd(site, static (_, slides) => new RollingPercentile<TKey>(slides), slides)!;
        lock (values)
        {
            values.MoveTo(slice, key);
            return values.At(fraction);
        }
    }

    public static long DistinctCount<T>(IEnumerable<T> frame, int site, Func<T, ulong?> hash, bool slides)
    {
        var slice = (GroupSlice<T>)frame;
        var hashes = (RollingDistinct)Kept(slice.Group).GetOrAdd(site, static (_, slides) => new RollingDistinct(slides), slides)!;
        lock (hashes)
        {
            hashes.MoveTo(slice, hash);
            return hashes.Estimate;
        }
    }

    private static ConcurrentDictionary<int, object?> Kept<T>(Group<T> window) => window.Results ??= new(concurrencyLevel: 1, capacity: 1);
}
