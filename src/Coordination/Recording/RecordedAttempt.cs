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

    /// <summary>The rows that it gave. A stage that writes an output hands on only the names of its parts, so its profile has the count.</summary>
    public long RowsOut =>
        stage.Plan.Operators is [.., { Action: "write", RowsOut: int counter }] && End?.Profile is { } profile
            ? profile.Rows.ElementAtOrDefault(counter)
            : End?.RowsWritten ?? 0;

    /// <summary>The rows of its inputs that are not broadcast.</summary>
    public long OwnRows => start.Inputs.Sum(input => input.IsWhole ? 0 : input.Rows);

    /// <summary>The size of those inputs. For a split it is the scheduler's estimate of the work, so it is for comparing and not for showing.</summary>
    public long OwnBytes => start.Inputs.Sum(input => input.IsWhole ? 0 : input.Bytes);

    /// <summary>The size of the rows that it was given by other stages, collections and materialized tables, broadcast ones included.</summary>
    public long ReceivedBytes => start.Inputs.Sum(input => IsListing(input) ? 0 : input.Bytes);

    /// <summary>Whether an input holds the splits of a source, and no rows.</summary>
    public bool IsListing(InputSummary input) =>
        Array.Exists(stage.Producers, producer => producer.Label == input.From && producer.Plan.Role == Jobs.StageRole.List);
}
