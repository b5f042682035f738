namespace DryadNet.Jobs;

/// <summary>What one attempt measured of its operators. Each <see cref="PlannedOperator"/> says which of these figures are its own.</summary>
/// <param name="Microseconds">How long the stage's code ran.</param>
/// <param name="JitMicroseconds">How much of that time the JIT compiler took.</param>
/// <param name="Rows">The row counters. Empty if the stage counts no rows.</param>
/// <param name="Sites">The sites that have any figure.</param>
internal sealed record AttemptProfile(long Microseconds, long JitMicroseconds, long[] Rows, SiteFigures[] Sites);

/// <summary>
/// The figures of a site, which is a numbered place in a stage's code. The code stores a site's number whenever it gets there, and
/// time, memory and spills are charged to the number that was stored last.
/// </summary>
internal sealed record SiteFigures(int Site)
{
    /// <summary>The site for work that is no operator's: making the operators, and JIT-compiling a loop at its first call.</summary>
    public const int Setup = -1;

    /// <summary>The site that writes the stage's output.</summary>
    public const int Output = -2;

    /// <summary>The site for waiting: for a slot, for another attempt's rows, or for the reader of a result.</summary>
    public const int Waiting = -3;

    /// <summary>The sum of the intervals at whose end the sampler found the attempt here.</summary>
    public long Microseconds { get; set; }

    public long PeakBytes { get; set; }

    public long SpilledBytes { get; set; }

    public SkippedData Skipped { get; set; }
}

/// <summary>What a scan left out.</summary>
/// <param name="Files">Files that were never opened, because their folders or a table's log ruled them out.</param>
/// <param name="RowGroups">Parquet row groups that their statistics or Bloom filters ruled out.</param>
/// <param name="Rows">The rows of those row groups, and of the pages that a page index ruled out.</param>
/// <param name="BadRows">Rows that could not be parsed, where the source was told to skip those.</param>
internal readonly record struct SkippedData(long Files, long RowGroups, long Rows, long BadRows)
{
    public static SkippedData operator +(SkippedData a, SkippedData b) =>
        new(a.Files + b.Files, a.RowGroups + b.RowGroups, a.Rows + b.Rows, a.BadRows + b.BadRows);

    public bool IsEmpty() => (Files | RowGroups | Rows | BadRows) == 0;
}
