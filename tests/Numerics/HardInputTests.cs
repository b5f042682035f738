using MathNet.Numerics.LinearAlgebra;
using static DryadNet.Numerics.Tests.Data;

namespace DryadNet.Numerics.Tests;

/// <summary>Rows that are far from zero, in unlike units, dependent, few, or not finite.</summary>
public sealed class HardInputTests : IDisposable
{
    private readonly DryadContext _context = Context();

    public void Dispose() => _context.Dispose();

    [Theory]
    [InlineData(1e200)]
    [InlineData(1e-200)]
    public void Norm_OfEntriesWhoseSquaresDoNotFit_IsRight(double unit) =>
        Assert.Equal(13, _context.Spread(Vector<double>.Build.Dense([3, -4, 12]) * unit).Norm() / unit, 1e-12);

    [Fact]
    public void KMeans_FarFromZero_KeepsItsDigits()
    {
        Matrix<double> points = Normal(20_000, 1, 1) + 1e14 + 3;
        DistributedMatrix whole = DistributedMatrix.From(_context.From(points.ToRowArrays(), 1));
        Assert.Equal((points - 1e14).ColumnSums()[0] / 20_000, KMeans.Fit(whole, 1).Centers[0, 0] - 1e14, 0.016);
    }

    [Fact]
    public void Mixture_OfColumnsInUnlikeUnits_IsAsLikelyAsInLikeOnes()
    {
        // The units' product is 1, so they do not change the density.
        Matrix<double> points = Normal(1000, 5, 2) * Normal(5, 5, 3);
        Matrix<double> units = Matrix<double>.Build.DiagonalOfDiagonalArray([1e-6, 1e9, 1, 1e-9, 1e6]);
        var alike = GaussianMixture.Fit(_context.Spread(points), 1);
        var unlike = GaussianMixture.Fit(_context.Spread(points * units), 1);
        Assert.Equal(alike.LogLikelihoods[^1], unlike.LogLikelihoods[^1], 1e-6);
        Near(alike.Covariances[0], units.Inverse() * unlike.Covariances[0] * units.Inverse());
    }

    [Fact]
    public void Mixture_OfNarrowClustersFarApart_KeepsThemNarrow()
    {
        var fit = GaussianMixture.Fit(_context.Spread(Normal(2000, 1, 4).MapIndexed((row, _, noise) => noise + (row % 2 * 1e8))), 2);
        Assert.All(fit.Covariances, covariance => Assert.Equal(1, covariance[0, 0], 0.15));
    }

    [Fact]
    public void Mixture_OfDependentAndConstantColumns_NeverGetsLessLikely()
    {
        Matrix<double> points = Normal(1000, 2, 5);
        points = points.InsertColumn(2, points.RowSums()).InsertColumn(3, Vector<double>.Build.Dense(1000, 0.1));
        IReadOnlyList<double> rounds = GaussianMixture
            .Fit(_context.Spread(points), 3, new() { MaxRounds = 10, Tolerance = 0 })
            .LogLikelihoods;
        Assert.All(rounds.Zip(rounds.Skip(1)), pair => Assert.True(pair.Second > pair.First));
    }

    [Fact]
    public void LeastSquares_FarFromZero_KeepsItsDigits()
    {
        Matrix<double> x = Normal(3000, 2, 6) + 1e12;
        Vector<double> y = ((x - 1e12) * Vector<double>.Build.Dense([2, -1])) + 5;
        var fit = LeastSquares.Fit(_context.Spread(x), _context.Spread(y));
        Near(Vector<double>.Build.Dense([2, -1]), fit.Coefficients);
        Assert.Equal(5 - 1e12, fit.Intercept, 0.1);
    }

    [Fact]
    public void LeastSquares_OfIndicatorsThatAddUpToOne_PredictsEachGroupsMean()
    {
        Matrix<double> x = Matrix<double>.Build.Dense(60_000, 3, (row, column) => row % 3 == column ? 1 : 0);
        Vector<double> y = Normal(60_000, 1, 7).Column(0) + x.Column(1);
        using DryadContext context = DryadContext.Create();
        var fit = LeastSquares.Fit(context.Spread(x), context.Spread(y));
        Assert.All(fit.Coefficients, coefficient => Assert.InRange(coefficient, -1, 1));
        Assert.All([0, 1, 2], group => Assert.Equal(x.Column(group) * y / 20_000, fit.Predict(x.Row(group).ToArray()), 1e-9));
    }

    [Theory]
    [InlineData(1, true)]
    [InlineData(2, true)]
    [InlineData(2, false)]
    public void LeastSquares_OfFewerRowsThanColumns_MeetsThemAll(int rows, bool intercept)
    {
        (Matrix<double> x, Vector<double> y) = (Normal(rows, 4, 8), Normal(rows, 1, 9).Column(0));
        var fit = LeastSquares.Fit(_context.Spread(x), _context.Spread(y), intercept);
        Near(y, (x * fit.Coefficients) + fit.Intercept);
        Assert.Equal(0, fit.ResidualSumOfSquares, 1e-20);
    }

    [Theory]
    [InlineData(1e200)]
    [InlineData(double.NaN)]
    public void Fits_OfValuesWithoutAFiniteSquare_AreRefused(double factor)
    {
        DistributedMatrix sound = _context.Spread(Normal(300, 2, 10));
        DistributedMatrix points = sound.Scale(factor);
        Assert.Throws<NotFiniteNumberException>(() => points.Covariance());
        Assert.Throws<NotFiniteNumberException>(() => KMeans.Fit(points, 1));
        Assert.Throws<NotFiniteNumberException>(() => GaussianMixture.Fit(points, 1));
        Assert.Throws<NotFiniteNumberException>(() => PrincipalComponents.Fit(points, 1));
        Assert.Throws<NotFiniteNumberException>(() => LeastSquares.Fit(points, sound.Column(0)));
        Assert.Throws<NotFiniteNumberException>(() => LeastSquares.Fit(sound, points.Column(0)));
    }

    [Fact]
    public void Predictions_ForNaN_AreRefused()
    {
        DistributedMatrix points = _context.Spread(Normal(300, 2, 11));
        var once = new FitOptions { MaxRounds = 1 };
        (KMeans means, GaussianMixture mixture) = (KMeans.Fit(points, 2, once), GaussianMixture.Fit(points, 2, once));
        Assert.Throws<ArgumentException>(() => means.Predict([0, double.NaN]));
        Assert.Throws<ArgumentException>(() => mixture.Predict([0, double.NaN]));
    }

    [Fact]
    public void EmptyVector_HasASumAndALengthOfZero()
    {
        using var empty = DistributedVector.From(_context.From(Array.Empty<double>()));
        Assert.Equal((0, 0, 0), (empty.Count, empty.Sum(), empty.Norm()));
    }
}
