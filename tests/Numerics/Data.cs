using MathNet.Numerics.Distributions;
using MathNet.Numerics.LinearAlgebra;

namespace DryadNet.Numerics.Tests;

internal static class Data
{
    public static Matrix<double> Normal(int rows, int columns, int seed) =>
        Matrix<double>.Build.Random(rows, columns, new Normal(new Random(seed)));

    /// <summary>In several partitions, each of which a vertex of its own works on.</summary>
    public static DistributedMatrix Spread(this DryadContext context, Matrix<double> matrix) =>
        DistributedMatrix.From(context.From(matrix.ToRowArrays(), 5));

    public static DistributedVector Spread(this DryadContext context, Vector<double> vector) =>
        DistributedVector.From(context.From(vector.ToArray(), 3));

    public static DryadContext Context(string target = null) => DryadContext.Create(target, new DryadOptions { PartitionBytes = 4096 });

    public static Matrix<double> Covariance(Matrix<double> points)
    {
        Vector<double> mean = points.ColumnSums() / points.RowCount;
        Matrix<double> centred = points.MapIndexed((_, column, value) => value - mean[column]);
        return centred.TransposeThisAndMultiply(centred) / (points.RowCount - 1);
    }

    public static void Near(Matrix<double> expected, Matrix<double> actual, double within = 1e-9) =>
        Assert.True((expected - actual).Enumerate().All(gap => Math.Abs(gap) <= within), $"Expected {expected} but got {actual}");

    public static void Near(Vector<double> expected, Vector<double> actual, double within = 1e-9) =>
        Near(expected.ToRowMatrix(), actual.ToRowMatrix(), within);

    public static Matrix<double> Collect(this DistributedMatrix matrix) => Matrix<double>.Build.DenseOfRowArrays(matrix.Rows.ToArray());

    public static Vector<double> Collect(this DistributedVector vector) => Vector<double>.Build.Dense(vector.Values.ToArray());
}
