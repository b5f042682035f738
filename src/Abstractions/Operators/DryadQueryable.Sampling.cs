using DryadNet.Operators;

namespace DryadNet;

public static partial class DryadQueryable
{
    /// <summary>
    /// Takes each element with a probability of <paramref name="fraction"/>. The seed and the element's position decide, so the sample is
    /// the same in every run, context and partitioning, and a larger fraction takes all that a smaller one does.
    /// </summary>
    public static IQueryable<T> Sample<T>(this IQueryable<T> source, double fraction, int seed) =>
        Sample(source, fraction, seed, taken: true);

    /// <summary>What Sample takes, and all the others.</summary>
    public static (IQueryable<T> Taken, IQueryable<T> Others) SplitSample<T>(this IQueryable<T> source, double fraction, int seed) =>
        (Sample(source, fraction, seed, taken: true), Sample(source, fraction, seed, taken: false));

    private static IQueryable<T> Sample<T>(IQueryable<T> source, double fraction, int seed, bool taken)
    {
        ArgumentNullException.ThrowIfNull(source);
        Sampling.Check(fraction);
        return Extend(
            source,
            (Func<IQueryable<T>, double, int, bool, IQueryable<T>>)Sample,
            [Typed(fraction), Typed(seed), Typed(taken)],
            () => Sampling.Of(source, fraction, seed, taken)
        );
    }
}
