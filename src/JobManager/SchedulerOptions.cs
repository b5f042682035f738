namespace DryadNet.Scheduling;

/// <summary>
/// What differs between the places where a scheduler runs. The other switches let the simulator measure a feature's worth.
/// </summary>
/// <param name="IsCluster">
/// Whether workers can be slow or lost. If so, a job keeps its outputs until it ends, and slow attempts get copies.
/// </param>
internal sealed record SchedulerOptions(bool IsCluster)
{
    public static SchedulerOptions Cluster { get; } = new(IsCluster: true);

    /// <summary>Whether <see cref="SpeculationPolicy.Late"/> means the paper's algorithm, without what we add.</summary>
    public bool IsLateAsPublished { get; init; }

    /// <summary>How many workers hold each partition of a dataset.</summary>
    public int DatasetCopies { get; init; } = IsCluster ? 2 : 1;

    /// <summary>Whether the one worker can run more attempts than it has slots, in turns. See <see cref="Model.SpareSlots"/>.</summary>
    public bool HasSpareSlots { get; init; }

    /// <summary>Whether it emits the commands that keep a journal.</summary>
    public bool IsJournaled { get; init; }

    public bool PrefersLocalInput { get; init; } = true;

    public bool SplitsHeavyPartitions { get; init; } = true;
}
