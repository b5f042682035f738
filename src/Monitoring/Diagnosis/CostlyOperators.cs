using DryadNet.Jobs;
using DryadNet.Recording;
using DryadNet.Watching;

namespace DryadNet.Monitoring;

/// <summary>The findings that come from a job's profile.</summary>
internal static class CostlyOperators
{
    private const double DominantShare = 0.4;
    private const int LeastGrowth = 4;
    private const long LeastJoinedRows = 100_000;
    private const long LeastScannedRows = 100;
    private const long LeastPairs = 1_000_000;

    /// <summary>In less time, an operator has too few samples to be sure of its share.</summary>
    private static readonly TimeSpan LeastDominantTime = TimeSpan.FromMilliseconds(100);
    private static readonly TimeSpan LeastCompileTime = TimeSpan.FromMilliseconds(250);

    public static IEnumerable<Finding> Find(RecordedJob job, JobProfile profile) =>
        profile
            .Operators.SelectMany(each => (Finding?[])[PerRowScan(each, profile), MultiplyingJoin(each)])
            .Append(Dominant(profile))
            .Append(Compiling(job, profile))
            .OfType<Finding>();

    /// <summary>An operator may have several lines, as a grouping has for its partial and its final aggregation. They count together.</summary>
    private static Finding? Dominant(JobProfile profile)
    {
        OperatorProfile[]? lines = profile
            .Operators.Where(each => each.Seconds > 0 && each.Action != StageProfile.SetupAction)
            .GroupBy(
                each => each.Operator ?? $"{each.Stage} {each.Action}",
                (_, same) => same.OrderByDescending(each => each.Seconds).ToArray()
            )
            .MaxBy(same => same.Sum(each => each.Seconds));
        var time = TimeSpan.FromSeconds(lines?.Sum(each => each.Seconds) ?? 0);

        // Some JIT compilation is charged to the operator whose code is compiled, so a shorter time may be nothing else.
        if (lines is not [var most, ..] || time < LeastDominantTime || time < profile.JitTime || time / profile.Time < DominantShare)
        {
            return null;
        }

        string rows =
            most.RowsOut is null ? ""
            : most.RowsIn.Length == 0 ? $", which gave {most.RowsOutText()} rows"
            : $", which took {most.RowsInText()} rows and gave {most.RowsOutText()}";
        return new Finding(
            FindingKind.DominantOperator,
            $"{most.Operator ?? $"The step \"{most.Action}\""} takes {Figures.Percent(time / profile.Time)} of the time",
            $"It took {Figures.Time(time)} of the {Figures.Time(profile.Time)} of all operators. The most went into \"{most.Action}\" in {most.Stage}{rows}.",
            AdviceFor(most),
            most.Stage
        );
    }

    private static string AdviceFor(OperatorProfile most) =>
        most switch
        {
            { SpilledBytes: > 0 } => "It spills. Give the job more memory, or select only the members that you need before it.",
            { Kind: OperatorKind.Scan } =>
                "Read less: select only the members that you need, and filter on a column by which the files are "
                    + "sorted or partitioned. Parquet is quicker to read than text.",
            { Kind: OperatorKind.Join or OperatorKind.NestedLoopJoin } =>
                "Filter or aggregate its inputs first, and keep its keys and its result selector cheap. Integer keys are the quickest.",
            { Action: "write" } => "Write fewer members, or a format that is quicker to encode. A folder is written by all slots at once.",
            { Kind: OperatorKind.Output } or { Operator: null } =>
                "Move fewer bytes: filter or aggregate earlier, and select only the members that you need.",
            _ => "Make its lambdas cheaper, or give it fewer rows by filtering before it. If it waits for a service, use MapAsync.",
        };

    /// <summary>A join that has absorbed a filter gives few rows, but has still done the work for every pair with equal keys.</summary>
    private static Finding? MultiplyingJoin(OperatorProfile join) =>
        join is { Kind: OperatorKind.Join or OperatorKind.NestedLoopJoin, RowsOut: long given, RowsIn: [_, _] }
        && Math.Max(given, join.PairsTested ?? 0) is >= LeastJoinedRows and long rows
        && rows / Math.Max(join.RowsIn.Max(), 1) is >= LeastGrowth and long growth
            ? new Finding(
                FindingKind.MultiplyingJoin,
                $"{join.Operator} multiplies its rows",
                $"It made {Figures.Count(rows)} rows from {join.RowsInText()}, which is {Figures.Count(growth)} times as many as its larger input has."
                    + (rows > given ? $" After its condition, {Figures.Count(given)} were left." : ""),
                join.Kind == OperatorKind.Join
                    ? "Its key repeats on both sides. Check that the key is complete, or make one side unique first, with GroupBy or DistinctBy."
                    : "It has no key, so it pairs every row with every other. Add an equality between the two sides if there is one.",
                join.Stage
            )
            : null;

    /// <summary>A subquery with no equality to join by is either collected and searched by a lambda, or the inner side of a nested loop.</summary>
    private static Finding? PerRowScan(OperatorProfile each, JobProfile profile)
    {
        (long outer, long inner) = each switch
        {
            { Kind: OperatorKind.NestedLoopJoin, RowsIn: [long left, long right] } when MultiplyingJoin(each) is null => (left, right),
            { Kind: OperatorKind.SubqueryScan, RowsIn: [long rows] } => (rows, CollectedRows(each, profile)),
            _ => (0, 0),
        };
        return Math.Min(outer, inner) >= LeastScannedRows && (double)outer * inner >= LeastPairs
            ? new Finding(
                FindingKind.PerRowScan,
                $"{each.Operator} scans a subquery for each row",
                $"Each of its {Figures.Count(outer)} rows goes through up to {Figures.Count(inner)} rows of the other query, "
                    + $"which makes up to {Figures.Count(long.CreateSaturating((double)outer * inner))} tests.",
                "Tie the subquery to the row with an equality, such as other.Key == row.Key, so that it can run as a join. "
                    + "Otherwise filter or aggregate the subquery first.",
                each.Stage
            )
            : null;
    }

    private static long CollectedRows(OperatorProfile scan, JobProfile profile) =>
        profile
            .Operators.Where(each => each.Kind == OperatorKind.Collect && each.Operator == scan.Operator)
            .Select(each => each.RowsIn.Sum())
            .DefaultIfEmpty()
            .Max();

    private static Finding? Compiling(RecordedJob job, JobProfile profile)
    {
        // Slots compile side by side, so the JIT compiler delayed the job by its share of the operators' time.
        TimeSpan jit = profile.HasFigures ? job.Status.Elapsed * Math.Min(profile.JitTime / profile.Time, 1) : TimeSpan.Zero;
        (TimeSpan compiling, TimeSpan whole) = (
            profile.CompileTime + (jit < profile.JitTime ? jit : profile.JitTime),
            profile.CompileTime + job.Status.Elapsed
        );
        return job.Status.State == JobState.Succeeded && compiling >= LeastCompileTime && compiling / whole >= DominantShare
            ? new Finding(
                FindingKind.Compiling,
                $"Compiling took {Figures.Percent(compiling / whole)} of the time",
                $"The query's code took {Figures.Time(profile.CompileTime)} to compile or load, and the job then ran for {Figures.Time(job.Status.Elapsed)}. "
                    + $"Its attempts spent {Figures.Time(profile.JitTime)} in the JIT compiler.",
                "The next run of this query in the same process skips both, and a new process finds the compiled code in the cache on disk. "
                    + "If every run compiles, capture changing values in variables instead of building them into the expression as constants.",
                null
            )
            : null;
    }
}
