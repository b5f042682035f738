using System.Numerics.Tensors;
using MathNet.Numerics.LinearAlgebra;

namespace DryadNet.Numerics;

/// <summary>
/// A matrix of any number of rows and up to 4,096 columns. An operation that gives as many rows is deferred, like a query; one that gives
/// a small result runs a job and returns it as a Math.NET value.
/// </summary>
public sealed class DistributedMatrix : IDisposable
{
    private readonly IDisposable? _stored;

    private DistributedMatrix(IQueryable<double[]> rows, long rowCount, int columnCount, IDisposable? stored = null) =>
        (Rows, RowCount, ColumnCount, _stored) = (rows, rowCount, columnCount, stored);

    /// <summary>The rows in order, as a query.</summary>
    public IQueryable<double[]> Rows { get; }

    /// <summary>How many rows it has.</summary>
    public long RowCount { get; }

    /// <summary>How many columns it has.</summary>
    public int ColumnCount { get; }

    /// <summary>Runs a query once and keeps its rows, until the matrix or its context is disposed.</summary>
    /// <exception cref="ArgumentException">There is no row, rows differ in length or are too long, or a value is not finite.</exception>
    public static DistributedMatrix From(IQueryable<double[]> rows, CancellationToken cancellationToken = default)
    {
        DryadTable<double[]> table = rows.Materialize(cancellationToken);
        try
        {
            int[] lengths = [.. table.Map(LengthIfFinite).Distinct().Order().Take(2)];
            return lengths is [> 0 and <= Sizes.MostColumns and int columns]
                ? new DistributedMatrix(table, table.RecordCount, columns, table)
                : throw new ArgumentException(Fault(lengths), nameof(rows));
        }
        catch
        {
            table.Dispose();
            throw;
        }
    }

    /// <summary>One column.</summary>
    public DistributedVector Column(int index)
    {
        ArgumentOutOfRangeException.ThrowIfNegative(index);
        ArgumentOutOfRangeException.ThrowIfGreaterThanOrEqual(index, ColumnCount);
        return new(Rows.Select(row => row[index]), RowCount);
    }

    /// <summary>The sum with a matrix of the same size.</summary>
    public DistributedMatrix Add(DistributedMatrix other)
    {
        ArgumentNullException.ThrowIfNull(other);
        Sizes.RequireEqual(RowCount, other.RowCount, "rows", nameof(other));
        Sizes.RequireEqual(ColumnCount, other.ColumnCount, "columns", nameof(other));
        return new(Rows.Zip(other.Rows, (a, b) => Dense.Sum(a, b)), RowCount, ColumnCount);
    }

    /// <summary>The same vector added to each row.</summary>
    public DistributedMatrix AddToRows(Vector<double> vector)
    {
        double[] values = OfRowLength(vector);
        return new(Rows.Select(row => Dense.Sum(row, values)), RowCount, ColumnCount);
    }

    /// <summary>Each entry times a number.</summary>
    public DistributedMatrix Scale(double factor) => new(Rows.Select(row => Dense.Scaled(row, factor)), RowCount, ColumnCount);

    /// <summary>This matrix times a vector.</summary>
    public DistributedVector Multiply(Vector<double> vector)
    {
        double[] values = OfRowLength(vector);
        return new(Rows.Map(row => TensorPrimitives.Dot(row, values)), RowCount);
    }

    /// <summary>This matrix times a small one.</summary>
    public DistributedMatrix Multiply(Matrix<double> matrix)
    {
        ArgumentNullException.ThrowIfNull(matrix);
        Sizes.RequireEqual(ColumnCount, matrix.RowCount, "rows", nameof(matrix));
        ArgumentOutOfRangeException.ThrowIfGreaterThan(matrix.ColumnCount, Sizes.MostColumns);
        double[][] columns = matrix.ToColumnArrays();
        return new(Rows.Select(row => Dense.Dots(columns, row)), RowCount, columns.Length);
    }

    /// <summary>The transpose of this matrix times a vector with an entry for each row.</summary>
    public Vector<double> TransposeMultiply(DistributedVector vector)
    {
        ArgumentNullException.ThrowIfNull(vector);
        Sizes.RequireEqual(RowCount, vector.Count, "entries", nameof(vector));
        return SumOf(Rows.Zip(vector.Values, (row, value) => Dense.Scaled(row, value)));
    }

    /// <summary>The transpose of this matrix times another with as many rows.</summary>
    public Matrix<double> TransposeMultiply(DistributedMatrix other)
    {
        ArgumentNullException.ThrowIfNull(other);
        Sizes.RequireEqual(RowCount, other.RowCount, "rows", nameof(other));
        int size = ColumnCount * other.ColumnCount;
        double[] product = (other == this ? Rows.Select(row => ValueTuple.Create(row, row)) : Rows.Zip(other.Rows)).Fold(
            () => new double[size],
            (sum, pair) => Dense.AddOuter(sum, pair.Item1, pair.Item2, 1),
            Dense.AddInto
        );
        return Matrix<double>.Build.DenseOfRowMajor(ColumnCount, other.ColumnCount, product);
    }

    /// <summary>The sum of the rows.</summary>
    public Vector<double> ColumnSums() => SumOf(Rows);

    /// <summary>The mean of the rows.</summary>
    public Vector<double> Mean() => ColumnSums() / RowCount;

    /// <summary>The sample covariance of the columns, which divides by one less than the number of rows.</summary>
    public Matrix<double> Covariance()
    {
        Sizes.RequireRows(this, 2, "A covariance");
        return Moments.Of(this, CancellationToken.None).Scatter() / (RowCount - 1);
    }

    /// <summary>Frees what <see cref="From"/> kept. Matrices and vectors computed from this one cannot be used afterwards.</summary>
    public void Dispose() => _stored?.Dispose();

    private static int LengthIfFinite(double[]? row) => row is not null && Array.TrueForAll(row, double.IsFinite) ? row.Length : -1;

    private static string Fault(int[] lengths) =>
        lengths switch
        {
            [] => "A matrix needs at least one row.",
            [-1, ..] => "A row is null, or holds NaN or an infinity. Leave such rows out with Where.",
            [int one, int other] => $"All rows must be equally long, but some have {one:N0} values and some {other:N0}.",
            _ => $"A row must have 1 to {Sizes.MostColumns:N0} values, but these have {lengths[0]:N0}.",
        };

    private double[] OfRowLength(Vector<double> vector)
    {
        ArgumentNullException.ThrowIfNull(vector);
        Sizes.RequireEqual(ColumnCount, vector.Count, "entries", nameof(vector));
        return vector.ToArray();
    }

    private Vector<double> SumOf(IQueryable<double[]> rows)
    {
        int columns = ColumnCount;
        return Vector<double>.Build.Dense(rows.Fold(() => new double[columns], Dense.AddInto, Dense.AddInto));
    }
}
