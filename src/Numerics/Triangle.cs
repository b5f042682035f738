using System.Numerics.Tensors;
using MathNet.Numerics.LinearAlgebra;
using MathNet.Numerics.LinearAlgebra.Factorization;

namespace DryadNet.Numerics;

/// <summary>
/// Few rows that have the same R factor as all the points that were added. A point's row is a constant, which is 1 with an intercept and
/// 0 without, and then its offset from <see cref="Origin"/>.
/// </summary>
internal sealed class Triangle(int columns, bool intercept)
{
    private List<double[]> _rows = [];

    /// <summary>With an intercept the first point, so that points far from zero keep their digits. Without one, zero.</summary>
    public double[] Origin { get; private set; } = new double[columns];

    public Triangle Add(double[] point)
    {
        StartAt(point);
        double[] row = new double[1 + columns];
        row[0] = intercept ? 1 : 0;
        TensorPrimitives.Subtract(point, Origin, row.AsSpan(1));
        return Keep(row);
    }

    public Triangle Merge(Triangle other)
    {
        StartAt(other.Origin);
        double[] shift = [0, .. Dense.Difference(other.Origin, Origin)];
        return other._rows.Aggregate(this, (sum, row) => sum.Keep(Dense.AddInto(Dense.Scaled(shift, row[0]), row)));
    }

    /// <summary>The square R factor.</summary>
    public Matrix<double> Factor() =>
        Matrix<double>
            .Build.DenseOfRowArrays(_rows.Concat(Enumerable.Repeat(new double[1 + columns], Math.Max(1 + columns - _rows.Count, 0))))
            .QR(QRMethod.Thin)
            .R;

    private void StartAt(double[] point)
    {
        if (intercept && _rows.Count == 0)
        {
            Origin = point;
        }
    }

    private Triangle Keep(double[] row)
    {
        _rows.Add(row);
        if (_rows.Count >= Math.Max(4 * columns, 256))
        {
            _rows = [.. Factor().ToRowArrays()];
        }

        return this;
    }
}
