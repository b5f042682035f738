namespace DryadNet.Planner.Plan;

/// <summary>Groups rows by key. Any other column that is needed later has the value of the group's first row.</summary>
/// <param name="Input">The rows.</param>
/// <param name="Keys">With none, there is exactly one group, even of no rows.</param>
/// <param name="Aggregations">Grows until translation ends, as lambdas further on ask for aggregates.</param>
internal abstract record GroupingNode(PlanNode Input, IReadOnlyList<KeyColumn> Keys, IReadOnlyList<Aggregation> Aggregations)
    : UnaryNode(Input)
{
    /// <summary>The columns that give the order of the input. A group's first row is the one with the least.</summary>
    public IReadOnlyList<Column> Positions { get; init; } = [];

    /// <summary>Whether the input lies in its order, so that no positions have to be compared.</summary>
    public bool IsInOrder { get; init; } = true;

    /// <summary>The columns by which it tells groups apart.</summary>
    public virtual IEnumerable<Column> KeyColumns => Keys.Select(key => key.Column);

    public override void AskInputs(Demand demand) => demand.Ask(Input, Reads(demand), IsInOrder && ObservesOrder(demand));

    /// <summary>The columns of the input that it reads.</summary>
    public Column[] Reads(Demand demand) =>
        [.. KeyColumns, .. Carried(demand), .. !IsInOrder && ObservesOrder(demand) ? Positions : [], .. Used(demand).SelectMany(ReadsFor)];

    /// <summary>The columns of the input that go into one state.</summary>
    public virtual IEnumerable<Column> ReadsFor(Aggregation aggregation) => aggregation.Reads;

    /// <summary>Whether what is needed of it depends on the order of its input.</summary>
    public bool ObservesOrder(Demand demand) =>
        Carried(demand).Any()
        || Keys.Any(key => demand.Needs(this, key.Column) && !key.EqualMeansIdentical)
        || Used(demand).Any(aggregation => !aggregation.IsCommutative);

    /// <summary>Whether it has to meet the rows of a group in their order, and cannot just keep the values of the least.</summary>
    public bool FoldsInOrder(Demand demand) =>
        Used(demand).Any(aggregation => !aggregation.IsCommutative) || Carried(demand).Any(column => column.Type == typeof(Utf8Text));

    private IEnumerable<Aggregation> Used(Demand demand) => Aggregations.Where(aggregation => demand.Needs(this, aggregation.State));

    private IEnumerable<Column> Carried(Demand demand) =>
        demand.Columns(this).Except(Keys.Select(key => key.Column)).Except(Aggregations.Select(aggregation => aggregation.State));
}
