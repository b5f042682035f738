using DryadNet.Windows;

namespace DryadNet.Planner.Translation;

internal sealed partial class Translator
{
    /// <summary>
    /// The rows without the sort that they end with, and that sort. Only steps that can run in any order may lie above it.
    /// <code>
    /// query:   clicks.OrderBy(c => c.Time).Where(c => c.Paid).Window(c => c.User, …)
    /// before:  window by [User] (filter (sort by [Time] (clicks)))
    /// after:   sort by [Time], dropped unless it is observed (window by [User], ordered by [Time] (filter (clicks)))
    /// </code>
    /// </summary>
    private static (Relation Rows, SortNode? Sort) LiftSort(Relation rows)
    {
        var steps = new Stack<RowNode>();
        PlanNode node = rows.Node;
        for (
            ;
            node is RowNode row and (ComputeNode or FilterNode or EvaluateNode) && !row.Expressions.Any(Effects.MayAct);
            node = row.Input
        )
        {
            steps.Push(row);
        }

        if (rows.Order.IsPending || node is not SortNode { Together: null, IsLocal: false } sort)
        {
            return (rows, null);
        }

        PlanNode unsorted = steps.Aggregate(sort.Input, (input, step) => step with { Input = input });
        return (
            new Relation(unsorted, rows.Shape)
            {
                Order = rows.Order,
                Known = rows.Known,
                Origin = rows.Origin,
            },
            sort
        );
    }

    /// <summary>Windows are found by sorting, so keys that have no order are replaced by a number for each.</summary>
    private static IReadOnlyList<KeyColumn> Sortable(Relation rows, IReadOnlyList<KeyColumn> keys)
    {
        if (keys.All(key => key.Comparer is null ? Effects.IsBuiltIn(key.Column.Type) : key.Comparer.Value is StringComparer))
        {
            return keys;
        }

        Relation distinct = rows.Fork(rows.Origin);
        distinct.Order = new RowOrder(OrderPromise.None);
        Distinct(distinct, keys);
        Column number = distinct.MarkPosition();
        return [new KeyColumn(Combine.Join(rows, keys, distinct, keys, isOuter: false).Of(number))];
    }

    private Relation Window(OperatorCall call, Relation rows)
    {
        SortNode? sort = null;
        IReadOnlyList<KeyColumn> keys = [];
        if (call.Lambdas is [var key, _])
        {
            (rows, sort) = usesIntrinsics ? LiftSort(rows) : (rows, null);
            keys = Sortable(rows, AtLeastOne(rows, KeyBinder.Equality(rows, Apply(rows, key, rows.Shape), call.Comparer).Columns));
        }
        else
        {
            rows.Arrange();
        }

        var ties = SortTies.Of(call.Sources[0]);
        var binder = new WindowBinder(this, rows, keys, usesIntrinsics)
        {
            Ties = ties.HasSort ? Translate(ties.Start).Sort!.Value.Keys : [],
            HasLostTies = ties.AreLost,
        };
        LambdaExpression selector = binder.Bind(call.Lambdas[^1]);

        bool isPending = rows.Order.IsPending;
        IReadOnlyList<Column> positions = keys.Count > 0 && rows.Order.IsKept ? rows.Place() : [];
        rows.Add(
            new WindowNode(rows.Node, binder.Functions)
            {
                Order = [.. sort?.Keys ?? [], .. isPending ? positions.Select(position => new SortKey(position)) : []],
                Position = isPending ? null : positions.SingleOrDefault(),
            }
        );
        rows.Order = positions.Count > 0 ? rows.Order.DisplacedBy(Displacement.Keys) : rows.Order;
        rows.Project(selector, Apply(rows, selector, binder.Arguments));
        if (sort is null || !rows.Order.IsKept)
        {
            return rows;
        }

        Relation sorted = rows.Fork(sort.Origin);
        sorted.Add(sort with { Input = rows.Node });
        sorted.Sort = (rows, [.. sort.Keys]);
        return sorted;
    }
}
