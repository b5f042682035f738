namespace DryadNet.Monitoring;

internal enum FindingKind
{
    SkewedKey,
    SlowWorker,
    HeavySpilling,
    OneVertex,
    UnoptimizedAssembly,
    DominantOperator,
    MultiplyingJoin,
    PerRowScan,
    Compiling,
}

/// <summary>One reason why a job is slower than it need be.</summary>
/// <param name="Kind">Which rule found it.</param>
/// <param name="Title">The cause, in a line.</param>
/// <param name="Evidence">The figures that show it.</param>
/// <param name="Advice">What to do.</param>
/// <param name="Stage">The label of the stage that suffers most, if one does.</param>
internal sealed record Finding(FindingKind Kind, string Title, string Evidence, string Advice, string? Stage);
