namespace DryadNet.Jobs;

/// <summary>Where a job came from and what data it touches, so that people can tell it from the program's other jobs.</summary>
/// <param name="Caller">The program's code that started it, if any was on the stack.</param>
/// <param name="Inputs">Its sources, such as ReadCsv(/data/sales.csv).</param>
/// <param name="Outputs">Where its rows go, such as WriteParquet(/data/totals/).</param>
/// <param name="Helpers">The helper jobs that ran while it was planned.</param>
internal sealed record JobOrigin(SourceLocation? Caller, string[] Inputs, string[] Outputs, HelperRun[] Helpers);

/// <summary>A place in the program. The file and the line are null if its assembly has no symbols.</summary>
internal sealed record SourceLocation(string Method, string? File, int? Line)
{
    /// <summary>Such as "Report.Totals, Report.cs:42". The path may have been made on another operating system.</summary>
    public override string ToString() =>
        File is null ? Method : $"{Method}, {File[(File.AsSpan().LastIndexOfAny('/', '\\') + 1)..]}:{Line}";
}

/// <summary>A helper job that has ended: what it did, such as "Measure the sources", and how long the query waited for it.</summary>
internal sealed record HelperRun(string Name, TimeSpan Elapsed);

/// <summary>Whether a job runs a query, or is a helper that DryadNet starts on a query's behalf.</summary>
internal enum JobPurpose
{
    Query,

    /// <summary>Measures sources for the planner. If it fails, the query's own job still runs, and reports the cause.</summary>
    Statistics,

    /// <summary>Finds the columns of untyped rows. If it fails, the query fails with it and gets no other job.</summary>
    Columns,

    /// <summary>Brings the value that an asynchronous query has computed to the program.</summary>
    Fetch,
}
