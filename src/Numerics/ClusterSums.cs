using System.Numerics.Tensors;

namespace DryadNet.Numerics;

/// <summary>
/// What one round of k-means gathers: for each centre, the number of the rows nearest to it and the sum of their offsets from it. Sums of
/// the rows themselves would lose the digits of points far from zero.
/// </summary>
internal sealed class ClusterSums(double[][] centres)
{
    private readonly double[][] _sums = Array.ConvertAll(centres, centre => new double[centre.Length]);
    private readonly double[] _offset = new double[centres[0].Length];

    public long[] Counts { get; } = new long[centres.Length];

    public double Cost { get; private set; }

    public ClusterSums Add(double[] row)
    {
        (int nearest, double squared) = Dense.Nearest(centres, row);
        TensorPrimitives.Subtract(row, centres[nearest], _offset);
        Dense.AddInto(_sums[nearest], _offset);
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
    public double[][] Means() => [.. _sums.Select((sum, i) => Dense.Sum(centres[i], Dense.Scaled(sum, 1.0 / Math.Max(Counts[i], 1))))];
}
