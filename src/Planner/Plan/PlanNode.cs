namespace DryadNet.Planner.Plan;

/// <summary>
/// A node of the plan DAG: an ordered list of partitions of rows. Nodes are told apart by reference, so one that two others use is
/// computed once. A node passes on its input's columns unless it says otherwise; <see cref="Demand"/> finds those that are needed.
/// <para>
/// A logical plan says what to compute, and a physical one how. Joins, groupings, sorts and exchanges have a type in each. Sources and the
/// nodes that work within one partition have only one way to run, and are the same in both.
/// </para>
/// </summary>
internal abstract record PlanNode
{
    /// <summary>The operator that the user wrote.</summary>
    public string Origin { get; init; } = "";

    /// <summary>How many rows it is expected to yield, once joins are ordered, if its sources have statistics.</summary>
    public double? EstimatedRows { get; init; }

    public abstract IReadOnlyList<PlanNode> Inputs { get; }

    public abstract PlanNode WithInputs(IReadOnlyList<PlanNode> inputs);

    /// <summary>Tells the demand what it needs of its inputs, given what is needed of it.</summary>
    public abstract void AskInputs(Demand demand);

    /// <summary>Whether it can be replaced by its first input.</summary>
    public virtual bool IsIdle(Demand demand) => false;

    public virtual bool Equals(PlanNode? other) => ReferenceEquals(this, other);

    public override int GetHashCode() => System.Runtime.CompilerServices.RuntimeHelpers.GetHashCode(this);

    public sealed override string ToString() => $"{GetType().Name} {Origin}";
}

internal abstract record SourceNode : PlanNode
{
    public sealed override IReadOnlyList<PlanNode> Inputs => [];

    public sealed override PlanNode WithInputs(IReadOnlyList<PlanNode> inputs) => this;

    public sealed override void AskInputs(Demand demand) { }
}

internal abstract record UnaryNode(PlanNode Input) : PlanNode
{
    public override IReadOnlyList<PlanNode> Inputs => [Input];

    public override PlanNode WithInputs(IReadOnlyList<PlanNode> inputs) => this with { Input = inputs[0] };
}
