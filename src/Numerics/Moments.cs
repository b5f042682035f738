using System.Numerics.Tensors;
using MathNet.Numerics.LinearAlgebra;

namespace DryadNet.Numerics;

/// <summary>The mean of weighted points and their scatter around it. Sums of raw squares would lose the digits of points far from zero.</summary>
internal sealed class Moments(int columns)
{
    private readonly double[] _scatter = new double[columns * columns];
    private readonly double[] _offset = new double[columns];

    public double Weight { get; private set; }

    public double[] Mean { get; } = new double[columns];

    public static Moments Of(DistributedMatrix matrix, CancellationToken cancellationToken)
    {
        int columns = matrix.ColumnCount;
        return matrix.Rows.Fold(
            () => new Moments(columns),
            (sum, row) => sum.Add(row, 1),
            (sum, other) => sum.Merge(other),
            cancellationToken
        );
    }

    public Moments Add(double[] point, double weight)
    {
        if (weight > 0)
        {
            double share = weight / (Weight + weight);
            TensorPrimitives.Subtract(point, Mean, _offset);
            Dense.AddOuter(_scatter, _offset, _offset, Weight * share);
            TensorPrimitives.MultiplyAdd(_offset, share, Mean, Mean);
            Weight += weight;
        }

        return this;
    }

    public Moments Merge(Moments other)
    {
        Dense.AddInto(_scatter, other._scatter);
        return Add(other.Mean, other.Weight);
    }

    /// <summary>The weighted sum of the outer products of the points' offsets from the mean.</summary>
    public Matrix<double> Scatter()
    {
        Finite.RequireResults(_scatter);

        // Rounding leaves the two halves a little apart, and the eigenvalues need them equal.
        Matrix<double> scatter = Matrix<double>.Build.DenseOfRowMajor(Mean.Length, Mean.Length, _scatter);
        return (scatter + scatter.Transpose()) / 2;
    }
}
