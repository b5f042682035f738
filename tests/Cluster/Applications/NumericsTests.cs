using DryadNet.Numerics;
using MathNet.Numerics.Distributions;
using MathNet.Numerics.LinearAlgebra;

namespace DryadNet.Cluster.Tests;

[Collection(nameof(SharedCluster))]
public sealed class NumericsTests(SharedCluster shared)
{
    [Fact]
    public void Algorithms_OnWorkers_GiveTheAnswersOfOneThreadAndKeepOnlyTheMatrix()
    {
        double[][] rows = Matrix<double>
            .Build.Random(3000, 3, new Normal(new Random(1)))
            .MapIndexed((row, column, noise) => noise + (row % 3 * (column + 2)))
            .ToRowArrays();
        using var debug = DryadContext.Debug();
        using DryadContext context = shared.Cluster.Connect(TestCluster.Predictable with { PartitionBytes = 32 * 1024 });
        using (var points = DistributedMatrix.From(context.From(rows, 6)))
        {
            HeldData[] matrix = shared.Cluster.Data();
            Assert.NotEmpty(matrix);
            Assert.Equal(
                Answers(DistributedMatrix.From(debug.From(rows))),
                Answers(points),
                (a, b) => Math.Abs(a - b) <= 1e-9 * (1 + Math.Abs(a))
            );
            Eventually.Holds(() => !shared.Cluster.Data().Except(matrix).Any(), "only the matrix to be kept");
        }

        Assert.Throws<ArgumentException>(() => DistributedMatrix.From(context.From(rows.Append([1]), 6)));
        shared.Cluster.AssertNothingLeft();
    }

    private static double[] Answers(DistributedMatrix points)
    {
        var options = new FitOptions { MaxRounds = 3, Tolerance = 0 };
        var means = KMeans.Fit(points, 3, options);
        var mixture = GaussianMixture.Fit(points, 3, options);
        var line = LeastSquares.Fit(points.Columns(..^1), points.Column(2));
        var axes = PrincipalComponents.Fit(points, 2);
        return
        [
            .. means.Centers.Enumerate(),
            .. mixture.LogLikelihoods,
            .. mixture.Covariances.SelectMany(covariance => covariance.Enumerate()),
            .. line.Coefficients,
            .. LeastSquares.Fit(points, targetColumn: 0).Coefficients,
            .. axes.Project(points).TransposeMultiply(points).Enumerate(),
            points.Multiply(points.Mean()).Norm(),
            points.Rows.Sum(row => means.Predict(row) + mixture.Predict(row) + line.Predict(axes.Project(row))),
        ];
    }
}
