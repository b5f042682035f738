using System.Numerics;
using System.Runtime.InteropServices;

namespace DryadNet.Vertex;

/// <summary>Percentiles of collected values, in bounded memory.</summary>
internal static class ExactPercentile
{
    /// <summary>Values that are read from scratch are narrowed down to so many before they are loaded.</summary>
    private const int MostLoaded = 32 << 10;

    /// <summary>Of the values of a group, or null if it has none.</summary>
    public static Neighbours<TKey>? Of<TKey>(IEnumerable<TKey> keys, double fraction)
        where TKey : INumber<TKey>
    {
        var group = (Group<TKey>)keys;
        var place = PercentilePlace.Of(group.Count, fraction);
        if (group.Count <= 16)
        {
            return group.Count == 0 ? null : Find(group, group.Count, place);
        }

        // Every row of a window, or of a query with a subquery, asks the same group.
        if (group.LatestPercentiles is not Known<TKey> known || !known.TryFind(fraction, out Neighbours<TKey> found))
        {
            found = Find(group, group.Count, place);
            group.LatestPercentiles = new Known<TKey>(fraction, found, group.LatestPercentiles as Known<TKey>);
        }

        return found;
    }

    public static Neighbours<TKey> Find<TKey>(IEnumerable<TKey> keys, long count, PercentilePlace place)
        where TKey : INumber<TKey>
    {
        if (keys is Group<TKey> { InMemory: { IsEmpty: false } cells })
        {
            // The group's order is not this operator's to change.
            var copy = Page.Rent<Cell<TKey>>(cells.Length);
            cells.CopyTo(copy.Span<Cell<TKey>>(cells.Length));
            Neighbours<TKey> found = Quickselect.Of(MemoryMarshal.CreateSpan(ref copy.At<Cell<TKey>>(0).Value, cells.Length), place);
            copy.Free();
            return found;
        }

        if (count <= MostLoaded)
        {
            return Quickselect.Of<TKey>(keys.ToArray(), place);
        }

        SpacedSample<TKey> sample = default;
        foreach (TKey key in keys)
        {
            sample.Add(key);
        }

        Bracket<TKey> bracket = sample.Around((double)place.Index / count);
        foreach (TKey key in keys)
        {
            bracket.Add(key, bracket.Low, bracket.High);
        }

        bracket = bracket.Seeking(place);
        return bracket.Among(keys.Where(key => bracket.Wants(key)))!.Value;
    }

    private sealed record Known<TKey>(double Fraction, Neighbours<TKey> Found, Known<TKey>? Earlier)
    {
        public bool TryFind(double fraction, out Neighbours<TKey> found)
        {
            found = Found;
            return Fraction == fraction || Earlier?.TryFind(fraction, out found) == true;
        }
    }
}
