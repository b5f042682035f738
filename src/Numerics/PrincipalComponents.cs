using MathNet.Numerics.LinearAlgebra;
using MathNet.Numerics.LinearAlgebra.Factorization;

namespace DryadNet.Numerics;

/// <summary>The directions in which the rows vary most. A query may capture it.</summary>
public sealed class PrincipalComponents
{
    private readonly double[] _mean;
    private readonly double[][] _axes;
    private readonly double[] _variances;

    private PrincipalComponents(double[] mean, double[][] axes, double[] variances, double totalVariance) =>
        (_mean, _axes, _variances, TotalVariance) = (mean, axes, variances, totalVariance);

    /// <summary>The mean of the rows.</summary>
    public Vector<double> Mean => Vector<double>.Build.DenseOfArray(_mean);

    /// <summary>The directions as unit columns, the most varied first. The largest entry of each is positive.</summary>
    public Matrix<double> Axes => Matrix<double>.Build.DenseOfColumnArrays(_axes);

    /// <summary>The sample variance along each axis.</summary>
    public Vector<double> Variances => Vector<double>.Build.DenseOfArray(_variances);

    /// <summary>The sum of the variances along all axes, also those left out.</summary>
    public double TotalVariance { get; }

    /// <summary>Finds so many axes in one job, from the eigenvectors of the covariance.</summary>
    public static PrincipalComponents Fit(DistributedMatrix points, int count, CancellationToken cancellationToken = default)
    {
        ArgumentNullException.ThrowIfNull(points);
        ArgumentOutOfRangeException.ThrowIfLessThan(points.RowCount, 2);
        ArgumentOutOfRangeException.ThrowIfNegativeOrZero(count);
        ArgumentOutOfRangeException.ThrowIfGreaterThan(count, points.ColumnCount);
        Moments moments = Moments.Of(points, cancellationToken);
        Matrix<double> covariance = moments.Scatter() / (points.RowCount - 1);
        Evd<double> eigen = covariance.Evd(Symmetricity.Symmetric);
        int[] greatest = [.. Enumerable.Range(0, points.ColumnCount).OrderByDescending(i => eigen.EigenValues[i].Real).Take(count)];
        return new PrincipalComponents(
            moments.Mean,
            [.. greatest.Select(eigen.EigenVectors.Column).Select(axis => (axis * Math.Sign(axis[axis.AbsoluteMaximumIndex()])).ToArray())],
            [.. greatest.Select(i => Math.Max(eigen.EigenValues[i].Real, 0))],
            covariance.Trace()
        );
    }

    /// <summary>Each row's coordinates along the axes.</summary>
    public DistributedMatrix Project(DistributedMatrix points)
    {
        ArgumentNullException.ThrowIfNull(points);
        Dimensions.RequireEqual(_mean.Length, points.ColumnCount, "columns", nameof(points));
        return points.AddToRows(-Mean).Multiply(Axes);
    }

    /// <summary>A point's coordinates along the axes.</summary>
    public double[] Project(double[] point)
    {
        Finite.RequirePoint(point, _mean.Length, nameof(point));
        return Dense.Dots(_axes, Dense.Difference(point, _mean));
    }
}
