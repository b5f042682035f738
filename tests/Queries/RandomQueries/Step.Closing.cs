namespace DryadNet.Tests.RandomQueries;

internal sealed partial class Step<T, TKey, TOut>
{
    public object? Count() => Close(() => _query.Count(), () => _query.LongCount(Predicate));

    public object? Quantify() =>
        Close(
            () => _query.Any(),
            () => _query.Any(Predicate),
            () => _query.All(Predicate),
            () => _query.Contains(_kind.Create(_count), Pick(_kind.Equalities)),
            () => InOrder.SequenceEqual(InOrder.Where(Predicate))
        );

    public object? Element() =>
        Close(
            () => InOrder.First(),
            () => InOrder.FirstOrDefault(Predicate),
            () => InOrder.Last(Predicate),
            () => InOrder.LastOrDefault(),
            () => _query.Single(Predicate),
            () => _query.SingleOrDefault(),
            () => InOrder.ElementAt(_count),
            () => InOrder.ElementAtOrDefault(^Math.Abs(_count))
        );

    public object? Extreme() =>
        Close(
            () => _query.Min(Number),
            () => InOrder.Select(_key).Min(_comparer),
            () => InOrder.Select(_key).Max(_comparer),
            () => InOrder.MinBy(_key, _comparer),
            () => InOrder.MaxBy(_key, _comparer)
        );

    // Quarters add without rounding, so even floating-point sums must agree exactly.
    public object? Arithmetic() =>
        Close(
            () => _query.Sum(Number),
            () => _query.Average(Number),
            () => _query.Select(Number).Sum(n => n / 4.0),
            () => _query.Select(Number).Average(n => n % 3 == 0 ? null : n * 0.25m)
        );

    public object? Fold() =>
        Close(
            () => InOrder.Select(Number).Aggregate((a, n) => ((a * 7) + n) % 5003),
            () => InOrder.Select(Number).Aggregate(_count, (a, n) => ((a * 7) + n) % 5003, a => -a),
            () => InOrder.Fold(() => new List<T>(), Add, Merge)
        );

    private object? Close(params Func<object?>[] choices) => Pick<Func<object?>>(choices)();
}
