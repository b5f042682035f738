using DryadNet.Jobs;

namespace DryadNet.Scheduling.Model;

/// <summary>Sums of sizes. They saturate, since the splits of a generated source can be nearly as large as a long.</summary>
internal static class Sizes
{
    public static long Add(long left, long right)
    {
        long sum = unchecked(left + right);
        return sum < 0 ? long.MaxValue : sum;
    }

    public static PartitionSize Add(PartitionSize left, PartitionSize right) =>
        new(Add(left.Rows, right.Rows), Add(left.Bytes, right.Bytes));

    public static PartitionSize Sum(ReadOnlySpan<PartitionSize> sizes, out int largest)
    {
        long rows = 0,
            bytes = 0,
            most = -1;
        largest = 0;
        for (int i = 0; i < sizes.Length; i++)
        {
            rows = Add(rows, sizes[i].Rows);
            bytes = Add(bytes, sizes[i].Bytes);
            if (sizes[i].Bytes > most)
            {
                (most, largest) = (sizes[i].Bytes, i);
            }
        }

        return new PartitionSize(rows, bytes);
    }

    /// <summary>Adds or subtracts buckets that were really written, which cannot overflow.</summary>
    public static void Accumulate(PartitionSize[] totals, PartitionSize[] sizes, int sign)
    {
        for (int i = 0; i < sizes.Length; i++)
        {
            totals[i] = new PartitionSize(totals[i].Rows + (sign * sizes[i].Rows), totals[i].Bytes + (sign * sizes[i].Bytes));
        }
    }

    /// <summary>The work that a partition stands for: its bytes, and at least 1 unless it is empty.</summary>
    public static double Weight(PartitionSize size) => size.Rows > 0 ? Math.Max(size.Bytes, 1) : size.Bytes;
}
