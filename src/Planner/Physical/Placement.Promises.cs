namespace DryadNet.Planner.Physical;

internal sealed partial class Placement
{
    /// <summary>How many rows, of those whose keys have the least hashes, are checked against AssumePartitionedBy.</summary>
    private const long CheckedRows = 100_000;

    /// <summary>
    /// Rows whose partitions were relied on. If only the user has vouched for those, no row goes on until a sample of the keys is found
    /// to lie in one partition each. Every partition samples the same keys, and a grouping's results are far fewer than its input.
    /// </summary>
    private PlanNode Checked(PlanNode rows)
    {
        if (PropertiesOf(rows) is not { IsSingle: false, Distribution: { PromisedBy: { } origin, Keys: var keys } promise } known)
        {
            return rows;
        }

        Column partition = Expression.Parameter(typeof(int), "partition"),
            hash = Expression.Parameter(typeof(ulong), "hash"),
            home = Expression.Parameter(typeof(HomeState), "home");
        Expression key = Expression.NewArrayInit(typeof(object), keys.Select(part => part.Column.As(typeof(object))));
        PlanNode stored = Store(rows),
            check = stored;
        void Then(PlanNode next) => check = Dispatch(next with { Origin = origin });
        Then(new ComputeNode(check, partition, StageValue.Partition));
        Then(new KeyHashNode(check, hash, keys) { IsStable = true });
        Then(new SortNode(check, [new SortKey(hash)]) { Limit = CheckedRows });
        Then(
            new AggregateNode(check, keys, [new Aggregation(home, new Update(nameof(HomeState.Add), [partition, key])) { Origin = origin }])
        );
        Then(new FilterNode(check, Expression.Not(home.Member(nameof(HomeState.Has)))));
        return With(
            new EndingNode(stored, Gather(check), Expression.Parameter(typeof(Ending), "checked")) { Origin = origin },
            known with
            {
                Distribution = promise with { PromisedBy = null },
            }
        );
    }
}
