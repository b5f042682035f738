using System.IO.Hashing;
using System.Runtime.InteropServices;

namespace DryadNet.Numerics;

/// <summary>Starting centres: the best of several runs of k-means++ on a sample that the client holds.</summary>
internal static class Seeding
{
    private const int MostClusters = 10_000;
    private const int SampleRows = 2000;
    private const int Tries = 8;
    private const int Refinements = 5;

    /// <summary>A try takes one core for a time that grows with the square of the clusters, so more than these get only one.</summary>
    private const int MostClustersToRetry = 500;

    public static double[][] Centres(DistributedMatrix points, int count, string parameter, int seed, CancellationToken cancellationToken)
    {
        ArgumentOutOfRangeException.ThrowIfNegativeOrZero(count, parameter);
        ArgumentOutOfRangeException.ThrowIfGreaterThan(count, MostClusters, parameter);
        int size = Math.Max(SampleRows, 4 * count);
        double[][] sample = points
            .Rows.Fold(() => new Sample(size, seed), (kept, row) => kept.Add(row), (kept, other) => kept.Merge(other), cancellationToken)
            .Rows();
        if (sample.Length < count)
        {
            throw new ArgumentException(
                $"{count:N0} clusters need as many different rows, but the matrix has {sample.Length:N0}.",
                parameter
            );
        }

        var random = new Random(seed);
        return Enumerable
            .Range(0, count <= MostClustersToRetry ? Tries : 1)
            .Select(_ => Refine(Spread(sample, count, random), sample, cancellationToken))
            .MinBy(result => result.Cost)
            .Centres;
    }

    /// <summary>Draws each centre with a chance in proportion to its squared distance from those before it.</summary>
    private static double[][] Spread(double[][] sample, int count, Random random)
    {
        List<double[]> centres = [sample[random.Next(sample.Length)]];
        double[] squares = Array.ConvertAll(sample, _ => double.PositiveInfinity);
        while (centres.Count < count)
        {
            double[][] newest = [centres[^1]];
            for (int i = 0; i < sample.Length; i++)
            {
                squares[i] = Math.Min(squares[i], Dense.Nearest(newest, sample[i]).Squared);
            }

            double left = random.NextDouble() * squares.Sum();
            centres.Add(sample[Math.Max(Array.FindIndex(squares, square => (left -= square) < 0), 0)]);
        }

        return [.. centres];
    }

    private static (double[][] Centres, double Cost) Refine(double[][] centres, double[][] sample, CancellationToken cancellationToken)
    {
        double cost = 0;
        for (int round = 0; round < Refinements; round++)
        {
            cancellationToken.ThrowIfCancellationRequested();
            ClusterSums sums = sample.Aggregate(new ClusterSums(centres), (sum, row) => sum.Add(row));
            (centres, cost) = (sums.Means(), sums.Cost);
        }

        return (centres, cost);
    }

    /// <summary>The different rows with the least hashes, which do not depend on how the rows are divided or ordered.</summary>
    private sealed class Sample(int size, int seed)
    {
        private Dictionary<ulong, double[]> _rows = [];
        private ulong _greatest = ulong.MaxValue;

        public Sample Add(double[] row)
        {
            ulong hash = XxHash3.HashToUInt64(MemoryMarshal.AsBytes(row.AsSpan()), seed);
            if (hash <= _greatest && _rows.TryAdd(hash, row) && _rows.Count == 2 * size)
            {
                _rows = Least().ToDictionary();
                _greatest = _rows.Keys.Max();
            }

            return this;
        }

        public Sample Merge(Sample other) => other._rows.Values.Aggregate(this, (kept, row) => kept.Add(row));

        public double[][] Rows() => [.. Least().Select(pair => pair.Value)];

        private IEnumerable<KeyValuePair<ulong, double[]>> Least() => _rows.OrderBy(pair => pair.Key).Take(size);
    }
}
