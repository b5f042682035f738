namespace DryadNet.Planner;

/// <summary>What the outputs need of each node: which columns, and whether anybody can observe the order of its rows.</summary>
internal sealed class Demand
{
    private readonly Dictionary<PlanNode, Need> _needs = PlanGraph.NewMap<Need>();
    private readonly bool _prunes;
    private readonly bool _dropsSorts;

    /// <param name="graph">The plan.</param>
    /// <param name="prunes">Whether a node that defines no needed column counts as gone.</param>
    /// <param name="dropsSorts">Whether a sort whose order nobody observes counts as gone.</param>
    public Demand(PlanGraph graph, bool prunes = false, bool dropsSorts = false)
    {
        (_prunes, _dropsSorts) = (prunes, dropsSorts);
        foreach (PlanNode root in graph.Roots)
        {
            Ask(root, [], order: true);
        }

        // Every user of a node comes before it, so its need is whole by the time that it is passed on.
        for (int i = graph.Nodes.Count - 1; i >= 0; i--)
        {
            if (_needs.TryGetValue(graph.Nodes[i], out Need? need))
            {
                PassOn(graph.Nodes[i], need);
            }
        }
    }

    /// <summary>The needed columns, in an order that depends only on the plan.</summary>
    public IReadOnlyList<Column> Columns(PlanNode node) => _needs.GetValueOrDefault(node)?.Columns ?? [];

    public bool Needs(PlanNode node, Column column) => _needs.GetValueOrDefault(node)?.Set.Contains(column) == true;

    /// <summary>The columns of one side of a join that its users or its residual condition need.</summary>
    public Binding[] Bindings(JoinNode join, JoinSide side)
    {
        Column[] needed = [.. Columns(join).Union(join.Residual?.FreeColumns() ?? []).Where(column => column != join.Mark)];
        return side.Bindings is null
            ? [.. needed.Except(join.Right.Bindings!.Select(binding => binding.To)).Select(column => new Binding(column, column))]
            : [.. side.Bindings.IntersectBy(needed, binding => binding.To)];
    }

    /// <summary>The columns that an aggregate reads.</summary>
    public Column[] InputOf(AggregateNode aggregate) =>
        [
            .. aggregate.Keys.Select(key => key.Column),
            .. aggregate.Runs?.Select(key => key.Column) ?? [],
            .. Carried(aggregate),
            .. !aggregate.IsInOrder && ObservesOrder(aggregate) ? aggregate.Positions : [],
            .. Used(aggregate).SelectMany(aggregation => aggregate.Phase == AggregatePhase.Final ? [aggregation.State] : aggregation.Reads),
        ];

    /// <summary>Whether what is needed of an aggregate depends on the order of its input.</summary>
    public bool ObservesOrder(AggregateNode aggregate) =>
        OfFirstRow(aggregate).Any() || Used(aggregate).Any(aggregation => !aggregation.IsCommutative);

    /// <summary>Whether an aggregate has to meet the rows of a group in their order, and cannot just keep the values of the least.</summary>
    public bool FoldsInOrder(AggregateNode aggregate) =>
        Used(aggregate).Any(aggregation => !aggregation.IsCommutative) || Carried(aggregate).Any(column => column.Type == typeof(Utf8Text));

    /// <summary>The needed columns that differ within a group, and have the values of its first row.</summary>
    public IEnumerable<Column> OfFirstRow(AggregateNode aggregate) =>
        Carried(aggregate)
            .Concat(aggregate.Keys.Where(key => Needs(aggregate, key.Column) && !key.EqualMeansIdentical).Select(key => key.Column));

    /// <summary>Whether the node can be replaced by its first input.</summary>
    public bool IsIdle(PlanNode node) =>
        node switch
        {
            ComputeNode or NumberNode or PositionNode or AttachNode or EndingNode => !((RowNode)node).Defines.Any(column =>
                Needs(node, column)
            ),
            EvaluateNode evaluate => evaluate.UnlessNeeded.Any(column => Needs(node, column)),
            SortNode => _dropsSorts && _needs.GetValueOrDefault(node)?.Order != true,
            _ => false,
        };

