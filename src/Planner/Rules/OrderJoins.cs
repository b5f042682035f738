namespace DryadNet.Planner;

/// <summary>Makes the smaller side of an inner join the one that is built into a table, and joins a large input with its smallest partners first.</summary>
internal static class OrderJoins
{
    public static PlanGraph Apply(PlanGraph graph, SizeEstimates sizes)
    {
        if (!graph.Nodes.Exists(node => node is JoinNode))
        {
            return graph;
        }

        sizes.Survey(graph);
        return graph.Rewrite((node, _) => node is JoinNode { Kind: JoinKind.Inner } join ? Order(join, graph, sizes) : node);
    }

    /// <summary>Whether the user asked for a node to be copied to every worker.</summary>
    public static bool AsksForBroadcast(PlanNode node)
    {
        while (node is RowNode row and not HintNode { Broadcast: true })
        {
            node = row.Input;
        }

        return node is HintNode;
    }

    private static JoinNode Order(JoinNode join, PlanGraph graph, SizeEstimates sizes)
    {
        System.Runtime.CompilerServices.RuntimeHelpers.EnsureSufficientExecutionStack();
        if (
            !AsksForBroadcast(join.Right.Input)
            && (AsksForBroadcast(join.Left.Input) || 2 * sizes.Of(join.Left.Input) < sizes.Of(join.Right.Input))
        )
        {
            join = join with { Left = join.Right, Right = join.Left };
        }

        // (A with B) with C becomes (A with C) with B, if C is the smaller and its keys are all A's.
        return
            join.Left.Input is JoinNode { Kind: JoinKind.Inner } first
            && !graph.IsShared(first)
            && join.Left.Keys.Count > 0
            && 2 * sizes.Of(join.Right.Input) < sizes.Of(first.Right.Input)
            && join.Left.Keys.All(key => first.Left.Bindings!.Any(binding => binding.To == key.Column))
            ? Swap(first, join, inner => Order(inner, graph, sizes))
            : join;
    }

    private static JoinNode Swap(JoinNode first, JoinNode second, Func<JoinNode, JoinNode> orderFurther)
    {
        static Column? Source(JoinSide side, Column column) => side.Bindings!.FirstOrDefault(binding => binding.To == column)?.From;
        Renaming fromA = new(),
            fromC = new();
        KeyColumn[] keysForB = [.. first.Left.Keys.Select(key => key with { Column = fromA.Of(key.Column) })];
        List<Binding> left = [.. second.Right.Bindings!.Select(binding => binding with { From = fromC.Of(binding.From) })],
            right = [];
        foreach (Binding binding in second.Left.Bindings!)
        {
            Column? own = Source(first.Left, binding.From);
            (own is null ? right : left).Add(binding with { From = own is null ? Source(first.Right, binding.From)! : fromA.Of(own) });
        }

        JoinNode inner = second with
        {
            Left = new JoinSide(
                first.Left.Input,
                [.. second.Left.Keys.Select(key => key with { Column = Source(first.Left, key.Column)! })],
                fromA.Bindings
            ),
            Right = second.Right with { Bindings = fromC.Bindings },
        };
        return first with { Left = new JoinSide(orderFurther(inner), keysForB, left), Right = first.Right with { Bindings = right } };
    }
}
