namespace DryadNet.Planner.Translation;

internal sealed partial class Translator
{
    private Relation Placing(OperatorCall call, Relation rows)
    {
        switch (call.Name)
        {
            case "Order" or "OrderDescending" or "OrderBy" or "OrderByDescending":
                return Sort(call, rows, []);
            case "ThenBy" or "ThenByDescending":
                return Translate(call.Sources[0]).Sort is var (unsorted, keys)
                    ? Sort(call, unsorted.Fork($"{unsorted.Origin}.{call.Origin}"), keys)
                    : throw new DryadPlanException($"{call.Origin} must come directly after OrderBy or another ThenBy.");
            case "AsOrdered":
                rows.Order = rows.Order.AtLeast(OrderPromise.Strict);
                break;
            case "AsUnordered":
                rows.Order = new RowOrder(OrderPromise.None);
                break;
            case "Broadcast":
                rows.Add(new HintNode(rows.Node) { Broadcast = true });
                break;
            case "AssumePartitionedBy":
                KeyColumn[] together = KeyBinder.Equality(rows, Apply(rows, call.Lambda!, rows.Shape), call.Comparer).Columns;
                rows.Add(new HintNode(rows.Node) { Distribution = new Distribution(together) { PromisedBy = call.Origin } });
                break;
            case "AssumeOrderedBy":
                AssumeOrdered(call, rows);
                break;
            case "HashPartition" or "RangePartition" or "RangePartitionAt" or "RoundRobinPartition":
                Partition(rows, ShuffleOf(call, rows));
                break;
            default:
                throw Unknown(call);
        }

        return rows;
    }

    private static void Partition(Relation rows, Shuffle shuffle)
    {
        if (rows.Order.Promise == OrderPromise.Strict)
        {
            rows.Place();
            rows.Add(new RepartitionNode(rows.Node, shuffle));
            rows.Order = rows.Order.DisplacedBy(Displacement.Keys);
            return;
        }

        // Equal keys keep their relative order, and a partition is something that the user can see.
        rows.Add(new RepartitionNode(rows.Node, shuffle));
        if (rows.Order.IsPending)
        {
            rows.Add(new SortNode(rows.Node, []) { IsLocal = true });
        }

        rows.Order = new RowOrder(rows.Order.Promise == OrderPromise.None ? OrderPromise.None : OrderPromise.ElementWise);
    }

    private Relation Sort(OperatorCall call, Relation rows, SortKey[] earlier)
    {
        Expression key = ElementKey(call, rows);
        SortKey[] keys =
        [
            .. earlier,
            .. KeyBinder.Order(rows, key, call.Comparer, call.Name.EndsWith("Descending", StringComparison.Ordinal)),
        ];
        Relation sorted = rows.Fork(rows.Origin);
        sorted.Add(new SortNode(sorted.Node, keys));
        (sorted.Order, sorted.Sort) = (sorted.Order.AtLeast(OrderPromise.Sorted), (rows, keys));
        return sorted;
    }

    private Shuffle ShuffleOf(OperatorCall call, Relation rows)
    {
        if (call.Lambda is null)
        {
            return new RoundRobinShuffle(new ShuffleGroup(call.Value<int>()));
        }

        Expression key = Apply(rows, call.Lambda, rows.Shape);
        if (call.Name != "RangePartitionAt")
        {
            var group = new ShuffleGroup(call.Value<int?>());
            return call.Name == "HashPartition"
                ? new HashShuffle(KeyBinder.Equality(rows, key, call.Comparer).Columns, group)
                : new RangeShuffle([.. KeyBinder.Order(rows, key, call.Comparer, descending: false)], group);
        }

        key = rows.Bind(key, isKey: true);
        SortKey[] ranges = [.. KeyBinder.Order(rows, key, call.Comparer, descending: false)];
        if (RangeCuts.Of(ranges, call.Value<System.Collections.IEnumerable>()) is { } cuts)
        {
            return cuts.ShuffleBy(ranges[0].Column);
        }

        Expression bucket = Trees.Call(
            typeof(RangeBoundaries),
            nameof(RangeBoundaries.Find),
            [key.Type],
            call.Values[0],
            key,
            ComparerOf(call, key.Type)
        );
        return new DirectedShuffle(
            rows.ColumnOf(bucket, name: "range"),
            new ShuffleGroup(call.Value<System.Collections.IEnumerable>().Cast<object>().Count() + 1),
            ranges
        );
    }

    private static Expression ComparerOf(OperatorCall call, Type key) =>
        call.Comparer?.As(typeof(IComparer<>).MakeGenericType(key)) ?? Expression.Constant(null, typeof(IComparer<>).MakeGenericType(key));

    /// <summary>A second pass over a source that gives the same rows, so that the first need not be stored for its sake.</summary>
    private static PlanNode? ReadAgain(PlanNode node)
    {
        var steps = new Stack<RowNode>();
        for (
            ;
            node is RowNode row and (ComputeNode or EvaluateNode or FilterNode or HintNode) && row.Expressions.All(Effects.IsPure);
            node = row.Input
        )
        {
            steps.Push(row);
        }

        return node is SourceNode
            ? steps.Aggregate(node is ScanNode ? node with { } : node, (input, step) => step with { Input = input })
            : null;
    }

    /// <summary>No row goes on before the whole promise has been checked, since a merge join on a broken one would be silently wrong.</summary>
    private void AssumeOrdered(OperatorCall call, Relation rows)
    {
        Expression key = rows.Bind(Apply(rows, call.Lambda!, rows.Shape), isKey: true);
        rows.Arrange();
        SortKey[] order = [.. KeyBinder.Order(rows, key, call.Comparer, descending: false)];
        Relation all = ReadAgain(rows.Node) is { } again ? new(again, rows.Shape) { Origin = call.Origin } : rows.Fork(call.Origin);
        all.Prepare(ref key);
        Aggregation ascent = Reducers.Of(typeof(AscentState<>).MakeGenericType(key.Type), "ascent", [key], [ComparerOf(call, key.Type)]);
        Expression isChecked = Combine.Attach(rows, all, ascent).Member("Has");
        rows.Filter(isChecked);
        rows.Add(new HintNode(rows.Node) { Order = order });
    }
}
