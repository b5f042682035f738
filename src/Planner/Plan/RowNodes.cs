namespace DryadNet.Planner.Plan;

/// <summary>A node that works on a row at a time, and so is fused into a loop with its neighbours.</summary>
internal abstract record RowNode(PlanNode Input) : UnaryNode(Input)
{
    public bool MayThrow => this is RethrowNode or UnnestNode { Separator: null } || Expressions.Any(Effects.MayThrow);

    public virtual IEnumerable<Column> Defines => [];

    public virtual IEnumerable<Expression> Expressions => [];

    /// <summary>Whether what it yields depends on the order of its input.</summary>
    protected virtual bool ObservesOrder => false;

    public override void AskInputs(Demand demand)
    {
        IEnumerable<Column> columns = demand.Columns(this).Except(Defines).Concat(Expressions.SelectMany(Trees.FreeColumns));
        demand.Ask(Input, columns, demand.NeedsOrder(this) || ObservesOrder);
        for (int input = 1; input < Inputs.Count; input++)
        {
            demand.Ask(Inputs[input], SideColumns(demand, input), order: false);
        }
    }

    /// <summary>What it reads of one of its other inputs.</summary>
    protected virtual IEnumerable<Column> SideColumns(Demand demand, int input) => [];
}

/// <summary>A row node that only adds columns, and so is dropped if none of them is needed.</summary>
internal abstract record ExtendingNode(PlanNode Input) : RowNode(Input)
{
    public override bool IsIdle(Demand demand) => !Defines.Any(column => demand.Needs(this, column));
}

internal sealed record ComputeNode(PlanNode Input, Column Column, Expression Value) : ExtendingNode(Input)
{
    public override IEnumerable<Column> Defines => [Column];

    public override IEnumerable<Expression> Expressions => [Value];
}

/// <summary>Has columns computed for every row that comes by, for what that does or throws.</summary>
internal sealed record EvaluateNode(PlanNode Input, IReadOnlyList<Column> Columns) : RowNode(Input)
{
    /// <summary>Whether they are not known to be pure. No later operator may then keep a row from coming by.</summary>
    public bool Acts { get; init; }

    /// <summary>If any of these is needed, the node is not.</summary>
    public IReadOnlyList<Column> UnlessNeeded { get; init; } = [];

    public override IEnumerable<Expression> Expressions => Columns;

    public override bool IsIdle(Demand demand) => UnlessNeeded.Any(column => demand.Needs(this, column));
}

internal sealed record FilterNode(PlanNode Input, Expression Condition) : RowNode(Input)
{
    /// <summary>Set if the first n rows of the output are among the first n plus this many of the input.</summary>
    public long? Skips { get; init; }

    public override IEnumerable<Expression> Expressions => [Condition];
}

/// <summary>A row for each item of a sequence, or with a separator for each piece of a text.</summary>
internal sealed record UnnestNode(PlanNode Input, Column Item, Expression Sequence, char? Separator = null) : RowNode(Input)
{
    /// <summary>Counts the items of each row, from zero.</summary>
    public Column? Ordinal { get; init; }

    public override IEnumerable<Column> Defines => Ordinal is null ? [Item] : [Item, Ordinal];

    public override IEnumerable<Expression> Expressions => [Sequence];
}

/// <summary>Each row's index in the whole input, and the number of rows. It needs the counts of all partitions first.</summary>
internal sealed record NumberNode(PlanNode Input, Column Index, Column Total) : ExtendingNode(Input)
{
    public override IEnumerable<Column> Defines => [Index, Total];

    protected override bool ObservesOrder => true;
}

/// <summary>A number that grows from each row to the next, by which their order can be restored.</summary>
internal sealed record PositionNode(PlanNode Input, Column Position) : ExtendingNode(Input)
{
    public override IEnumerable<Column> Defines => [Position];

    protected override bool ObservesOrder => true;
}

