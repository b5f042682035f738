namespace DryadNet.Planner.Physical;

internal sealed partial class Placement
{
    protected override PlanNode Visit(AggregateNode aggregate) => Place(new PartitionAggregateNode(aggregate));

    private PlanNode Place(PartitionAggregateNode aggregate)
    {
        PlanNode input = aggregate.Input;
        IReadOnlyList<KeyColumn> keys = aggregate.Keys;
        if (keys.Count == 0 ? !PropertiesOf(input).IsSingle : !(Optimizes && TryRelyOn(input, keys)))
        {
            if (aggregate.Aggregations.All(aggregation => aggregation.Merge is not null) && (Optimizes || keys.Count == 0))
            {
                input = With(
                    aggregate with
                    {
                        Phase = AggregatePhase.Partial,
                        Runs = aggregate.Aggregations.Any(aggregation => aggregation.Collects) ? null : PropertiesOf(input).RunsOf(keys),
                    },
                    Properties.Unknown
                );
                aggregate = aggregate with { Phase = AggregatePhase.Final, IsInOrder = aggregate.Positions.Count == 0 };
            }

            input = keys.Count == 0 ? Gather(input) : Shuffled(input, new HashShuffle(keys, new ShuffleGroup()));
        }

        Properties known = PropertiesOf(input);
        IReadOnlyList<SortKey>? runs = Optimizes ? known.RunsOf(keys) : null;
        known = runs is null ? known with { Order = [], IsOrderGlobal = false } : known with { Order = runs };
        if (runs is null && keys.Count > 0 && aggregate.Aggregations.Any(aggregation => aggregation.Collects))
        {
            // Groups that are kept whole must come one at a time. Sorting by hash does that for keys that have no order.
            Column hash = Expression.Parameter(typeof(ulong), "hash");
            runs = [new SortKey(hash)];
            input = new PartitionSortNode(new KeyHashNode(input, hash, keys) { Origin = aggregate.Origin }, runs)
            {
                Origin = aggregate.Origin,
            };
        }

        return Checked(With(aggregate with { Input = input, Runs = runs }, known));
    }
}
