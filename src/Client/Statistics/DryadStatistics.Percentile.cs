using System.Linq.Expressions;
using DryadNet.Statistics;

namespace DryadNet;

public static partial class DryadStatistics
{
    /// <summary>Exact, and interpolated between the two nearest values. The fraction is from 0 to 1, so the median is 0.5.</summary>
    public static double Percentile<T>(this IEnumerable<T> source, Func<T, double> selector, double fraction) =>
        Required(InMemoryStatistics.Percentile(source.Select(selector).Select(value => (double?)value), fraction));

    /// <inheritdoc cref="Percentile{T}(IEnumerable{T}, Func{T, double}, double)"/>
    public static double? Percentile<T>(this IEnumerable<T> source, Func<T, double?> selector, double fraction) =>
        InMemoryStatistics.Percentile(source.Select(selector), fraction);

    /// <inheritdoc cref="Percentile{T}(IEnumerable{T}, Func{T, double}, double)"/>
    public static double Percentile<T>(this IEnumerable<T> source, Func<T, int> selector, double fraction) =>
        Required(InMemoryStatistics.Percentile(source.Select(selector).Select(value => (double?)value), fraction));

    /// <inheritdoc cref="Percentile{T}(IEnumerable{T}, Func{T, double}, double)"/>
    public static double? Percentile<T>(this IEnumerable<T> source, Func<T, int?> selector, double fraction) =>
        InMemoryStatistics.Percentile(source.Select(selector).Select(value => (double?)value), fraction);

    /// <inheritdoc cref="Percentile{T}(IEnumerable{T}, Func{T, double}, double)"/>
    public static double Percentile<T>(this IEnumerable<T> source, Func<T, long> selector, double fraction) =>
        Required(InMemoryStatistics.Percentile(source.Select(selector).Select(value => (double?)value), fraction));

    /// <inheritdoc cref="Percentile{T}(IEnumerable{T}, Func{T, double}, double)"/>
    public static double? Percentile<T>(this IEnumerable<T> source, Func<T, long?> selector, double fraction) =>
        InMemoryStatistics.Percentile(source.Select(selector).Select(value => (double?)value), fraction);

    /// <inheritdoc cref="Percentile{T}(IEnumerable{T}, Func{T, double}, double)"/>
    public static decimal Percentile<T>(this IEnumerable<T> source, Func<T, decimal> selector, double fraction) =>
        Required(InMemoryStatistics.Percentile(source.Select(selector).Select(value => (decimal?)value), fraction));

    /// <inheritdoc cref="Percentile{T}(IEnumerable{T}, Func{T, double}, double)"/>
    public static decimal? Percentile<T>(this IEnumerable<T> source, Func<T, decimal?> selector, double fraction) =>
        InMemoryStatistics.Percentile(source.Select(selector), fraction);

    /// <inheritdoc cref="Percentile{T}(IEnumerable{T}, Func{T, double}, double)"/>
    public static double Percentile<T>(this IQueryable<T> source, Expression<Func<T, double>> selector, double fraction) =>
        Run<T, double, double, double>(Percentile, Percentile, source, selector, fraction);

    /// <inheritdoc cref="Percentile{T}(IEnumerable{T}, Func{T, double}, double)"/>
    public static double? Percentile<T>(this IQueryable<T> source, Expression<Func<T, double?>> selector, double fraction) =>
        Run<T, double?, double, double?>(Percentile, Percentile, source, selector, fraction);

    /// <inheritdoc cref="Percentile{T}(IEnumerable{T}, Func{T, double}, double)"/>
    public static double Percentile<T>(this IQueryable<T> source, Expression<Func<T, int>> selector, double fraction) =>
        Run<T, int, double, double>(Percentile, Percentile, source, selector, fraction);

    /// <inheritdoc cref="Percentile{T}(IEnumerable{T}, Func{T, double}, double)"/>
    public static double? Percentile<T>(this IQueryable<T> source, Expression<Func<T, int?>> selector, double fraction) =>
        Run<T, int?, double, double?>(Percentile, Percentile, source, selector, fraction);

    /// <inheritdoc cref="Percentile{T}(IEnumerable{T}, Func{T, double}, double)"/>
    public static double Percentile<T>(this IQueryable<T> source, Expression<Func<T, long>> selector, double fraction) =>
        Run<T, long, double, double>(Percentile, Percentile, source, selector, fraction);

    /// <inheritdoc cref="Percentile{T}(IEnumerable{T}, Func{T, double}, double)"/>
    public static double? Percentile<T>(this IQueryable<T> source, Expression<Func<T, long?>> selector, double fraction) =>
        Run<T, long?, double, double?>(Percentile, Percentile, source, selector, fraction);

    /// <inheritdoc cref="Percentile{T}(IEnumerable{T}, Func{T, double}, double)"/>
    public static decimal Percentile<T>(this IQueryable<T> source, Expression<Func<T, decimal>> selector, double fraction) =>
        Run<T, decimal, double, decimal>(Percentile, Percentile, source, selector, fraction);

    /// <inheritdoc cref="Percentile{T}(IEnumerable{T}, Func{T, double}, double)"/>
    public static decimal? Percentile<T>(this IQueryable<T> source, Expression<Func<T, decimal?>> selector, double fraction) =>
        Run<T, decimal?, double, decimal?>(Percentile, Percentile, source, selector, fraction);
}
