namespace DryadNet;

/// <summary>Which running vertices get a copy.</summary>
public enum SpeculationPolicy
{
    /// <summary>Those with the longest approximate time to end, where a copy is predicted to win.</summary>
    Late,

    /// <summary>None.</summary>
    None,

    /// <summary>Those whose progress is far below their stage's average, as in Hadoop.</summary>
    ProgressThreshold,
}

/// <summary>For clusters. A local context does not speculate.</summary>
public sealed record SpeculationOptions
{
    /// <summary>Which running vertices get a copy.</summary>
    public SpeculationPolicy Policy { get; init; }

    /// <summary>The share of all slots that copies may use; never less than one worker's slots.</summary>
    public double Cap { get; init; } = 0.1;

    /// <summary>Workers below this quantile of speed run no copies.</summary>
    public double SlowNodeThreshold { get; init; } = 0.25;

    /// <summary>Only attempts below this quantile of their stage's progress rates are copied.</summary>
    public double SlowTaskThreshold { get; init; } = 0.25;

    /// <summary>How long an attempt runs before it is judged. Default: scaled to the stage's other attempts.</summary>
    public TimeSpan? MinRuntime { get; init; }
}
