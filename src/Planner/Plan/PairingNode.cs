namespace DryadNet.Planner.Plan;

/// <summary>
/// Pairs rows whose keys are equal, null included, and that meet the residual condition. Its only columns are those of its bindings, and
/// its mark.
/// </summary>
internal abstract record PairingNode(JoinSide Left, JoinSide Right, JoinKind Kind) : PlanNode
{
    /// <summary>A further condition on a pair, over the names that the bindings give. It is pure and cannot throw.</summary>
    public Expression? Residual { get; init; }

    /// <summary>For a semi, anti or mark join: the column that says whether the left row has a match.</summary>
    public Column? Mark { get; init; }

    /// <summary>Whether columns of the first match are read, so that the right side has to come in order and be the build side.</summary>
    public bool KeepsFirstMatch { get; init; }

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

    public override void AskInputs(Demand demand)
    {
        foreach (JoinSide side in (JoinSide[])[Left, Right])
        {
            demand.Ask(
                side.Input,
                side.Keys.Select(key => key.Column).Concat(BindingsOf(side, demand).Select(binding => binding.From)),
                order: KeepsFirstMatch && ReferenceEquals(side, Right)
            );
        }
    }

    /// <summary>The columns of one side that the join's users or its residual condition need.</summary>
    public Binding[] BindingsOf(JoinSide side, Demand demand)
    {
        Column[] needed = [.. demand.Columns(this).Union(Residual?.FreeColumns() ?? []).Where(column => column != Mark)];
        return side.Bindings is null
            ? [.. needed.Except(Right.Bindings!.Select(binding => binding.To)).Select(column => new Binding(column, column))]
            : [.. side.Bindings.IntersectBy(needed, binding => binding.To)];
    }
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
