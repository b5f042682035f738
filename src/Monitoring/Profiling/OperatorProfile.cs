using DryadNet.Jobs;
using DryadNet.Watching;

namespace DryadNet.Monitoring;

/// <summary>What one operator of a stage did, in the vertices that have finished. <c>dryad job --json</c> prints its properties.</summary>
/// <param name="Stage">The stage's label.</param>
/// <param name="Operator">The operator as the user wrote it. Null for the engine's own work, such as a shuffle.</param>
/// <param name="Action">What the engine does for it.</param>
internal sealed record OperatorProfile(string Stage, string? Operator, string Action)
{
    public OperatorKind Kind { get; init; }

    /// <summary>None if it reads, and two for a join.</summary>
    public long[] RowsIn { get; init; } = [];

    /// <summary>Null if nothing was counted.</summary>
    public long? RowsOut { get; init; }

    /// <summary>For a join by key and a condition, the pairs of rows with equal keys on which it tested the condition.</summary>
    public long? PairsTested { get; init; }

    /// <summary>The rows that the planner expected to come out.</summary>
    public double? EstimatedRows { get; init; }

    /// <summary>Added up over the vertices. Null if the stage was too short to be sampled.</summary>
    public double? Seconds { get; init; }

    /// <summary>Its part of the time of all the job's operators, from 0 to 1.</summary>
    public double? TimeShare { get; init; }

    /// <summary>The most memory that it held in any one vertex.</summary>
    public long PeakBytes { get; init; }

    public long SpilledBytes { get; init; }

    /// <summary>Null unless it is a scan.</summary>
    public SkippedData? Skipped { get; init; }

    /// <summary>Whether a short listing should have it: it is the user's operator, or it took time or spilled.</summary>
    public bool IsNotable() => (Operator is not null && RowsOut is not null) || TimeShare >= 0.01 || SpilledBytes > 0;

    public string Text() => Operator is null ? Action : $"{Action}: {Operator}";

    public string ShareText() => TimeShare is double share ? Figures.Percent(share) : "";

    public string TimeText() => Seconds is double seconds ? Figures.Time(TimeSpan.FromSeconds(seconds)) : "";

    public string RowsInText() => string.Join(" and ", RowsIn.Select(rows => Figures.Count(rows)));

    public string RowsOutText() => RowsOut is long rows ? Figures.Count(rows) : "";

    public string EstimateText() => EstimatedRows is double rows ? Figures.Count(long.CreateSaturating(rows)) : "";

    /// <summary>The figures under the headings share, time, rows in, rows out, estimated, memory and spilled.</summary>
    public string[] Cells() =>
        [
            ShareText(),
            TimeText(),
            RowsInText(),
            RowsOutText(),
            EstimateText(),
            PeakBytes > 0 ? Figures.Size(PeakBytes) : "",
            SpilledBytes > 0 ? Figures.Size(SpilledBytes) : "",
        ];

    /// <summary>Such as "skipped 2 files, 5 row groups" for a scan, or "tested 400 k pairs" for a join. Null if there is nothing to add.</summary>
    public string? Remark() => PairsTested is long pairs ? $"tested {Figures.Count(pairs, "pair", "pairs")}" : SkippedText();

    private string? SkippedText()
    {
        if (Skipped is not { } skipped || skipped.IsEmpty())
        {
            return null;
        }

        (long Count, string Unit)[] parts =
        [
            (skipped.Files, "file"),
            (skipped.RowGroups, "row group"),
            (skipped.Rows, "row"),
            (skipped.BadRows, "bad row"),
        ];
        return "skipped "
            + string.Join(", ", parts.Where(part => part.Count > 0).Select(part => Figures.Count(part.Count, part.Unit, part.Unit + "s")));
    }
}
