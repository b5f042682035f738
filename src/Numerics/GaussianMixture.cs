using System.Numerics.Tensors;
using MathNet.Numerics.LinearAlgebra;

namespace DryadNet.Numerics;

/// <summary>Normal distributions with full covariances, mixed so that the rows are likely. A query may capture it.</summary>
public sealed class GaussianMixture
{
    private readonly Gaussian[] _components;

    private GaussianMixture(Gaussian[] components, double[] logLikelihoods) => (_components, LogLikelihoods) = (components, logLikelihoods);

    /// <summary>Each component's share of the rows.</summary>
    public IReadOnlyList<double> Weights => Array.ConvertAll(_components, component => component.Weight);

    /// <summary>The components' means, one in each row.</summary>
    public Matrix<double> Means => Matrix<double>.Build.DenseOfRowArrays(_components.Select(component => component.Mean));

    /// <summary>The components' covariances.</summary>
    public IReadOnlyList<Matrix<double>> Covariances =>
        Array.ConvertAll(_components, component => Matrix<double>.Build.DenseOfRowArrays(component.Covariance));

    /// <summary>The log-likelihood of all rows in each round. The last is this mixture's.</summary>
    public IReadOnlyList<double> LogLikelihoods { get; }

    /// <summary>Expectation-maximization, with one job for each round, started from the clusters of k-means on a sample.</summary>
    /// <exception cref="ArgumentException">There are fewer different rows than components.</exception>
    public static GaussianMixture Fit(
        DistributedMatrix points,
        int components,
        FitOptions? options = null,
        CancellationToken cancellationToken = default
    )
    {
        ArgumentNullException.ThrowIfNull(points);
        options = FitOptions.Checked(options);
        double[][] centres = Seeding.Centres(points, components, nameof(components), options.Seed, cancellationToken);
        Moments[] clusters = Round(points, () => new Expectation(centres, null), cancellationToken).Parts;
        Vector<double> units = Units(clusters);

        List<double> logLikelihoods = [];
        while (true)
        {
            Gaussian[] mixture = Array.ConvertAll(
                clusters,
                part => new Gaussian(part.Weight / points.RowCount, part.Mean, part.Scatter() / (part.Weight > 0 ? part.Weight : 1), units)
            );
            Expectation expected = Round(points, () => new Expectation(centres, mixture), cancellationToken);
            Finite.RequireResults(expected.LogLikelihood);
            logLikelihoods.Add(expected.LogLikelihood);
            if (
                logLikelihoods.Count == options.MaxRounds
                || (logLikelihoods is [.., var before, var now] && Math.Abs(now - before) < options.Tolerance * points.RowCount)
            )
            {
                return new GaussianMixture(mixture, [.. logLikelihoods]);
            }

            clusters = expected.Parts;
        }
    }

    /// <summary>How likely each component is to have made a point.</summary>
    public double[] Probabilities(double[] point)
    {
        Finite.RequirePoint(point, _components[0].Mean.Length, nameof(point));
        double[] shares = new double[_components.Length];
        Gaussian.Share(_components, point, shares);
        return shares;
    }

    /// <summary>The index of the component that is likeliest to have made a point.</summary>
    public int Predict(double[] point) => TensorPrimitives.IndexOfMax<double>(Probabilities(point));

    /// <summary>Each column's standard deviation within the clusters; where that is zero, over all rows; and for a constant column, 1.</summary>
    private static Vector<double> Units(Moments[] clusters)
    {
        Moments all = clusters.Aggregate(new Moments(clusters[0].Mean.Length), (sum, cluster) => sum.Merge(cluster));
        Vector<double> within = clusters.Select(cluster => cluster.Scatter().Diagonal()).Aggregate((a, b) => a + b) / all.Weight;
        Vector<double> overall = all.Scatter().Diagonal() / all.Weight;
        return within.MapIndexed(
            (i, variance) =>
                Math.Sqrt(
                    variance > 0 ? variance
                    : overall[i] > 0 ? overall[i]
                    : 1
                ),
            Zeros.Include
        );
    }

    private static Expectation Round(DistributedMatrix points, Func<Expectation> start, CancellationToken cancellationToken) =>
        points.Rows.Fold(start, (sum, row) => sum.Add(row), (sum, other) => sum.Merge(other), cancellationToken);

    /// <summary>Shares each row among the components of a mixture, or before there is one, gives it to the nearest centre.</summary>
    private sealed class Expectation(double[][] centres, Gaussian[]? mixture)
    {
        private readonly double[] _shares = new double[centres.Length];

        public Moments[] Parts { get; } = Array.ConvertAll(centres, centre => new Moments(centre.Length));

        public double LogLikelihood { get; private set; }

        public Expectation Add(double[] row)
        {
            if (mixture is null)
            {
                Parts[Dense.Nearest(centres, row).Index].Add(row, 1);
                return this;
            }

            LogLikelihood += Gaussian.Share(mixture, row, _shares);
            for (int i = 0; i < Parts.Length; i++)
            {
                Parts[i].Add(row, _shares[i]);
            }

            return this;
        }

        public Expectation Merge(Expectation other)
        {
            for (int i = 0; i < Parts.Length; i++)
            {
                Parts[i].Merge(other.Parts[i]);
            }

            LogLikelihood += other.LogLikelihood;
            return this;
        }
    }
}
