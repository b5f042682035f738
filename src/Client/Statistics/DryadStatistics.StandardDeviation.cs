using System.Linq.Expressions;
using DryadNet.Statistics;

namespace DryadNet;

public static partial class DryadStatistics
{
    /// <summary>Of a sample (n - 1), and so NaN for one value. It is accurate for large values that lie close together.</summary>
    public static double StandardDeviation<T>(this IEnumerable<T> source, Func<T, double> selector) =>
        Required(InMemoryStatistics.StandardDeviation(source.Select(selector).Select(value => (double?)value)));

    /// <inheritdoc cref="StandardDeviation{T}(IEnumerable{T}, Func{T, double})"/>
    public static double? StandardDeviation<T>(this IEnumerable<T> source, Func<T, double?> selector) =>
        InMemoryStatistics.StandardDeviation(source.Select(selector));

    /// <inheritdoc cref="StandardDeviation{T}(IEnumerable{T}, Func{T, double})"/>
    public static double StandardDeviation<T>(this IEnumerable<T> source, Func<T, int> selector) =>
        Required(InMemoryStatistics.StandardDeviation(source.Select(selector).Select(value => (double?)value)));

    /// <inheritdoc cref="StandardDeviation{T}(IEnumerable{T}, Func{T, double})"/>
    public static double? StandardDeviation<T>(this IEnumerable<T> source, Func<T, int?> selector) =>
        InMemoryStatistics.StandardDeviation(source.Select(selector).Select(value => (double?)value));

    /// <inheritdoc cref="StandardDeviation{T}(IEnumerable{T}, Func{T, double})"/>
    public static double StandardDeviation<T>(this IEnumerable<T> source, Func<T, long> selector) =>
        Required(InMemoryStatistics.StandardDeviation(source.Select(selector).Select(value => (double?)value)));

    /// <inheritdoc cref="StandardDeviation{T}(IEnumerable{T}, Func{T, double})"/>
    public static double? StandardDeviation<T>(this IEnumerable<T> source, Func<T, long?> selector) =>
        InMemoryStatistics.StandardDeviation(source.Select(selector).Select(value => (double?)value));

    /// <inheritdoc cref="StandardDeviation{T}(IEnumerable{T}, Func{T, double})"/>
    public static double StandardDeviation<T>(this IEnumerable<T> source, Func<T, decimal> selector) =>
        Required(InMemoryStatistics.StandardDeviation(source.Select(selector).Select(value => (double?)value)));

    /// <inheritdoc cref="StandardDeviation{T}(IEnumerable{T}, Func{T, double})"/>
    public static double? StandardDeviation<T>(this IEnumerable<T> source, Func<T, decimal?> selector) =>
        InMemoryStatistics.StandardDeviation(source.Select(selector).Select(value => (double?)value));

    /// <inheritdoc cref="StandardDeviation{T}(IEnumerable{T}, Func{T, double})"/>
    public static double StandardDeviation<T>(this IQueryable<T> source, Expression<Func<T, double>> selector) =>
        Run<T, double, double>(StandardDeviation, StandardDeviation, source, selector);

    /// <inheritdoc cref="StandardDeviation{T}(IEnumerable{T}, Func{T, double})"/>
    public static double? StandardDeviation<T>(this IQueryable<T> source, Expression<Func<T, double?>> selector) =>
        Run<T, double?, double?>(StandardDeviation, StandardDeviation, source, selector);

    /// <inheritdoc cref="StandardDeviation{T}(IEnumerable{T}, Func{T, double})"/>
    public static double StandardDeviation<T>(this IQueryable<T> source, Expression<Func<T, int>> selector) =>
        Run<T, int, double>(StandardDeviation, StandardDeviation, source, selector);

    /// <inheritdoc cref="StandardDeviation{T}(IEnumerable{T}, Func{T, double})"/>
    public static double? StandardDeviation<T>(this IQueryable<T> source, Expression<Func<T, int?>> selector) =>
        Run<T, int?, double?>(StandardDeviation, StandardDeviation, source, selector);

    /// <inheritdoc cref="StandardDeviation{T}(IEnumerable{T}, Func{T, double})"/>
    public static double StandardDeviation<T>(this IQueryable<T> source, Expression<Func<T, long>> selector) =>
        Run<T, long, double>(StandardDeviation, StandardDeviation, source, selector);

    /// <inheritdoc cref="StandardDeviation{T}(IEnumerable{T}, Func{T, double})"/>
    public static double? StandardDeviation<T>(this IQueryable<T> source, Expression<Func<T, long?>> selector) =>
        Run<T, long?, double?>(StandardDeviation, StandardDeviation, source, selector);

    /// <inheritdoc cref="StandardDeviation{T}(IEnumerable{T}, Func{T, double})"/>
    public static double StandardDeviation<T>(this IQueryable<T> source, Expression<Func<T, decimal>> selector) =>
        Run<T, decimal, double>(StandardDeviation, StandardDeviation, source, selector);

    /// <inheritdoc cref="StandardDeviation{T}(IEnumerable{T}, Func{T, double})"/>
    public static double? StandardDeviation<T>(this IQueryable<T> source, Expression<Func<T, decimal?>> selector) =>
        Run<T, decimal?, double?>(StandardDeviation, StandardDeviation, source, selector);
}
