namespace DryadNet.Numerics;

/// <summary>NaN compares as false, so unchecked it would give a plausible cluster or an endless factorization.</summary>
internal static class Finite
{
    public static void RequirePoint(double[] point, int length, string parameter)
    {
        ArgumentNullException.ThrowIfNull(point, parameter);
        Dimensions.RequireEqual(length, point.Length, "values", parameter);
        if (!Array.TrueForAll(point, double.IsFinite))
        {
            throw new ArgumentException("It holds NaN or an infinity. Leave such rows out with Where.", parameter);
        }
    }

    /// <summary>For what was computed from the rows' squares.</summary>
    public static void RequireResults(params IEnumerable<double> results)
    {
        if (!results.All(double.IsFinite))
        {
            throw new NotFiniteNumberException(
                "A value is NaN, an infinity, or too large to square. Leave such rows out with Where, or scale their column down."
            );
        }
    }
}
