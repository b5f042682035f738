namespace DryadNet.Recording;

internal sealed class RecordedAttempt(RecordedStage stage, StartRecord start)
{
    public RecordedStage Stage => stage;

    public StartRecord Start => start;

    /// <summary>Null while it runs, or if the log ends before it did.</summary>
    public EndRecord? End { get; set; }

    public AttemptFate? Fate => End?.Fate;

    public string Name => start.AttemptName();

    /// <summary>Its end, or else the last moment that the log tells of.</summary>
    public TimeSpan Until { get; set; }

    public TimeSpan Elapsed => Until - start.At;

    public bool HasFailed => Fate >= AttemptFate.Failed;

    /// <summary>The rows of its inputs that are not broadcast.</summary>
    public long OwnRows => start.Inputs.Sum(input => input.IsWhole ? 0 : input.Rows);

    public long OwnBytes => start.Inputs.Sum(input => input.IsWhole ? 0 : input.Bytes);
}
