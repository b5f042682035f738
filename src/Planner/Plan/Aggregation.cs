namespace DryadNet.Planner.Plan;

/// <summary>A call of a method of an aggregate's state.</summary>
internal sealed record Update(string Method, Expression[] Arguments, Expression? Condition = null)
{
    public IEnumerable<Expression> Expressions => Condition is null ? Arguments : [Condition, .. Arguments];
}

/// <summary>How one state is computed from the rows of a group. The default value of a state is that of no rows.</summary>
/// <param name="Self">Stands for the state in the arguments of the updates.</param>
/// <param name="Add">Takes in a row.</param>
internal sealed record Aggregation(Column Self, Update Add)
{
    /// <summary>The column that holds the result: <see cref="Self"/>'s type, inside a <see cref="GuardedState{T}"/> if it is guarded.</summary>
    public Column State { get; init; } = Self;

    /// <summary>Stands for the state of later rows in <see cref="Merge"/>.</summary>
    public Column Other { get; init; } = Expression.Parameter(Self.Type, "other");

    /// <summary>Takes in the state of later rows; null if the rows must be folded one by one.</summary>
    public Update? Merge { get; init; }

    /// <summary>Conditions and computed columns that come before <see cref="Add"/> for this state alone.</summary>
    public IReadOnlyList<RowNode> Steps { get; init; } = [];

    public bool IsCommutative { get; init; }

    /// <summary>How many rows settle the result, if some number does. Later rows are not even looked at.</summary>
    public int? DecidedAfter { get; init; }

    /// <summary>Whether only the last row matters, so that <see cref="Add"/> may be skipped for any other.</summary>
    public bool KeepsLast { get; init; }

    /// <summary>Whether it keeps the rows themselves, so that only one group can be in memory at a time.</summary>
    public bool Collects { get; init; }

    /// <summary>Set if it is one part of the elements that a group keeps. Its update then only names what it needs.</summary>
    public Ranking? Ranking { get; init; }

    public string Origin { get; init; } = "";

    /// <summary>Whether what its lambdas throw is kept until the result is asked for.</summary>
    public bool IsGuarded => State.Type != Self.Type;

    public IEnumerable<Expression> Expressions => Steps.SelectMany(step => step.Expressions).Concat(Add.Expressions);

    /// <summary>The columns of the input that it reads.</summary>
    public IEnumerable<Column> Reads =>
        Expressions.SelectMany(Trees.FreeColumns).Except(Steps.SelectMany(step => step.Defines).Append(Self));
}
