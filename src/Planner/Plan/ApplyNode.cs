namespace DryadNet.Planner.Plan;

/// <summary>Gives each partition to a function as a sequence. Its only column is <paramref name="Item"/>.</summary>
/// <param name="Input">The rows.</param>
/// <param name="Element">Makes an element of the sequence from a row.</param>
/// <param name="Items">Stands for the sequence in <paramref name="Function"/>.</param>
/// <param name="Function">The results.</param>
/// <param name="Item">One of the results.</param>
internal sealed record ApplyNode(PlanNode Input, Expression Element, Column Items, Expression Function, Column Item) : UnaryNode(Input)
{
    /// <summary>If set, rows with equal keys must share a partition. With no keys, all rows must.</summary>
    public IReadOnlyList<KeyColumn>? Together { get; init; }

    /// <summary>Whether its memory grows with its input, so that it shares its stage with no other operator that holds rows.</summary>
    public bool IsStateful { get; init; }

    /// <summary>Whether its results may depend on where the partitions begin and end.</summary>
    public bool SeesPartitions { get; init; }

    /// <summary>Whether it is there to act on the world outside the job, so that only a failure may make it see a row twice.</summary>
    public bool Acts { get; init; }

    /// <summary>For MapAsync, which gives one result for each row: how many calls may be under way in the whole stage.</summary>
    public int? MostCalls { get; init; }

    /// <summary>A single row whose columns the function reads.</summary>
    public PlanNode? Side { get; init; }

    public override IReadOnlyList<PlanNode> Inputs => Side is null ? [Input] : [Input, Side];

    public override PlanNode WithInputs(IReadOnlyList<PlanNode> inputs) =>
        this with
        {
            Input = inputs[0],
            Side = Side is null ? null : inputs[1],
        };

    public override void AskInputs(Demand demand)
    {
        demand.Ask(Input, Element.FreeColumns().Concat(Together?.Select(key => key.Column) ?? []), order: true);
        if (Side is not null)
        {
            demand.Ask(Side, Function.FreeColumns().Except([Items]), order: false);
        }
    }
}
