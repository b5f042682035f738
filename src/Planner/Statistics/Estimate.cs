using System.Collections.Immutable;
using System.Runtime.CompilerServices;
using DryadNet.Storage;

namespace DryadNet.Planner.Statistics;

/// <summary>What a column is expected to hold.</summary>
/// <param name="Origin">The column where it is first defined, whatever joins have renamed it to since.</param>
/// <param name="BaseRows">How many rows there were at that place, before any filter or join.</param>
/// <param name="Values">The values of those rows. Filters narrow the bounds, and leave the count of distinct values as it is.</param>
internal sealed record ColumnEstimate(Column Origin, double BaseRows, FieldStatistics Values)
{
    /// <summary>Objects, of which nothing is known, are taken to have this size.</summary>
    private const int ObjectBytes = 48;

    /// <summary>The number of distinct values, or at worst of rows.</summary>
    public double Domain => Math.Max(1, Values.Distinct ?? (Origin.Type == typeof(bool) ? 2 : BaseRows));

    /// <summary>If a filter or a join has left only certain values, how many.</summary>
    public double? Listed { get; init; }

    public double Bytes =>
        RuntimeHelpers.SizeOf(Origin.Type.TypeHandle) + Math.Max(Values.ExtraBytes, Origin.Type.IsValueType ? 0 : ObjectBytes);

    /// <summary>How many distinct values are left in so many rows that were picked at random.</summary>
    public double DistinctIn(double rows) =>
        Math.Min(
            Math.Min(rows, Listed ?? Domain),
            Domain * (1 - Math.Pow(1 - Math.Min(1, rows / BaseRows), Math.Max(1, BaseRows / Domain)))
        );
}

/// <summary>What a node is expected to yield. A wrong estimate costs time, never an answer.</summary>
internal sealed record Estimate(double Rows)
{
    public ImmutableDictionary<Column, ColumnEstimate> Columns { get; init; } = [];

    /// <summary>The conditions that the rows have passed, over the origins of their columns. Testing one again drops nothing.</summary>
    public ImmutableHashSet<TreeKey> Passed { get; init; } = [];

    /// <summary>The origins of the columns that joins have made equal.</summary>
    public ImmutableHashSet<(Column, Column)> Paired { get; init; } = [];

    /// <summary>Whether it rests on a source of unknown size.</summary>
    public bool IsGuess { get; init; }

    public ColumnEstimate this[Column column] =>
        Columns.GetValueOrDefault(column) ?? new ColumnEstimate(column, Rows, new FieldStatistics());

    public Estimate With(Column column, ColumnEstimate estimate) => this with { Columns = Columns.SetItem(column, estimate) };
}
