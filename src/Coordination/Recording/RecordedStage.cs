namespace DryadNet.Recording;

/// <param name="label">Starts the names of its vertices.</param>
/// <param name="index">Its place in <see cref="JobStatus.Stages"/>.</param>
/// <param name="plan">What it does.</param>
internal sealed class RecordedStage(string label, int index, PlannedStage plan)
{
    public string Label => label;

    public int Index => index;

    public PlannedStage Plan => plan;

    public RecordedStage[] Producers { get; set; } = [];

    /// <summary>Null until it has vertices.</summary>
    public StageRecord? Shape { get; set; }

    public List<RecordedAttempt> Attempts { get; } = [];

    /// <summary>One successful attempt for each vertex that has any.</summary>
    public IEnumerable<RecordedAttempt> Winners =>
        Attempts.Where(attempt => attempt.Fate == AttemptFate.Succeeded).DistinctBy(attempt => attempt.Start.Vertex);

    /// <summary>From its first attempt's start to its last one's end.</summary>
    public TimeSpan Elapsed => Attempts.Count == 0 ? TimeSpan.Zero : Attempts.Max(attempt => attempt.Until) - Attempts[0].Start.At;
}
