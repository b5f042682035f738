namespace DryadNet.Jobs;

/// <summary>Overrides what the job manager would choose, so that benchmarks and the simulator can measure what each choice gains.</summary>
internal sealed record RunTimeChoices
{
    /// <summary>Whether a vertex that gathers rows may start while its producers run.</summary>
    public bool Pipes { get; init; } = true;

    public bool AggregationTrees { get; init; } = true;

    /// <summary>Broadcasts every join that may be, or none, whatever the sizes.</summary>
    public bool? ForceBroadcast { get; init; }
}
