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
}
