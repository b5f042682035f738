using MathNet.Numerics.Distributions;
using MathNet.Numerics.LinearAlgebra;
using static DryadNet.Numerics.Tests.Data;

namespace DryadNet.Numerics.Tests;

public sealed class ClusteringTests
{
    private static readonly Matrix<double> Centres = Matrix<double>.Build.DenseOfRowArrays([0, 0], [6, 1], [12, 8]);
    private static readonly Matrix<double> Shear = Matrix<double>.Build.DenseOfRowArrays([1, 0.5], [0, 1]);

    // A sixth, a third and a half of the rows.
    private static readonly Matrix<double> Points = (Normal(6000, 2, 1) * Shear).MapIndexed(
        (row, column, noise) =>
            noise
            + Centres[
                row % 6 == 0 ? 0
                : row % 6 < 3 ? 1
                : 2,
                column
            ]
    );

    private static CancellationToken Token => TestContext.Current.CancellationToken;

    [Fact]
    public void KMeans_TakesLloydsStepsToThePlantedCentres()
    {
        using DryadContext context = Context();
        DistributedMatrix points = context.Spread(Points);
        Matrix<double> centres = KMeans.Fit(points, 3, new FitOptions { MaxRounds = 1 }, Token).Centers;
        int Nearest(Vector<double> point) => centres.EnumerateRowsIndexed().MinBy(centre => (centre.Item2 - point).L2Norm()).Item1;
        for (int round = 1; round < 4; round++)
        {
            centres = Matrix<double>.Build.DenseOfRowVectors(
                Points.EnumerateRows().GroupBy(Nearest).OrderBy(g => g.Key).Select(g => g.Aggregate((a, b) => a + b) / g.Count()).ToArray()
            );
        }

        var fit = KMeans.Fit(points, 3, new FitOptions { MaxRounds = 4, Tolerance = 0 }, Token);
        Near(centres, fit.Centers);
        Near(Centres, Matrix<double>.Build.DenseOfRowVectors(fit.Centers.EnumerateRows().OrderBy(centre => centre[0])), 0.15);
        Assert.Equal(fit.Counts, points.Rows.CountBy(row => fit.Predict(row)).OrderBy(pair => pair.Key).Select(pair => (long)pair.Value));
    }

    [Fact]
    public void Mixture_TakesTheStepsOfEmAndNeverGetsLessLikely()
    {
        using DryadContext context = Context();
        DistributedMatrix points = context.Spread(Points);
        var before = GaussianMixture.Fit(points, 3, new FitOptions { MaxRounds = 1 }, Token);
        var after = GaussianMixture.Fit(points, 3, new FitOptions { MaxRounds = 2 }, Token);
        MatrixNormal[] normals =
        [
            .. before.Covariances.Select(
                (c, i) => new MatrixNormal(before.Means.Row(i).ToColumnMatrix(), c, Matrix<double>.Build.DenseIdentity(1))
            ),
        ];
        Matrix<double> densities = Matrix<double>.Build.Dense(
            6000,
            3,
            (row, i) => before.Weights[i] * normals[i].Density(Points.Row(row).ToColumnMatrix())
        );
        Assert.Equal(densities.RowSums().PointwiseLog().Sum(), before.LogLikelihoods.Single(), 1e-6);
        Matrix<double> shares = densities.NormalizeRows(1);
        for (int i = 0; i < 3; i++)
        {
            Vector<double> share = shares.Column(i),
                mean = share * Points / share.Sum();
            Matrix<double> offsets = Points.MapIndexed((row, column, value) => (value - mean[column]) * Math.Sqrt(share[row]));
            Assert.Equal(share.Sum() / 6000, after.Weights[i], 1e-9);
            Near(mean, after.Means.Row(i));
            Near(offsets.TransposeThisAndMultiply(offsets) / share.Sum(), after.Covariances[i]);
        }

        var fit = GaussianMixture.Fit(points, 3, new FitOptions { MaxRounds = 10, Tolerance = 0 }, Token);
        Assert.Equal(10, fit.LogLikelihoods.Count);
        Assert.All(fit.LogLikelihoods.Zip(fit.LogLikelihoods.Skip(1)), pair => Assert.True(pair.Second >= pair.First - 1e-7));
        for (int planted = 0; planted < 3; planted++)
        {
            int i = fit.Predict(Centres.Row(planted).ToArray());
            Assert.Equal((planted + 1) / 6.0, fit.Weights[i], 0.01);
            Near(Centres.Row(planted), fit.Means.Row(i), 0.15);
            Near(Shear.TransposeThisAndMultiply(Shear), fit.Covariances[i], 0.2);
        }
    }

    [Fact]
    public void Clusters_OfRepeatedPoints_StayFiniteOrAreRefused()
    {
        using DryadContext context = Context();
        DistributedMatrix points = context.Spread(Matrix<double>.Build.Dense(300, 2, (row, column) => row % 2 * column));
        var fit = GaussianMixture.Fit(points, 2, null, Token);
        Assert.Equal([0.5, 0.5], fit.Weights);
        Assert.All(fit.LogLikelihoods, value => Assert.True(double.IsFinite(value)));
        Assert.Contains("has 2", Assert.Throws<ArgumentException>(() => KMeans.Fit(points, 3, null, Token)).Message);
    }
}
