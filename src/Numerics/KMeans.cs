using MathNet.Numerics.LinearAlgebra;

namespace DryadNet.Numerics;

/// <summary>Centres that make the squared distances of the rows from their nearest centre small. A query may capture it.</summary>
public sealed class KMeans
{
    private readonly double[][] _centres;

    private KMeans(double[][] centres, long[] counts, double[] costs) => (_centres, Counts, Costs) = (centres, counts, costs);

    /// <summary>The centres, one in each row.</summary>
    public Matrix<double> Centers => Matrix<double>.Build.DenseOfRowArrays(_centres);

    /// <summary>How many rows are nearest to each centre.</summary>
    public IReadOnlyList<long> Counts { get; }

    /// <summary>The sum of the squared distances in each round. The last is that of <see cref="Centers"/>.</summary>
    public IReadOnlyList<double> Costs { get; }

    /// <summary>Lloyd's algorithm, with one job for each round, started by k-means++ on a sample.</summary>
    /// <exception cref="ArgumentException">There are fewer different rows than clusters.</exception>
    public static KMeans Fit(
        DistributedMatrix points,
        int clusters,
        FitOptions? options = null,
        CancellationToken cancellationToken = default
    )
    {
        ArgumentNullException.ThrowIfNull(points);
        options = FitOptions.Checked(options);
        double[][] centres = Seeding.Centres(points, clusters, nameof(clusters), options.Seed, cancellationToken);
        List<double> costs = [];
        while (true)
        {
            ClusterSums sums = Round(points, centres, cancellationToken);
            Finite.RequireResults(sums.Cost);
            costs.Add(sums.Cost);
            if (
                costs.Count == options.MaxRounds
                || (costs is [.., var before, var now] && Math.Abs(before - now) < options.Tolerance * before)
                || sums.Cost == 0
            )
            {
                return new KMeans(centres, sums.Counts, [.. costs]);
            }

            centres = sums.Means();
        }
    }

    /// <summary>The index of the centre nearest to a point.</summary>
    public int Predict(double[] point)
    {
        Finite.RequirePoint(point, _centres[0].Length, nameof(point));
        return Dense.Nearest(_centres, point).Index;
    }

    private static ClusterSums Round(DistributedMatrix points, double[][] centres, CancellationToken cancellationToken) =>
        points.Rows.Fold(
            () => new ClusterSums(centres),
            (sums, row) => sums.Add(row),
            (sums, other) => sums.Merge(other),
            cancellationToken
        );
}
