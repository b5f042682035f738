using System.Reflection;

namespace DryadNet.Planner.Rules;

/// <summary>
/// Collects a group without the members that nothing reads.
/// <code>
/// query:   from g in sales.GroupBy(s => s.Shop) let days = g.OrderBy(s => s.Day).ToList()
///          select days.Zip(days.Skip(1), (a, b) => b.Amount - a.Amount).Max()
/// before:  read and shuffle all columns
/// after:   read and shuffle [Shop, Day, Amount]
/// </code>
/// The other members get their default values. So the rule follows each column that holds the elements, and gives up if one is a key,
/// leaves the job, or is used in a way that <see cref="ElementUses"/> does not know.
/// </summary>
internal sealed class NarrowGroups(Column state, Type element)
{
    private readonly ElementUses _uses = new(element);
    private readonly HashSet<Column> _holders = [state];

    public static PlanGraph Apply(PlanGraph graph) =>
        graph.Rewrite(
            (node, _) =>
                node is AggregateNode group && group.Aggregations.Any(each => each.Collects)
                    ? group with
                    {
                        Aggregations = [.. group.Aggregations.Select(each => Narrow(each, graph))],
                    }
                    : node
        );

    private static Aggregation Narrow(Aggregation collect, PlanGraph graph)
    {
        if (collect is not { Collects: true, Add.Arguments: [var element, .. var rest] } || Shapes.Parts(element) is not { } parts)
        {
            return collect;
        }

        var flow = new NarrowGroups(collect.State, element.Type);
        if (!graph.Nodes.TrueForAll(flow.Allows))
        {
            return collect;
        }

        FieldInfo[] fields = Shapes.Fields(element);
        Expression[] kept = [.. parts.Select((part, i) => flow._uses.Reads(fields[i]) ? part : Expression.Default(part.Type))];
        return collect with { Add = collect.Add with { Arguments = [Shapes.WithParts(element, kept), .. rest] } };
    }

    private bool Allows(PlanNode node) =>
        node switch
        {
            ComputeNode compute => Passes(compute.Value, compute.Column),
            UnnestNode unnest => Passes(unnest.Sequence, unnest.Item),
            AttachNode attach => Passes(attach.Bindings),
            EvaluateNode => true,
            RowNode row => row.Expressions.All(Ends),
            JoinNode join => Passes([.. join.Left.Bindings!, .. join.Right.Bindings!])
                && join.Left.Keys.Concat(join.Right.Keys).All(key => Ends(key.Column))
                && new[] { join.Residual, join.Left.IsStray, join.Right.IsStray }.OfType<Expression>().All(Ends),
            AggregateNode group => group.Keys.All(key => Ends(key.Column))
                && group.Aggregations.All(each => each.Steps.All(Allows) && each.Add.Expressions.All(Ends)),
            SortNode sort => sort.Keys.All(key => Ends(key.Column)),
            ConcatNode concat => concat.Sources.All(source => source.All(Ends)),
            ApplyNode apply => Ends(apply.Element) && Ends(apply.Function) && (apply.Together ?? []).All(key => Ends(key.Column)),
            SendingNode output => output.Destination.Expressions.Concat(output.Columns ?? []).All(Ends),
            _ => node is SourceNode,
        };

    private bool Passes(IEnumerable<Binding> bindings) => bindings.All(binding => Passes(binding.From, binding.To));

    /// <summary>Whether a value does nothing with the elements but read their members, or hand them on to a column.</summary>
    private bool Passes(Expression value, Column? to)
    {
        if (!value.FreeColumns().Exists(_holders.Contains))
        {
            return true;
        }

        if (to is not null && _uses.Holds(to.Type))
        {
            _holders.Add(to);
        }

        return _uses.Allows(value) && (!_uses.Holds(value.Type) || (to is not null && _holders.Contains(to)));
    }

    private bool Ends(Expression value) => Passes(value, null);
}
