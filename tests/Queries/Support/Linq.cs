namespace DryadNet.Tests;

/// <summary>Asserts that the context under test gives what LINQ to Objects gives, over several partition counts and budgets.</summary>
internal static class Linq
{
    private static readonly (int Partitions, DryadOptions? Options)[] Settings = [(1, null), (3, null), (7, Contexts.Tight)];

    /// <summary>The same elements in the same order, or the same value.</summary>
    public static void Same<T>(IEnumerable<T> data, Func<IQueryable<T>, object?> query) =>
        Compare(data, Array.Empty<T>(), (q, _) => query(q), ordered: true);

    public static void Same<T, TOther>(
        IEnumerable<T> data,
        IEnumerable<TOther> other,
        Func<IQueryable<T>, IQueryable<TOther>, object?> query
    ) => Compare(data, other, query, ordered: true);

    /// <summary>The same elements in any order.</summary>
    public static void SameElements<T>(IEnumerable<T> data, Func<IQueryable<T>, IQueryable> query) =>
        Compare(data, Array.Empty<T>(), (q, _) => query(q), ordered: false);

    public static void SameElements<T, TOther>(
        IEnumerable<T> data,
        IEnumerable<TOther> other,
        Func<IQueryable<T>, IQueryable<TOther>, IQueryable> query
    ) => Compare(data, other, query, ordered: false);

    /// <summary>LINQ to Objects throws <typeparamref name="TError"/> from a lambda, and so does the job.</summary>
    public static void BothThrow<TError>(Func<Func<int[], IQueryable<int>>, object?> query)
    {
        Outcome expected = Outcome.Of(() => query(data => data.AsQueryable()));
        Assert.IsType<TError>(expected.Error);
        using DryadContext context = Contexts.Create();
        Check(Outcome.Of(() => query(data => context.From(data, 3))).Unwrapped().Difference(expected));
    }

    public static void Check(string? difference) => Assert.True(difference is null, difference);

    private static void Compare<T, TOther>(
        IEnumerable<T> data,
        IEnumerable<TOther> other,
        Func<IQueryable<T>, IQueryable<TOther>, object?> query,
        bool ordered
    )
    {
        Outcome expected = Outcome.Of(() => query(data.AsQueryable(), other.AsQueryable()), ordered);
        Assert.True(expected.Error is null, $"LINQ to Objects threw {expected.Error}");
        foreach ((int partitions, DryadOptions? options) in Settings)
        {
            using DryadContext context = Contexts.Create(options);
            Outcome actual = Outcome.Of(() => query(context.From(data, partitions), context.From(other, (partitions / 2) + 1)), ordered);
            Check(actual.Difference(expected) is { } difference ? $"With {partitions} partitions:\n{difference}" : null);
        }
    }
}
