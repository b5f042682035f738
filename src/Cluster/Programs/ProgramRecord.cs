using DryadNet.Protocol;

namespace DryadNet.Cluster;

/// <summary>What the head stores of a submitted program, as <c>program.json</c>. A change to its shape needs a new version.</summary>
/// <param name="Spec">The submission. Its arguments and files are dropped when the program ends.</param>
/// <param name="Submitted">When the head accepted it.</param>
internal sealed record ProgramRecord(ProgramSpec Spec, DateTimeOffset Submitted)
{
    /// <summary>The version of this file, and of the others in the program's folder.</summary>
    public const int CurrentVersion = 1;

    public int Version { get; init; } = CurrentVersion;

    public JobState State { get; init; } = JobState.Queued;

    /// <summary>The worker process that it was given to. This is stored before the worker hears of it, so it never runs twice.</summary>
    public Guid? Runner { get; init; }

    public string? Worker { get; init; }

    public DateTimeOffset? Started { get; init; }

    public DateTimeOffset? Ended { get; init; }

    /// <summary>Whether a user has asked for it to stop.</summary>
    public bool IsCanceled { get; init; }

    public int? ExitCode { get; init; }

    public string? Error { get; init; }

    public bool HasEnded => State > JobState.Running;

    public ProgramRecord EndedAs(ProgramEnd end) =>
        this with
        {
            Spec = Spec with { Arguments = [], Files = [] },
            State = end.ExitCode switch
            {
                0 => JobState.Succeeded,
                null when IsCanceled => JobState.Canceled,
                _ => JobState.Failed,
            },
            Ended = DateTimeOffset.UtcNow,
            ExitCode = end.ExitCode,
            Error = end.Error,
        };

    public ProgramSummary Describe() =>
        new(Spec.Id, Path.GetFileNameWithoutExtension(Spec.Assembly), State, Submitted)
        {
            Worker = Worker,
            Elapsed = ((Ended ?? DateTimeOffset.UtcNow) - Started) ?? TimeSpan.Zero,
            ExitCode = ExitCode,
            Error = Error,
        };
}
