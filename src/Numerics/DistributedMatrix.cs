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
        ArgumentNullException.ThrowIfNull(rows);
        DryadTable<double[]> table = rows.Materialize(cancellationToken);
        try
        {
            (int least, int most) = table
                .Map(LengthIfFinite)
                .Fold(
                    () => (Least: int.MaxValue, Most: int.MinValue),
                    (range, length) => (Math.Min(range.Least, length), Math.Max(range.Most, length)),
                    (range, other) => (Math.Min(range.Least, other.Least), Math.Max(range.Most, other.Most)),
                    cancellationToken
                );
            return Fault(least, most) is { } fault
                ? throw new ArgumentException(fault, nameof(rows))
                : new DistributedMatrix(table, table.RecordCount, least, table);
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

    /// <summary>Consecutive columns, such as <c>..^1</c> for all but the last.</summary>
    public DistributedMatrix Columns(Range range)
    {
        (int start, int count) = range.GetOffsetAndLength(ColumnCount);
        ArgumentOutOfRangeException.ThrowIfZero(count, nameof(range));
        return new(Rows.Map(row => row.AsSpan(start, count).ToArray()), RowCount, count);
    }

    /// <summary>The sum with a matrix of the same size.</summary>
    public DistributedMatrix Add(DistributedMatrix other) =>
        new(Rows.Zip(SameSize(other), (a, b) => Dense.Sum(a, b)), RowCount, ColumnCount);

    /// <summary>The difference from a matrix of the same size.</summary>
    public DistributedMatrix Subtract(DistributedMatrix other) =>
        new(Rows.Zip(SameSize(other), (a, b) => Dense.Difference(a, b)), RowCount, ColumnCount);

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
        Dimensions.RequireEqual(ColumnCount, matrix.RowCount, "rows", nameof(matrix));
        ArgumentOutOfRangeException.ThrowIfZero(matrix.ColumnCount);
        ArgumentOutOfRangeException.ThrowIfGreaterThan(matrix.ColumnCount, Dimensions.MostColumns);
        double[][] columns = matrix.ToColumnArrays();
        return new(Rows.Select(row => Dense.Dots(columns, row)), RowCount, columns.Length);
    }

    /// <summary>The transpose of this matrix times a vector with an entry for each row.</summary>
    public Vector<double> TransposeMultiply(DistributedVector vector, CancellationToken cancellationToken = default)
    {
        ArgumentNullException.ThrowIfNull(vector);
        Dimensions.RequireEqual(RowCount, vector.Count, "entries", nameof(vector));
        return SumOf(Rows.Zip(vector.Values, (row, value) => Dense.Scaled(row, value)), cancellationToken);
    }

    /// <summary>The transpose of this matrix times another with as many rows.</summary>
    public Matrix<double> TransposeMultiply(DistributedMatrix other, CancellationToken cancellationToken = default)
    {
        ArgumentNullException.ThrowIfNull(other);
        Dimensions.RequireEqual(RowCount, other.RowCount, "rows", nameof(other));
        int size = ColumnCount * other.ColumnCount;
        double[] product = (other == this ? Rows.Select(row => ValueTuple.Create(row, row)) : Rows.Zip(other.Rows)).Fold(
            () => new double[size],
            (sum, pair) => Dense.AddOuter(sum, pair.Item1, pair.Item2, 1),
            Dense.AddInto,
            cancellationToken
        );
        return Matrix<double>.Build.DenseOfRowMajor(ColumnCount, other.ColumnCount, product);
    }

    /// <summary>The sum of the rows.</summary>
    public Vector<double> ColumnSums(CancellationToken cancellationToken = default) => SumOf(Rows, cancellationToken);

    /// <summary>The mean of the rows.</summary>
    public Vector<double> Mean(CancellationToken cancellationToken = default) => ColumnSums(cancellationToken) / RowCount;

    /// <summary>The sample covariance of the columns, which divides by one less than the number of rows.</summary>
    public Matrix<double> Covariance(CancellationToken cancellationToken = default) =>
        RowCount > 1
            ? Moments.Of(this, cancellationToken).Scatter() / (RowCount - 1)
            : throw new InvalidOperationException("A covariance needs at least two rows, but the matrix has one.");

    /// <summary>Frees what <see cref="From"/> kept. Matrices and vectors computed from this one cannot be used afterwards.</summary>
    public void Dispose() => _stored?.Dispose();

    private static int LengthIfFinite(double[]? row) => row is not null && Array.TrueForAll(row, double.IsFinite) ? row.Length : -1;

    private static string? Fault(int least, int most) =>
        least switch
        {
            _ when least > most => "A matrix needs at least one row.",
            -1 => "A row is null, or holds NaN or an infinity. Leave such rows out with Where.",
            _ when least < most => $"All rows must be equally long, but some have {least:N0} values and some {most:N0}.",
            0 or > Dimensions.MostColumns => $"A row must have 1 to {Dimensions.MostColumns:N0} values, but these have {least:N0}.",
            _ => null,
        };

    private IQueryable<double[]> SameSize(DistributedMatrix other)
    {
        ArgumentNullException.ThrowIfNull(other);
        Dimensions.RequireEqual(RowCount, other.RowCount, "rows", nameof(other));
        Dimensions.RequireEqual(ColumnCount, other.ColumnCount, "columns", nameof(other));
        return other.Rows;
    }

    private double[] OfRowLength(Vector<double> vector)
    {
        ArgumentNullException.ThrowIfNull(vector);
        Dimensions.RequireEqual(ColumnCount, vector.Count, "entries", nameof(vector));
        return vector.ToArray();
    }

    private Vector<double> SumOf(IQueryable<double[]> rows, CancellationToken cancellationToken)
    {
        int columns = ColumnCount;
        return Vector<double>.Build.Dense(rows.Fold(() => new double[columns], Dense.AddInto, Dense.AddInto, cancellationToken));
    }
}
