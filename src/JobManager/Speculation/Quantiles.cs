namespace DryadNet.Scheduling;

/// <summary>What is usual among attempts, by which slow ones are judged.</summary>
internal static class Quantiles
{
    /// <summary>The lower one of an even number, and zero of none.</summary>
    public static double Median(IEnumerable<double> values) =>
        values.Order().ToArray() is { Length: > 0 } sorted ? sorted[(sorted.Length - 1) / 2] : 0;

    /// <summary>The value that has this share of the sorted values before it.</summary>
    public static double At(double[] sorted, double share) => sorted[Math.Min((int)(share * sorted.Length), sorted.Length - 1)];
}
