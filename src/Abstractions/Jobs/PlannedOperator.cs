namespace DryadNet.Jobs;

/// <summary>One line of a stage's profile, with the places of its figures in each <see cref="AttemptProfile"/>.</summary>
/// <param name="Kind">What the diagnosis needs to know of it.</param>
/// <param name="Action">What the engine does, in the words of Explain.</param>
/// <param name="Code">The operator as the user wrote it. Null for the engine's own work, such as a shuffle.</param>
/// <param name="RowsIn">The counters of the rows that it takes: none if it reads, and two for a join.</param>
/// <param name="RowsOut">The counter of the rows that it gives. Null if the stage counts no rows.</param>
/// <param name="Sites">The sites in its code.</param>
internal sealed record PlannedOperator(OperatorKind Kind, string Action, string? Code, int[] RowsIn, int? RowsOut, int[] Sites)
{
    /// <summary>If it reads, the index of the stage's input that has its rows, or the splits of its source.</summary>
    public int? Input { get; init; }

    /// <summary>For a join by key and a condition, the counter of the pairs of rows whose keys are equal.</summary>
    public int? Pairs { get; init; }

    /// <summary>The rows that the planner expected it to give.</summary>
    public double? EstimatedRows { get; init; }
}

internal enum OperatorKind
{
    Other,

    /// <summary>Reads files, a database or another source.</summary>
    Scan,

    /// <summary>A join by key.</summary>
    Join,

    /// <summary>A join without a key, which tries every pair of rows.</summary>
    NestedLoopJoin,

    /// <summary>Collects all its rows into one sequence, such as a subquery that other rows search.</summary>
    Collect,

    /// <summary>Its lambda goes through a collected subquery for each row.</summary>
    SubqueryScan,

    /// <summary>Shuffles, keeps, writes or returns the stage's rows.</summary>
    Output,
}
