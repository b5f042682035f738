using System.Numerics;
using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>Evenly spaced values, from which the place of a percentile is guessed. A bad guess costs time, and never changes the answer.</summary>
internal struct SpacedSample<TKey>
    where TKey : INumber<TKey>
{
    private const int MostValues = 16 << 10;

    /// <summary>How far the bounds lie from the guess, in rank: several times the error of a sample of this size.</summary>
    private const double Margin = 0.02;

    private List<TKey>? _values;
    private int _halvings;
    private long _untilNext;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Add(TKey key)
    {
        if (--_untilNext < 0)
        {
            Keep(key);
        }
    }

    public void Merge(SpacedSample<TKey> other)
    {
        // Each of the other's values stands for as many as it was picked from.
        foreach (TKey key in other._values ?? [])
        {
            for (long weight = 1L << other._halvings; (_untilNext -= weight) < 0;)
            {
                weight = -_untilNext - 1;
                Keep(key);
            }
        }
    }

    public readonly Bracket<TKey> Around(double fraction)
    {
        TKey[] sorted = [.. _values ?? [TKey.Zero]];
        Array.Sort(sorted);
        TKey At(double place) => sorted[(int)(Math.Clamp(place, 0, 1) * (sorted.Length - 1))];
        return new Bracket<TKey> { Low = At(fraction - Margin), High = At(fraction + Margin) };
    }

    private void Keep(TKey key)
    {
        (_values ??= []).Add(key);
        if (_values.Count == MostValues)
        {
            _values = [.. _values.Where((_, i) => i % 2 == 1)];
            _halvings++;
        }

        _untilNext = (1L << _halvings) - 1;
    }
}
