namespace DryadNet.Numerics;

/// <summary>A vector that may be longer than memory. An operation that gives another vector is deferred, like a query.</summary>
public sealed class DistributedVector : IDisposable
{
    private readonly IDisposable? _stored;

    internal DistributedVector(IQueryable<double> values, long count, IDisposable? stored = null) =>
        (Values, Count, _stored) = (values, count, stored);

    /// <summary>The entries in order, as a query.</summary>
    public IQueryable<double> Values { get; }

    /// <summary>How many entries it has.</summary>
    public long Count { get; }

    /// <summary>Runs a query once and keeps its values, until the vector or its context is disposed.</summary>
    public static DistributedVector From(IQueryable<double> values, CancellationToken cancellationToken = default)
    {
        ArgumentNullException.ThrowIfNull(values);
        DryadTable<double> table = values.Materialize(cancellationToken);
        return new DistributedVector(table, table.RecordCount, table);
    }

    /// <summary>The sum of the entries.</summary>
    public double Sum(CancellationToken cancellationToken = default) => SumOf(Values, cancellationToken);

    /// <summary>The Euclidean length, also of entries whose squares a double cannot hold.</summary>
    public double Norm(CancellationToken cancellationToken = default) =>
        Values.Fold(() => 0.0, double.Hypot, double.Hypot, cancellationToken);

    /// <summary>The inner product with a vector of the same length.</summary>
    public double Dot(DistributedVector other, CancellationToken cancellationToken = default) =>
        SumOf(Values.Zip(SameLength(other), (a, b) => a * b), cancellationToken);

    /// <summary>The sum with a vector of the same length.</summary>
    public DistributedVector Add(DistributedVector other) => new(Values.Zip(SameLength(other), (a, b) => a + b), Count);

    /// <summary>The difference from a vector of the same length.</summary>
    public DistributedVector Subtract(DistributedVector other) => new(Values.Zip(SameLength(other), (a, b) => a - b), Count);

    /// <summary>Each entry times a number.</summary>
    public DistributedVector Scale(double factor) => new(Values.Select(value => value * factor), Count);

    /// <summary>Frees what <see cref="From"/> kept. Vectors computed from this one cannot be used afterwards.</summary>
    public void Dispose() => _stored?.Dispose();

    private static double SumOf(IQueryable<double> values, CancellationToken cancellationToken) =>
        values.Fold(() => 0.0, (sum, value) => sum + value, (sum, other) => sum + other, cancellationToken);

    private IQueryable<double> SameLength(DistributedVector other)
    {
        ArgumentNullException.ThrowIfNull(other);
        Dimensions.RequireEqual(Count, other.Count, "entries", nameof(other));
        return other.Values;
    }
}
