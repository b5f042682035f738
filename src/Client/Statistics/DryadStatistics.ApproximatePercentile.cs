using System.Linq.Expressions;
using DryadNet.Statistics;

namespace DryadNet;

public static partial class DryadStatistics
{
    /// <summary>A percentile that is within 1% in rank, from a few thousand of the values. It is exact for fewer than 4,096.</summary>
    public static double ApproximatePercentile<T>(this IEnumerable<T> source, Func<T, double> selector, double fraction) =>
        Required(InMemoryStatistics.ApproximatePercentile(source.Select(selector).Select(value => (double?)value), fraction));

    /// <inheritdoc cref="ApproximatePercentile{T}(IEnumerable{T}, Func{T, double}, double)"/>
    public static double? ApproximatePercentile<T>(this IEnumerable<T> source, Func<T, double?> selector, double fraction) =>
        InMemoryStatistics.ApproximatePercentile(source.Select(selector), fraction);

    /// <inheritdoc cref="ApproximatePercentile{T}(IEnumerable{T}, Func{T, double}, double)"/>
    public static double ApproximatePercentile<T>(this IEnumerable<T> source, Func<T, int> selector, double fraction) =>
        Required(InMemoryStatistics.ApproximatePercentile(source.Select(selector).Select(value => (double?)value), fraction));

    /// <inheritdoc cref="ApproximatePercentile{T}(IEnumerable{T}, Func{T, double}, double)"/>
    public static double? ApproximatePercentile<T>(this IEnumerable<T> source, Func<T, int?> selector, double fraction) =>
        InMemoryStatistics.ApproximatePercentile(source.Select(selector).Select(value => (double?)value), fraction);

    /// <inheritdoc cref="ApproximatePercentile{T}(IEnumerable{T}, Func{T, double}, double)"/>
    public static double ApproximatePercentile<T>(this IEnumerable<T> source, Func<T, long> selector, double fraction) =>
        Required(InMemoryStatistics.ApproximatePercentile(source.Select(selector).Select(value => (double?)value), fraction));

    /// <inheritdoc cref="ApproximatePercentile{T}(IEnumerable{T}, Func{T, double}, double)"/>
    public static double? ApproximatePercentile<T>(this IEnumerable<T> source, Func<T, long?> selector, double fraction) =>
        InMemoryStatistics.ApproximatePercentile(source.Select(selector).Select(value => (double?)value), fraction);

    /// <inheritdoc cref="ApproximatePercentile{T}(IEnumerable{T}, Func{T, double}, double)"/>
    public static decimal ApproximatePercentile<T>(this IEnumerable<T> source, Func<T, decimal> selector, double fraction) =>
        Required((decimal?)InMemoryStatistics.ApproximatePercentile(source.Select(selector).Select(value => (double?)value), fraction));

    /// <inheritdoc cref="ApproximatePercentile{T}(IEnumerable{T}, Func{T, double}, double)"/>
    public static decimal? ApproximatePercentile<T>(this IEnumerable<T> source, Func<T, decimal?> selector, double fraction) =>
        (decimal?)InMemoryStatistics.ApproximatePercentile(source.Select(selector).Select(value => (double?)value), fraction);

    /// <inheritdoc cref="ApproximatePercentile{T}(IEnumerable{T}, Func{T, double}, double)"/>
    public static double ApproximatePercentile<T>(this IQueryable<T> source, Expression<Func<T, double>> selector, double fraction) =>
        Run<T, double, double, double>(ApproximatePercentile, ApproximatePercentile, source, selector, fraction);

    /// <inheritdoc cref="ApproximatePercentile{T}(IEnumerable{T}, Func{T, double}, double)"/>
    public static double? ApproximatePercentile<T>(this IQueryable<T> source, Expression<Func<T, double?>> selector, double fraction) =>
        Run<T, double?, double, double?>(ApproximatePercentile, ApproximatePercentile, source, selector, fraction);

    /// <inheritdoc cref="ApproximatePercentile{T}(IEnumerable{T}, Func{T, double}, double)"/>
    public static double ApproximatePercentile<T>(this IQueryable<T> source, Expression<Func<T, int>> selector, double fraction) =>
        Run<T, int, double, double>(ApproximatePercentile, ApproximatePercentile, source, selector, fraction);

    /// <inheritdoc cref="ApproximatePercentile{T}(IEnumerable{T}, Func{T, double}, double)"/>
    public static double? ApproximatePercentile<T>(this IQueryable<T> source, Expression<Func<T, int?>> selector, double fraction) =>
        Run<T, int?, double, double?>(ApproximatePercentile, ApproximatePercentile, source, selector, fraction);

    /// <inheritdoc cref="ApproximatePercentile{T}(IEnumerable{T}, Func{T, double}, double)"/>
    public static double ApproximatePercentile<T>(this IQueryable<T> source, Expression<Func<T, long>> selector, double fraction) =>
        Run<T, long, double, double>(ApproximatePercentile, ApproximatePercentile, source, selector, fraction);

    /// <inheritdoc cref="ApproximatePercentile{T}(IEnumerable{T}, Func{T, double}, double)"/>
    public static double? ApproximatePercentile<T>(this IQueryable<T> source, Expression<Func<T, long?>> selector, double fraction) =>
        Run<T, long?, double, double?>(ApproximatePercentile, ApproximatePercentile, source, selector, fraction);

    /// <inheritdoc cref="ApproximatePercentile{T}(IEnumerable{T}, Func{T, double}, double)"/>
    public static decimal ApproximatePercentile<T>(this IQueryable<T> source, Expression<Func<T, decimal>> selector, double fraction) =>
        Run<T, decimal, double, decimal>(ApproximatePercentile, ApproximatePercentile, source, selector, fraction);

    /// <inheritdoc cref="ApproximatePercentile{T}(IEnumerable{T}, Func{T, double}, double)"/>
    public static decimal? ApproximatePercentile<T>(this IQueryable<T> source, Expression<Func<T, decimal?>> selector, double fraction) =>
        Run<T, decimal?, double, decimal?>(ApproximatePercentile, ApproximatePercentile, source, selector, fraction);
}
