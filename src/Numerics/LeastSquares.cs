using System.Numerics.Tensors;
using MathNet.Numerics.LinearAlgebra;
using MathNet.Numerics.LinearAlgebra.Factorization;

namespace DryadNet.Numerics;

/// <summary>The linear function of the columns that is nearest to a target. A query may capture it.</summary>
public sealed class LeastSquares
{
    private readonly double[] _coefficients;

    private LeastSquares(double[] coefficients, double intercept, double residual) =>
        (_coefficients, Intercept, ResidualSumOfSquares) = (coefficients, intercept, residual);

    /// <summary>The factor of each column.</summary>
    public Vector<double> Coefficients => Vector<double>.Build.DenseOfArray(_coefficients);

    /// <summary>The constant term, or zero if none was asked for.</summary>
    public double Intercept { get; }

    /// <summary>The sum of the squared differences between the targets and their predictions.</summary>
    public double ResidualSumOfSquares { get; }

    /// <summary>
    /// Fits in one job, by a QR factorization in parts, which keeps twice the digits that the normal equations would. If columns depend
    /// on each other, it gives one of the equally good fits.
    /// </summary>
    public static LeastSquares Fit(
        DistributedMatrix features,
        DistributedVector targets,
        bool intercept = true,
        CancellationToken cancellationToken = default
    )
    {
        ArgumentNullException.ThrowIfNull(features);
        ArgumentNullException.ThrowIfNull(targets);
        Sizes.RequireEqual(features.RowCount, targets.Count, "entries", nameof(targets));
        int columns = features.ColumnCount;
        double constant = intercept ? 1 : 0;
        Matrix<double> triangle = features
            .Rows.Zip(targets.Values)
            .Fold(
                () => new Triangle(columns + 2),
                (sum, pair) => sum.Add([.. pair.First, constant, pair.Second]),
                (sum, other) => sum.Merge(other),
                cancellationToken
            )
            .Factor();
        (Matrix<double> left, Vector<double> right) = (triangle.RemoveColumn(columns + 1), triangle.Column(columns + 1));
        if (!right.ForAll(double.IsFinite))
        {
            throw new ArgumentException("A target is NaN or an infinity. Leave such rows out with Where.", nameof(targets));
        }

        // With columns of one length, a column in small units is not taken for one that depends on the others.
        Vector<double> lengths = left.ColumnNorms(2).Map(length => length > 0 ? length : 1, Zeros.Include);
        Vector<double> solution = (left.MapIndexed((_, column, value) => value / lengths[column]).PseudoInverse() * right).PointwiseDivide(
            lengths
        );
        Vector<double> residual = (left * solution) - right;
        return new LeastSquares(solution.ToArray()[..columns], constant * solution[columns], residual * residual);
    }

    /// <summary>The fitted function's value for a row.</summary>
    public double Predict(double[] row)
    {
        ArgumentNullException.ThrowIfNull(row);
        Sizes.RequireEqual(_coefficients.Length, row.Length, "values", nameof(row));
        return Intercept + TensorPrimitives.Dot(_coefficients, row);
    }

    /// <summary>Few rows that have the same R factor as all the rows that were added.</summary>
    private sealed class Triangle(int columns)
    {
        private List<double[]> _rows = [];

        public Triangle Add(double[] row)
        {
            _rows.Add(row);
            if (_rows.Count >= Math.Max(4 * columns, 256))
            {
                _rows = [.. Factor().ToRowArrays()];
            }

            return this;
        }

        public Triangle Merge(Triangle other) => other._rows.Aggregate(this, (sum, row) => sum.Add(row));

        public Matrix<double> Factor() =>
            Matrix<double>.Build.DenseOfRowArrays(_rows) is var rows && rows.RowCount > columns ? rows.QR(QRMethod.Thin).R : rows;
    }
}
