using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace DryadNet.Vertex;

/// <summary>A row's place, and the leading part of its key.</summary>
[StructLayout(LayoutKind.Sequential, Pack = 4)]
internal struct SortEntry
{
    public ulong Prefix;
    public int Index;
}

/// <summary>A stable radix sort that starts at the highest bit in which the prefixes differ.</summary>
internal static class PrefixSort
{
    private const int InsertionSortUpTo = 24;
    private const int MaxDigitBits = 11;

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    [SkipLocalsInit]
    public static void Sort(Span<SortEntry> entries, Span<SortEntry> spare)
    {
        if (entries.Length <= InsertionSortUpTo)
        {
            InsertionSort(entries);
            return;
        }

        (ulong least, ulong most, bool sorted) = (ulong.MaxValue, 0, true);
        foreach (ref SortEntry entry in entries)
        {
            sorted &= entry.Prefix >= most;
            least = Math.Min(least, entry.Prefix);
            most = Math.Max(most, entry.Prefix);
        }

        if (sorted)
        {
            return;
        }

        int bits = Math.Min(MaxDigitBits, BitOperations.Log2((uint)entries.Length) + 1);
        int shift = Math.Max(0, BitOperations.Log2(most - least) + 1 - bits);
        Span<int> ends = stackalloc int[(int)((most - least) >> shift) + 1];
        ends.Clear();
        foreach (ref SortEntry entry in entries)
        {
            ends[(int)((entry.Prefix - least) >> shift)]++;
        }

        for (int digit = 0, start = 0; digit < ends.Length; digit++)
        {
            (ends[digit], start) = (start, start + ends[digit]);
        }

        entries.CopyTo(spare);
        foreach (ref SortEntry entry in spare[..entries.Length])
        {
            entries[ends[(int)((entry.Prefix - least) >> shift)]++] = entry;
        }

        for (int digit = 0, start = 0; shift > 0 && digit < ends.Length; start = ends[digit++])
        {
            if (ends[digit] - start > InsertionSortUpTo)
            {
                Sort(entries[start..ends[digit]], spare);
            }
            else if (ends[digit] - start > 1)
            {
                InsertionSort(entries[start..ends[digit]]);
            }
        }
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static void InsertionSort(Span<SortEntry> entries)
    {
        for (int i = 1; i < entries.Length; i++)
        {
            SortEntry entry = entries[i];
            int to = i;
            for (; to > 0 && entries[to - 1].Prefix > entry.Prefix; to--)
            {
                entries[to] = entries[to - 1];
            }

            entries[to] = entry;
        }
    }
}
