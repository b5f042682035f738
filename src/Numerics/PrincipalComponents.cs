using MathNet.Numerics.LinearAlgebra;
using MathNet.Numerics.LinearAlgebra.Factorization;

namespace DryadNet.Numerics;

/// <summary>The directions in which the rows vary most.</summary>
public sealed class PrincipalComponents
{
    private PrincipalComponents(Vector<double> mean, Matrix<double> axes, Vector<double> variances, double totalVariance) =>
        (Mean, Axes, Variances, TotalVariance) = (mean, axes, variances, totalVariance);

    /// <summary>The mean of the rows.</summary>
    public Vector<double> Mean { get; }

    /// <summary>The directions as unit columns, the most varied first. The largest entry of each is positive.</summary>
    public Matrix<double> Axes { get; }

    /// <summary>The sample variance along each axis.</summary>
    public Vector<double> Variances { get; }

    /// <summary>The sum of the variances along all axes, also those left out.</summary>
    public double TotalVariance { get; }

    /// <summary>Finds so many axes in one job, from the eigenvectors of the covariance.</summary>
    public static PrincipalComponents Fit(DistributedMatrix points, int count, CancellationToken cancellationToken = default)
    {
        Sizes.RequireRows(points, 2, "A principal component");
        ArgumentOutOfRangeException.ThrowIfNegativeOrZero(count);
        ArgumentOutOfRangeException.ThrowIfGreaterThan(count, points.ColumnCount);
        Moments moments = Moments.Of(points, cancellationToken);
        Matrix<double> covariance = moments.Scatter() / (points.RowCount - 1);
        Evd<double> eigen = covariance.Evd(Symmetricity.Symmetric);
        int[] greatest = [.. Enumerable.Range(0, points.ColumnCount).OrderByDescending(i => eigen.EigenValues[i].Real).Take(count)];
        return new PrincipalComponents(
            Vector<double>.Build.Dense(moments.Mean),
            Matrix<double>.Build.DenseOfColumnVectors(
                greatest.Select(eigen.EigenVectors.Column).Select(axis => axis * Math.Sign(axis[axis.AbsoluteMaximumIndex()]))
            ),
            Vector<double>.Build.DenseOfEnumerable(greatest.Select(i => Math.Max(eigen.EigenValues[i].Real, 0))),
            covariance.Trace()
        );
    }

    /// <summary>Each row's coordinates along the axes.</summary>
    public DistributedMatrix Project(DistributedMatrix points)
    {
        ArgumentNullException.ThrowIfNull(points);
        return points.AddToRows(-Mean).Multiply(Axes);
    }
}
