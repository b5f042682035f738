using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace DryadNet.Vertex;

/// <summary>Finds the values at given places of an order, in linear time and without sorting.</summary>
internal static class Quickselect
{
    private const int SortUpTo = 12;

    /// <summary>Reorders the values.</summary>
    public static Neighbours<TKey> Of<TKey>(Span<TKey> values, PercentilePlace place)
        where TKey : INumber<TKey>
    {
        int index = (int)place.Index;
        Select(values, index);
        TKey high = values[(int)place.Next];
        foreach (TKey later in place.Weight > 0 ? values[(index + 1)..] : [])
        {
            high = later < high ? later : high;
        }

        return new Neighbours<TKey>(values[index], high, place.Weight);
    }

    /// <summary>The value at a place of the order, or null if there is a NaN among them. It reorders the values.</summary>
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public static TKey? TryFind<TKey>(Span<TKey> values, int index)
        where TKey : struct, INumber<TKey>
    {
        foreach (TKey value in values)
        {
            if (TKey.IsNaN(value))
            {
                return null;
            }
        }

        Select(values, index);
        return values[index];
    }

    /// <summary>Afterwards the value at the index is in its sorted place, with none greater before it and none less after it.</summary>
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    private static void Select<TKey>(Span<TKey> values, int index)
        where TKey : INumber<TKey>
    {
        // Input that defeats the pivots again and again is sorted instead.
        for (int round = 0; values.Length > SortUpTo && round < 100; round++)
        {
            TKey pivot = Pivot(values, (ulong)round);
            int less = MoveToFront(values, pivot, takesEqual: false);
            if (index < less)
            {
                values = values[..less];
                continue;
            }

            if (less < values.Length / 8)
            {
                less += MoveToFront(values[less..], pivot, takesEqual: true);
                if (index < less)
                {
                    return;
                }
            }

            values = values[less..];
            index -= less;
        }

        values.Sort();
    }

    /// <summary>The median of three values from places that no pattern in the input is likely to follow.</summary>
    private static TKey Pivot<TKey>(Span<TKey> values, ulong round)
        where TKey : INumber<TKey>
    {
        ulong hash = StableHash.Of((round << 32) + (ulong)values.Length);
        TKey a = values[StableHash.Partition(hash, values.Length)],
            b = values[StableHash.Partition(hash << 21, values.Length)],
            c = values[StableHash.Partition(hash << 42, values.Length)];
        return TKey.Max(TKey.Min(a, b), TKey.Min(TKey.Max(a, b), c));
    }

    /// <summary>Every value is swapped, since a branch on random values would be mispredicted half of the time.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static int MoveToFront<TKey>(Span<TKey> values, TKey pivot, bool takesEqual)
        where TKey : INumber<TKey>
    {
        ref TKey first = ref MemoryMarshal.GetReference(values);
        nint front = 0;
        for (nint i = 0; i < values.Length; i++)
        {
            TKey value = Unsafe.Add(ref first, i);
            Unsafe.Add(ref first, i) = Unsafe.Add(ref first, front);
            Unsafe.Add(ref first, front) = value;
            front += Unsafe.BitCast<bool, byte>(takesEqual ? value <= pivot : value < pivot);
        }

        return (int)front;
    }
}
