namespace DryadNet.Planner;

/// <summary>
/// Pairs rows whose keys are equal, null included, and that meet the residual condition. Its only columns are those of its bindings, and
/// its mark.
/// </summary>
internal sealed record JoinNode(JoinSide Left, JoinSide Right, JoinKind Kind) : PlanNode
{
    /// <summary>A further condition on a pair, over the names that the bindings give. It is pure and cannot throw.</summary>
    public Expression? Residual { get; init; }

    /// <summary>For a semi, anti or mark join: the column that says whether the left row has a match.</summary>
    public Column? Mark { get; init; }

    /// <summary>Whether columns of the first match are read, so that the right side has to come in order and be the build side.</summary>
    public bool KeepsFirstMatch { get; init; }

    /// <summary>Whether the left side is the build side. Only placement sets it, and never for an inner join, whose sides are swapped.</summary>
    public bool BuildsLeft { get; init; }

    public bool IsBroadcast { get; init; }

    /// <summary>If set, both sides are sorted by their keys in this way, and are merged.</summary>
    public IReadOnlyList<SortKey>? MergeOrder { get; init; }

    /// <summary>Set if the job manager could be left to choose how the sides are partitioned.</summary>
    public Freedom? Freedom { get; init; }

    /// <summary>Set if some keys may have thrown. Those follow this many firm ones, and <see cref="PairStrays"/> has yet to run.</summary>
    public int? FirmKeys { get; init; }

    /// <summary>Set if every pair that is wanted meets one of these equalities, and <see cref="SplitDisjunctiveJoins"/> has yet to run.</summary>
    public IReadOnlyList<Alternative>? Alternatives { get; init; }

    /// <summary>Its columns, once they are pruned.</summary>
    public IEnumerable<Column> Outputs =>
        Left.Bindings!.Concat(Right.Bindings!).Select(binding => binding.To).Concat(Mark is null ? [] : [Mark]);

    public override IReadOnlyList<PlanNode> Inputs => [Left.Input, Right.Input];

    public override PlanNode WithInputs(IReadOnlyList<PlanNode> inputs) =>
        this with
        {
            Left = Left with { Input = inputs[0] },
            Right = Right with { Input = inputs[1] },
        };
}

/// <param name="Input">The rows.</param>
/// <param name="Keys">What they are paired by.</param>
/// <param name="Bindings">Until columns are pruned, the left side has none and passes on all of its own.</param>
internal sealed record JoinSide(PlanNode Input, IReadOnlyList<KeyColumn> Keys, IReadOnlyList<Binding>? Bindings)
{
    /// <summary>A condition that holds for the rows whose keys have thrown.</summary>
    public Expression? IsStray { get; init; }

    /// <summary>The column of the input that a column of the join copies, or null if it is not from this side.</summary>
    public Column? SourceOf(Column output) => Bindings!.FirstOrDefault(binding => binding.To == output)?.From;

    /// <summary>Whether a value over the join's columns reads only those of this side.</summary>
    public bool Has(Expression value) => value.FreeColumns().All(column => SourceOf(column) is not null);

    /// <summary>A value over the join's columns, as one over those of the input.</summary>
    public Expression Below(Expression value) => value.WithColumns(column => SourceOf(column)!);
}

/// <summary>A condition over a join's columns that is an equality, and what that compares of the left side and of the right.</summary>
internal sealed record Alternative(Expression Condition, Equality Sides);

/// <summary>Drops most of the rows whose key is not among those of a side input, which is the other side of a join further up.</summary>
internal sealed record KeyFilterNode(PlanNode Input, Column Key, PlanNode Side, Column SideKey) : RowNode(Input)
{
    /// <summary>The most memory that it takes in a process.</summary>
    public long MostBytes { get; init; }

    public override IReadOnlyList<PlanNode> Inputs => [Input, Side];

    public override IEnumerable<Expression> Expressions => [Key];

    public override PlanNode WithInputs(IReadOnlyList<PlanNode> inputs) => this with { Input = inputs[0], Side = inputs[1] };
}