    private void PassOn(PlanNode node, Need need)
    {
        if (_prunes && IsIdle(node))
        {
            Ask(node.Inputs[0], need.Columns, need.Order);
            return;
        }

        switch (node)
        {
            case KeyFilterNode filter:
                Ask(filter.Input, need.Columns.Append(filter.Key), need.Order);
                Ask(filter.Side, [filter.SideKey], order: false);
                break;
            case RowNode row:
                bool observes = row is NumberNode or PositionNode or PrefixNode or HintNode { Order: not null };
                Ask(row.Input, need.Columns.Except(row.Defines).Concat(Reads(row.Expressions)), need.Order || observes);
                foreach (PlanNode side in row.Inputs.Skip(1))
                {
                    Ask(side, row is AttachNode attach ? Sources(attach.Bindings, need) : [], order: false);
                }

                break;
            case AggregateNode aggregate:
                Ask(aggregate.Input, InputOf(aggregate), aggregate.IsInOrder && ObservesOrder(aggregate));
                break;
            case JoinNode join:
                foreach (JoinSide side in (JoinSide[])[join.Left, join.Right])
                {
                    Ask(
                        side.Input,
                        side.Keys.Select(key => key.Column).Concat(Bindings(join, side).Select(binding => binding.From)),
                        order: join.KeepsFirstMatch && ReferenceEquals(side, join.Right)
                    );
                }

                break;
            case ConcatNode concat:
                for (int i = 0; i < concat.Parts.Count; i++)
                {
                    Ask(concat.Parts[i], concat.Sources[i].Where((_, j) => need.Set.Contains(concat.Columns[j])), need.Order);
                }

                break;
            case SortNode sort:
                Ask(sort.Input, sort.Keys.Select(key => key.Column).Concat(need.Columns), order: true);
                Ask(sort.Input, sort.Together is null ? [] : [sort.Together], order: true);
                Ask(sort.Input, sort.Within?.Select(key => key.Column) ?? [], order: true);
                break;
            case ApplyNode apply:
                Ask(apply.Input, apply.Element.FreeColumns().Concat(apply.Together?.Select(key => key.Column) ?? []), order: true);
                if (apply.Side is not null)
                {
                    Ask(apply.Side, apply.Function.FreeColumns().Except([apply.Items]), order: false);
                }

                break;
            case ExchangeNode exchange:
                Ask(exchange.Input, (exchange.Columns ?? need.Columns).Concat(Reads(exchange.Destination.Expressions)), need.Order);
                break;
            case GatherNode gather:
                Ask(gather.Input, need.Columns, need.Order);
                break;
        }
    }

    private IEnumerable<Aggregation> Used(AggregateNode aggregate) =>
        aggregate.Aggregations.Where(aggregation => Needs(aggregate, aggregation.State));

    private IEnumerable<Column> Carried(AggregateNode aggregate) =>
        Columns(aggregate)
            .Except(aggregate.Keys.Select(key => key.Column))
            .Except(aggregate.Aggregations.Select(aggregation => aggregation.State));

    private static IEnumerable<Column> Reads(IEnumerable<Expression> expressions) => expressions.SelectMany(Trees.FreeColumns);

    private static IEnumerable<Column> Sources(IReadOnlyList<Binding> bindings, Need need) =>
        bindings.Where(binding => need.Set.Contains(binding.To)).Select(binding => binding.From);

    private void Ask(PlanNode node, IEnumerable<Column> columns, bool order)
    {
        if (!_needs.TryGetValue(node, out Need? need))
        {
            _needs[node] = need = new Need();
        }

        need.Order |= order;
        foreach (Column column in columns)
        {
            if (need.Set.Add(column))
            {
                need.Columns.Add(column);
            }
        }
    }

    private sealed class Need
    {
        public List<Column> Columns { get; } = [];

        public HashSet<Column> Set { get; } = [];

        public bool Order { get; set; }
    }
}
