namespace DryadNet.Numerics;

/// <summary>What one round of k-means gathers: for each centre, the sum and number of the rows nearest to it.</summary>
internal sealed class ClusterSums(double[][] centres)
{
    private readonly double[][] _sums = Array.ConvertAll(centres, centre => new double[centre.Length]);

    public long[] Counts { get; } = new long[centres.Length];

    public double Cost { get; private set; }

    public ClusterSums Add(double[] row)
    {
        (int nearest, double squared) = Dense.Nearest(centres, row);
        Dense.AddInto(_sums[nearest], row);
        Counts[nearest]++;
        Cost += squared;
        return this;
    }

    public ClusterSums Merge(ClusterSums other)
    {
        for (int i = 0; i < _sums.Length; i++)
        {
            Dense.AddInto(_sums[i], other._sums[i]);
            Counts[i] += other.Counts[i];
        }

        Cost += other.Cost;
        return this;
    }

    /// <summary>The next centres. One without rows stays where it is.</summary>
    public double[][] Means() => [.. _sums.Select((sum, i) => Counts[i] == 0 ? centres[i] : Dense.Scaled(sum, 1.0 / Counts[i]))];
}
