using DryadNet.Storage;

namespace DryadNet.Planner.Rules;

/// <summary>
/// Finds the last key of a page of wide rows from the keys alone, so that the source can skip most of the other columns.
/// <code>
/// query:   orders.OrderByDescending(o => o.Time).Take(50)
/// before:  read all columns, top 50 by [Time]
/// after:   read [Time], top 50 by [Time], and send the last to: read all columns where Time is at least that, top 50 by [Time]
/// </code>
/// </summary>
internal static class CutOffPages
{
    /// <summary>A longer page is likely to have rows in every row group.</summary>
    private const int LongestPage = 1024;

    /// <summary>The whole rows must have this many times the columns that are read twice.</summary>
    private const int LeastRatio = 3;

    public static PlanGraph Apply(PlanGraph graph)
    {
        if (!graph.Nodes.Exists(IsPage))
        {
            return graph;
        }

        var demand = new Demand(graph);
        return graph.Rewrite((node, old) => (IsPage(old) ? CutOff((SortNode)old, graph, demand) : null) ?? node);
    }

    private static bool IsPage(PlanNode node) => node is SortNode { Limit: > 0 and <= LongestPage, Keys: [{ Comparer: null }, ..] };

    /// <summary>Whether bounds can rule out the keys beyond a cutoff. They leave out NaN, which is the least number.</summary>
    private static bool HasBounds(SortKey key) =>
        (Nullable.GetUnderlyingType(key.Column.Type) ?? key.Column.Type) is var type
        && key.IsTotal
        && type != typeof(Utf8Text)
        && (key.Descending || (type != typeof(double) && type != typeof(float) && type != typeof(Half)));

    private static SortNode? CutOff(SortNode page, PlanGraph graph, Demand demand)
    {
        SortKey key = page.Keys[0];
        HashSet<Column> needed = [key.Column];
        Stack<RowNode> steps = [],
            ofKeys = [];
        PlanNode node = page.Input;
        for (; node is ComputeNode or FilterNode { Skips: null } && !graph.IsShared(node); node = node.Inputs[0])
        {
            // Every row meets the conditions in the first pass, but a value for a row beyond the cutoff is never computed.
            var step = (RowNode)node;
            bool isNeeded = step is FilterNode || step.Defines.Any(needed.Contains);
            if (!step.Expressions.All(Effects.IsPure) || (!isNeeded && step.MayThrow))
            {
                return null;
            }

            steps.Push(step);
            if (isNeeded)
            {
                ofKeys.Push(step);
                needed.UnionWith(step.Expressions.SelectMany(Trees.FreeColumns));
            }
        }

        if (
            node is not ScanNode { Source.SkipsByBounds: true } scan
            || graph.IsShared(scan)
            || !scan.Fields.Contains(key.Column)
            || !HasBounds(key)
            || demand.Columns(scan).Count < LeastRatio * scan.Fields.Count(needed.Contains)
        )
        {
            return null;
        }

        scan = scan with { Listing = new object() };
        (PlanNode side, Column found) = CutoffOf(page with { Input = Chain(scan with { }, ofKeys), Keys = [key] }, scan);
        Column cutoff = Expression.Parameter(found.Type, "cutoff");
        PlanNode rows = new AttachNode(scan, side, [new Binding(cutoff, found)]) { NarrowsScan = true, Origin = page.Origin };
        rows = new FilterNode(rows, Expression.Call(cutoff, nameof(Cutoff<>.Admits), null, key.Column)) { Origin = page.Origin };
        return page with { Input = Chain(rows, steps) };
    }

    private static PlanNode Chain(PlanNode input, IEnumerable<RowNode> steps) =>
        steps.Aggregate(input, (below, step) => step.WithInputs([below]));

    private static (PlanNode Row, Column Cutoff) CutoffOf(SortNode keys, ScanNode scan)
    {
        SortKey key = keys.Keys[0];
        Column state = Expression.Parameter(typeof(Cutoff<>).MakeGenericType(key.Column.Type), "cutoff");
        Expression[] arguments =
        [
            key.Column,
            CapturedValue.Of(keys.Limit!.Value, "limit"),
            Expression.Constant(scan.Fields.ToList().IndexOf(key.Column)),
            Expression.Constant(key.Descending),
        ];
        var last = new Aggregation(state, new Update(nameof(Cutoff<>.Add), arguments)) { Origin = keys.Origin };
        return (new AggregateNode(keys, [], [last]) { Origin = keys.Origin }, state);
    }
}
