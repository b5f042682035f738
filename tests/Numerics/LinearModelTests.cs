using MathNet.Numerics.LinearAlgebra;
using static DryadNet.Numerics.Tests.Data;

namespace DryadNet.Numerics.Tests;

public sealed class LinearModelTests
{
    private static readonly Vector<double> Planted = Vector<double>.Build.Dense([2, -1, 0.5]);

    [Fact]
    public void LeastSquares_AgreesWithQrAndFindsThePlantedLine()
    {
        Matrix<double> x = Normal(5000, 3, 1);
        Vector<double> y = (x * Planted) + 7 + (0.1 * Normal(5000, 1, 2).Column(0));
        Matrix<double> design = x.InsertColumn(3, Vector<double>.Build.Dense(5000, 1));
        Vector<double> expected = design.QR().Solve(y);

        using DryadContext context = Context();
        DistributedMatrix features = context.Spread(x);
        var fit = LeastSquares.Fit(features, context.Spread(y), cancellationToken: TestContext.Current.CancellationToken);
        Near(expected, Vector<double>.Build.Dense([.. fit.Coefficients, fit.Intercept]));
        Near(Planted, fit.Coefficients, 0.01);
        Assert.Equal(Math.Pow(((design * expected) - y).L2Norm(), 2), fit.ResidualSumOfSquares, 1e-7);
        Assert.Equal((design * expected).Sum(), features.Rows.Sum(row => fit.Predict(row)), 1e-6);

        fit = LeastSquares.Fit(context.Spread(x.InsertColumn(1, y)), targetColumn: 1);
        Near(expected, Vector<double>.Build.Dense([.. fit.Coefficients, fit.Intercept]));
    }

    [Fact]
    public void LeastSquares_WithTinyAndRepeatedColumnsAndNoIntercept_StillFits()
    {
        Matrix<double> x = Normal(1000, 3, 3);
        Vector<double> y = x * Planted;
        x.SetColumn(0, x.Column(0) * 1e-18);
        x = x.InsertColumn(3, x.Column(1));

        using DryadContext context = Context();
        var fit = LeastSquares.Fit(context.Spread(x), context.Spread(y), intercept: false, TestContext.Current.CancellationToken);
        Near(y, x * fit.Coefficients);
        Assert.Equal(0, fit.Intercept);
    }

    [Fact]
    public void PrincipalComponents_AgreeWithSvdAndFindThePlantedAxes()
    {
        Matrix<double> axes = Normal(4, 4, 4).QR().Q;
        Matrix<double> points =
            (Normal(4000, 4, 5) * Matrix<double>.Build.DiagonalOfDiagonalArray([10, 3, 1, 0.1]) * axes.Transpose()) + 50;
        var svd = Covariance(points).Svd();

        using DryadContext context = Context();
        DistributedMatrix spread = context.Spread(points);
        var fit = PrincipalComponents.Fit(spread, 2, TestContext.Current.CancellationToken);
        Near(svd.S.SubVector(0, 2), fit.Variances);
        Assert.Equal(svd.S.Sum(), fit.TotalVariance, 1e-9);
        Matrix<double> identity = Matrix<double>.Build.DenseIdentity(4, 2);
        Near(identity, svd.U.TransposeThisAndMultiply(fit.Axes).PointwiseAbs());
        Near(identity, axes.TransposeThisAndMultiply(fit.Axes).PointwiseAbs(), 0.03);
        Near(Matrix<double>.Build.DenseOfDiagonalVector(fit.Variances), fit.Project(spread).Covariance());
        Near(fit.Project(spread).Collect(), Matrix<double>.Build.DenseOfRowArrays(spread.Rows.Select(row => fit.Project(row)).ToArray()));
    }
}
