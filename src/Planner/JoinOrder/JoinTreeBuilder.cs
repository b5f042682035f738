using System.Numerics;

namespace DryadNet.Planner.JoinOrder;

/// <summary>Turns a tree over a query graph back into nodes, with the columns that the original joins had.</summary>
internal sealed class JoinTreeBuilder
{
    private readonly QueryGraph _graph;
    private readonly List<JoinFilter> _pending;

    /// <summary>A variable that is an output has that name from its first join on, so that how it is partitioned stays known.</summary>
    private readonly Dictionary<Column, Column> _names = [];

    private JoinTreeBuilder(QueryGraph graph)
    {
        (_graph, _pending) = (graph, [.. graph.Filters]);
        foreach ((Column column, Expression value) in graph.Outputs.Where(output => output.Value is Column))
        {
            _names.TryAdd((Column)value, column);
        }
    }

    public static PlanNode Build(QueryGraph graph, JoinTree tree)
    {
        var builder = new JoinTreeBuilder(graph);
        Part top = builder.Build(tree);
        return graph
            .Outputs.Select(output => (output.Column, Value: top.Over(output.Value)))
            .Where(output => output.Value != output.Column)
            .Aggregate(top.Node, (node, output) => new ComputeNode(node, output.Column, output.Value) { Origin = graph.Origin });
    }

    private static (PlanNode Node, List<KeyColumn> Keys) WithKeys(Part part, IEnumerable<JoinKey> keys, string origin)
    {
        (PlanNode node, List<KeyColumn> columns) = (part.Node, []);
        foreach (JoinKey key in keys)
        {
            Expression value = part.Over(key.Value);
            Column column = value as Column ?? Expression.Parameter(value.Type, key.Original.Column.Name);
            node = column == value ? node : new ComputeNode(node, column, value) { Origin = origin };
            columns.Add(key.Original with { Column = column });
        }

        return (node, columns);
    }

    private Column NameOf(Column variable) => _names.GetValueOrDefault(variable, variable);

    private Part Build(JoinTree tree)
    {
        Part part = tree is { Left: { } left, Right: { } right } ? Join(left, right) : Leaf(InputOf(tree));
        if (tree.Left is null && InputOf(tree).Dependent is not null)
        {
            return part;
        }

        foreach (JoinFilter filter in _pending.FindAll(filter => (filter.Inputs & ~tree.Inputs) == 0))
        {
            _pending.Remove(filter);
            part = part with { Node = new FilterNode(part.Node, part.Over(filter.Condition)) { Origin = filter.Origin } };
        }

        return part;
    }

    private JoinInput InputOf(JoinTree leaf) => _graph.Inputs[BitOperations.Log2(leaf.Inputs)];

    private static Part Leaf(JoinInput input) => new(input.Node, input.Columns.Bindings);

    private Part Join(JoinTree leftTree, JoinTree rightTree)
    {
        (Part left, Part right) = (Build(leftTree), Build(rightTree));
        JoinSide Side(Part part, IEnumerable<JoinKey> keys, string origin)
        {
            (PlanNode node, List<KeyColumn> columns) = WithKeys(part, keys, origin);
            return new JoinSide(node, columns, [.. part.Variables.Select(binding => binding with { To = NameOf(binding.To) })]);
        }

        List<Column> variables = [.. left.Variables.Concat(right.Variables).Select(binding => binding.To)];
        JoinNode join;
        if (rightTree.Left is null && InputOf(rightTree).Dependent is { Join: var old } dependent)
        {
            variables.AddRange(old.Mark is null ? [] : [old.Mark]);
            join = old with
            {
                Left = Side(left, dependent.LeftKeys, old.Origin),
                Right = Side(right, [], old.Origin) with { Keys = old.Right.Keys },
                Residual = old.Residual?.WithColumns(NameOf),
                Mark = old.Mark is null ? null : NameOf(old.Mark),
            };
        }
        else
        {
            List<JoinEdge> edges = _graph.Between(leftTree.Inputs, rightTree.Inputs);
            string origin = edges.FirstOrDefault()?.Origin ?? _graph.Origin;
            join = new JoinNode(
                Side(left, edges.Select(edge => edge.Left), origin),
                Side(right, edges.Select(edge => edge.Right), origin),
                JoinKind.Inner
            )
            {
                Origin = origin,
            };
        }

        return new Part(join, [.. variables.Select(variable => new Binding(variable, NameOf(variable)))]);
    }

    /// <summary>Some inputs joined, and for each of their variables the column that holds it.</summary>
    private sealed record Part(PlanNode Node, IReadOnlyList<Binding> Variables)
    {
        public Expression Over(Expression value) => value.WithColumns(variable => Variables.First(binding => binding.To == variable).From);
    }
}
