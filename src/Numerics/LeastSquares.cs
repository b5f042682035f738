using System.Numerics.Tensors;
using MathNet.Numerics.LinearAlgebra;
using MathNet.Numerics.LinearAlgebra.Factorization;

namespace DryadNet.Numerics;

/// <summary>The linear function of the columns that is nearest to a target. A query may capture it.</summary>
public sealed class LeastSquares
{
    /// <summary>
    /// A direction this much shorter than the longest is what rounding leaves of columns that depend on each other. Each of the many
    /// factorizations adds to that, so Math.NET's own bound, which allows for one, would fit the noise with huge coefficients.
    /// </summary>
    private const double Negligible = 1e-11;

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
        Dimensions.RequireEqual(features.RowCount, targets.Count, "entries", nameof(targets));
        return Fit(features.Rows.Zip(targets.Values).Map(Joined), features.ColumnCount, intercept, cancellationToken);

        static double[] Joined((double[] Row, double Target) pair) => [.. pair.Row, pair.Target];
    }

    /// <summary>
    /// The same with one column as the target, and the others, in their order, as the features. This moves no rows, so it is quicker than
    /// pairing a matrix with a vector.
    /// </summary>
    public static LeastSquares Fit(
        DistributedMatrix data,
        int targetColumn,
        bool intercept = true,
        CancellationToken cancellationToken = default
    )
    {
        ArgumentNullException.ThrowIfNull(data);
        ArgumentOutOfRangeException.ThrowIfLessThan(data.ColumnCount, 2);
        ArgumentOutOfRangeException.ThrowIfNegative(targetColumn);
        ArgumentOutOfRangeException.ThrowIfGreaterThanOrEqual(targetColumn, data.ColumnCount);
        IQueryable<double[]> rows = data.Rows.Map<double[], double[]>(row =>
            [.. row.AsSpan(0, targetColumn), .. row.AsSpan(targetColumn + 1), row[targetColumn]]
        );
        return Fit(rows, data.ColumnCount - 1, intercept, cancellationToken);
    }

    /// <summary>The fitted function's value for a row.</summary>
    public double Predict(double[] row)
    {
        Finite.RequirePoint(row, _coefficients.Length, nameof(row));
        return Intercept + TensorPrimitives.Dot(_coefficients, row);
    }

    /// <summary>Each row holds so many features and then the target.</summary>
    private static LeastSquares Fit(IQueryable<double[]> rows, int features, bool intercept, CancellationToken cancellationToken)
    {
        Triangle triangle = rows.Fold(
            () => new Triangle(features + 1, intercept),
            (sum, row) => sum.Add(row),
            (sum, other) => sum.Merge(other),
            cancellationToken
        );
        Matrix<double> factor = triangle.Factor();
        Finite.RequireResults(factor.Enumerate());

        // The intercept can meet the first equation exactly, whatever the coefficients are, so they are fitted to the others.
        Matrix<double> equations = intercept ? factor.RemoveRow(0) : factor;
        Matrix<double> left = equations.SubMatrix(0, equations.RowCount, 1, features);
        Vector<double> right = equations.Column(features + 1);
        Vector<double> solution = Solve(left, right);
        Vector<double> residual = (left * solution) - right;
        double[] mean = intercept ? Dense.Sum(triangle.Origin, (factor.Row(0) / factor[0, 0]).ToArray()[1..]) : triangle.Origin;
        double[] coefficients = solution.ToArray();
        return new LeastSquares(coefficients, mean[^1] - TensorPrimitives.Dot(coefficients, mean.AsSpan(..^1)), residual * residual);
    }

    private static Vector<double> Solve(Matrix<double> left, Vector<double> right)
    {
        // With columns of one length, a column in small units is not taken for one that depends on the others.
        Vector<double> lengths = left.ColumnNorms(2).Map(length => length > 0 ? length : 1, Zeros.Include);
        Svd<double> svd = left.MapIndexed((_, column, value) => value / lengths[column]).Svd();
        Vector<double> along = svd.S.MapIndexed(
            (i, size) => size > Negligible * svd.S[0] ? svd.U.Column(i) * right / size : 0,
            Zeros.Include
        );
        return (along * svd.VT).PointwiseDivide(lengths);
    }
}
