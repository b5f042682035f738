using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>
/// <see cref="RangeBoundaries.Find"/> for one array of boundaries in their default order, with no call through an interface. Keys often
/// come nearly sorted, so it first tries the range of the key before.
/// </summary>
internal sealed class RangeFinder
{
    private int _previous;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public int Find<TKey>(TKey[] boundaries, TKey key)
        where TKey : struct
    {
        (int low, int high) = (_previous, boundaries.Length);
        if ((low == 0 || IsAtOrBelow(boundaries[low - 1], key)) & (low == high || !IsAtOrBelow(boundaries[low], key)))
        {
            return low;
        }

        for (low = 0; low < high;)
        {
            int middle = (low + high) >>> 1;
            (low, high) = IsAtOrBelow(boundaries[middle], key) ? (middle + 1, high) : (low, middle);
        }

        return _previous = low;
    }

    /// <summary>The compiler keeps the branches of CompareTo, so the commonest types are compared by their operator.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static bool IsAtOrBelow<TKey>(TKey boundary, TKey key)
        where TKey : struct =>
        typeof(TKey) == typeof(long) ? (long)(object)boundary <= (long)(object)key
        : typeof(TKey) == typeof(int) ? (int)(object)boundary <= (int)(object)key
        : Comparer<TKey>.Default.Compare(boundary, key) <= 0;
}
