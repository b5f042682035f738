namespace DryadNet.Jobs;

/// <summary>How an attempt ended.</summary>
internal enum AttemptOutcome
{
    /// <summary>Its output is stored, and is kept until it is freed, even if the attempt was told to stop.</summary>
    Succeeded,

    /// <summary>Its code threw, or the worker could not run it. This counts against the vertex, and against the worker.</summary>
    Failed,

    /// <summary>It stopped through no fault of its own.</summary>
    Canceled,

    /// <summary>An input was missing, damaged or out of reach. Its producer is blamed.</summary>
    LostInput,

    /// <summary>Its process died while other attempts ran in it. It is tried again <see cref="AttemptSpec.Alone"/>.</summary>
    Crashed,

    /// <summary>Its process died while it ran nothing else. This counts as a failure.</summary>
    CrashedAlone,
}

/// <summary>The end of an attempt. The attempt holds its slot until this arrives or its worker is lost. A repeat is harmless.</summary>
internal sealed record AttemptReport(AttemptId Attempt, AttemptOutcome Outcome)
{
    /// <summary>Set if it succeeded.</summary>
    public VertexResult? Result { get; init; }

    /// <summary>Set if it failed, crashed or lost an input.</summary>
    public Failure? Failure { get; init; }

    /// <summary>The input that it could not read.</summary>
    public OutputLocation? Lost { get; init; }

    /// <summary>What the user's code printed, for the job's log.</summary>
    public string? Console { get; init; }

    /// <summary>The pieces of sources that it opened, a line each, for the job's log.</summary>
    public string? Splits { get; init; }
}
