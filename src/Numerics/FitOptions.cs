namespace DryadNet.Numerics;

/// <summary>How an iterative fit starts and when it stops.</summary>
public sealed record FitOptions
{
    /// <summary>The most passes over the data. Default: 100.</summary>
    public int MaxRounds { get; init; } = 100;

    /// <summary>
    /// It stops after a round that gains less than this: for k-means a share of the cost, for a mixture log-likelihood for each row.
    /// Default: one millionth. Zero turns this test off. K-means also stops when its cost is zero, whatever the tolerance.
    /// </summary>
    public double Tolerance { get; init; } = 1e-6;

    /// <summary>Chooses the start. The same seed and rows give the same start in every context.</summary>
    public int Seed { get; init; }

    internal static FitOptions Checked(FitOptions? options)
    {
        options ??= new();
        ArgumentOutOfRangeException.ThrowIfNegativeOrZero(options.MaxRounds);
        ArgumentOutOfRangeException.ThrowIfNegative(options.Tolerance);
        return options;
    }
}