/// <summary>Stops reading once it has at least so many rows, or exactly at the first row that fails a condition.</summary>
internal sealed record PrefixNode(PlanNode Input, long Rows, Expression? While = null) : RowNode(Input)
{
    /// <summary>Whether an exception merely ends the rows. It is for an <see cref="EndingNode"/> or <see cref="RethrowNode"/> to throw it.</summary>
    public bool Catches { get; init; }

    /// <summary>Whether the rows are wanted only as far as another sequence goes.</summary>
    public bool IsZipped { get; init; }

    public override IEnumerable<Expression> Expressions => While is null ? [] : [While];

    protected override bool ObservesOrder => true;
}

/// <summary>Adds to every row the <see cref="Vertex.Ending"/> of a side input, whose rows it does not read.</summary>
internal sealed record EndingNode(PlanNode Input, PlanNode Side, Column Ending) : ExtendingNode(Input)
{
    public override IReadOnlyList<PlanNode> Inputs => [Input, Side];

    public override IEnumerable<Column> Defines => [Ending];

    public override PlanNode WithInputs(IReadOnlyList<PlanNode> inputs) => this with { Input = inputs[0], Side = inputs[1] };
}

/// <summary>After the last row, throws what was caught in the first of the shortest sides.</summary>
internal sealed record RethrowNode(PlanNode Input, IReadOnlyList<PlanNode> Sides) : RowNode(Input)
{
    public override IReadOnlyList<PlanNode> Inputs => [Input, .. Sides];

    public override PlanNode WithInputs(IReadOnlyList<PlanNode> inputs) => this with { Input = inputs[0], Sides = [.. inputs.Skip(1)] };
}

/// <summary>Adds to every row the columns of a side input that has exactly one.</summary>
internal sealed record AttachNode(PlanNode Input, PlanNode Side, IReadOnlyList<Binding> Bindings) : ExtendingNode(Input)
{
    /// <summary>Whether its input is a scan, and its one column a <see cref="Storage.Cutoff{T}"/> that the source is told of.</summary>
    public bool NarrowsScan { get; init; }

    public override IReadOnlyList<PlanNode> Inputs => [Input, Side];

    public override IEnumerable<Column> Defines => Bindings.Select(binding => binding.To);

    public override PlanNode WithInputs(IReadOnlyList<PlanNode> inputs) => this with { Input = inputs[0], Side = inputs[1] };

    protected override IEnumerable<Column> SideColumns(Demand demand, int input) =>
        Bindings.Where(binding => demand.Needs(this, binding.To)).Select(binding => binding.From);
}

/// <summary>Does nothing, and tells the planner something about its input.</summary>
internal sealed record HintNode(PlanNode Input) : RowNode(Input)
{
    public Distribution? Distribution { get; init; }

    /// <summary>An order of the whole input.</summary>
    public IReadOnlyList<SortKey>? Order { get; init; }

    public bool Broadcast { get; init; }

    protected override bool ObservesOrder => Order is not null;

    /// <summary>Whether a node is to be copied to every worker.</summary>
    public static bool AsksForBroadcast(PlanNode node)
    {
        while (node is RowNode row and not HintNode { Broadcast: true })
        {
            node = row.Input;
        }

        return node is HintNode;
    }
}

/// <summary>Drops most of the rows whose key is not among those of a side input, which is the other side of a join further up.</summary>
internal sealed record KeyFilterNode(PlanNode Input, Column Key, PlanNode Side, Column SideKey) : RowNode(Input)
{
    /// <summary>The most memory that it takes in a process.</summary>
    public long MostBytes { get; init; }

    /// <summary>If set, and these rows broke off at an exception, the keys are incomplete and every row passes.</summary>
    public PlanNode? Caught { get; init; }

    public override IReadOnlyList<PlanNode> Inputs => Caught is null ? [Input, Side] : [Input, Side, Caught];

    public override IEnumerable<Expression> Expressions => [Key];

    public override PlanNode WithInputs(IReadOnlyList<PlanNode> inputs) =>
        this with
        {
            Input = inputs[0],
            Side = inputs[1],
            Caught = Caught is null ? null : inputs[2],
        };

    protected override IEnumerable<Column> SideColumns(Demand demand, int input) => input == 1 ? [SideKey] : [];
}
