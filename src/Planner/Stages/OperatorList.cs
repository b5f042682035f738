using DryadNet.Jobs;

namespace DryadNet.Planner.Stages;

/// <summary>
/// Lists the lines of a stage's profile. A node that can change the number of rows, or that holds rows, has a line of its own. Any other
/// node shares the line of the operator that it works for, so a join's line includes its keys and its result selector.
/// </summary>
internal sealed class OperatorList(PhysicalStage stage, PlanPrinter printer)
{
    private readonly List<Line> _lines = [];
    private readonly Dictionary<PlanNode, Line> _lineOf = PlanGraph.NewMap<Line>();
    private readonly HashSet<Column> _attached = [.. stage.Nodes.OfType<AttachNode>().SelectMany(attach => attach.Defines)];

    public PlannedOperator[] Build()
    {
        IReadOnlyList<CountedNode> nodes = (stage.Counters ?? new RowCounters(stage)).Nodes;
        AddLines(nodes);
        var output = new Line(new CountedNode(stage.Node!, [nodes[^1].Out], nodes[^1].Out, null), CodeOfOutput())
        {
            Sites = { SiteFigures.Output },
        };
        _lines.Add(_lineOf[stage.Node!] = output);
        for (int site = 0; site < stage.Sites.Count; site++)
        {
            LineOf(stage.Sites[site]).Sites.Add(site);
        }

        return [.. _lines.Select(Describe)];
    }

    private void AddLines(IReadOnlyList<CountedNode> nodes)
    {
        // A key is computed before the join, grouping or sort that it is for, so its node waits here for that one's line.
        ILookup<string, int> owners = Enumerable
            .Range(0, nodes.Count)
            .Where(i => nodes[i].In.Length > 0 && !RowCounters.KeepsCount(nodes[i].Node))
            .ToLookup(i => nodes[i].Node.Origin);
        List<PlanNode> waiting = [];
        for (int i = 0; i < nodes.Count; i++)
        {
            PlanNode node = nodes[i].Node;
            if (!RowCounters.KeepsCount(node))
            {
                _lines.Add(new Line(nodes[i], node is ExchangeNode ? null : node.Origin));
                Join(_lines[^1], node);
                if (nodes[i].In.Length > 0)
                {
                    waiting.FindAll(key => key.Origin == node.Origin).ForEach(key => Join(_lines[^1], key));
                    waiting.RemoveAll(key => key.Origin == node.Origin);
                }
            }
            else if (
                _lines.FindLast(line => line.Main.Out == nodes[i].Out)! is var before
                && (IsSilent(node) || before.Code == node.Origin)
            )
            {
                Join(before, node);
            }
            else if (owners[node.Origin].LastOrDefault() > i)
            {
                waiting.Add(node);
            }
            else
            {
                _lines.Add(new Line(nodes[i], node.Origin));
                Join(_lines[^1], node);
            }
        }
    }

    /// <summary>The user wrote an output and an explicit repartitioning. Any other exchange is the engine's own.</summary>
    private string? CodeOfOutput() =>
        stage is { Kind: StageKind.Exchange, Node: ExchangeNode exchange }
        && (exchange.Destination is ToSink || (exchange.Destination is Shuffle && IsRepartitioning(exchange.Origin)))
            ? exchange.Origin
            : null;

    private static bool IsRepartitioning(string origin) =>
        origin.Split('(')[0]
            is nameof(DryadQueryable.HashPartition)
                or nameof(DryadQueryable.RangePartition)
                or nameof(DryadQueryable.RoundRobinPartition);

    private static bool IsSilent(PlanNode node) => node is GatherNode or HintNode || node.Origin.Length == 0;

    private void Join(Line line, PlanNode node)
    {
        line.Nodes.Add(node);
        _lineOf.TryAdd(node, line);
    }

    /// <summary>A grouping also runs the lambdas of aggregates, which belong to a later operator. Those get a line before the grouping's.</summary>
    private Line LineOf(Site site)
    {
        Line line = _lineOf[site.Node];
        if (site.Origin is null or "" || site.Origin == site.Node.Origin || line.Main.In is not [int rows])
        {
            return line;
        }

        if (_lines.Find(other => other.Code == site.Origin && other.Main.Out == rows) is not { } own)
        {
            _lines.Insert(_lines.IndexOf(line), own = new Line(new CountedNode(site.Node, [rows], rows, null), site.Origin));
        }

        return own;
    }

    private PlannedOperator Describe(Line line)
    {
        (PlanNode node, bool counts) = (line.Main.Node, stage.Counters is not null);
        bool isOutput = ReferenceEquals(node, stage.Node);
        string action =
            isOutput ? (line.Code is not null && node is ExchangeNode { Destination: ToSink } ? "write" : printer.Output(stage))
            : line.Nodes.Count == 0 ? "compute aggregates"
            : RowCounters.KeepsCount(node) && line.Nodes.OfType<ComputeNode>().ToArray() is [_, ..] computed
                ? $"compute {PlanPrinter.List(computed.Select(compute => compute.Column))}"
            : printer.Action(stage, node) ?? "hash the keys";
        return new PlannedOperator(
            isOutput ? OperatorKind.Output : KindOf(line),
            action,
            line.Code is "" || (line.Nodes.Count > 0 && line.Nodes.TrueForAll(each => each is PositionNode)) ? null : line.Code,
            counts ? line.Main.In : [],
            counts ? line.Main.Out : null,
            [.. line.Sites]
        )
        {
            Input = line.Main.Input,
            Pairs = counts ? line.Main.Pairs : null,
            EstimatedRows = counts && line.Nodes.Count > 0 ? PlanPrinter.EstimateOf(node) : null,
        };
    }

    private OperatorKind KindOf(Line line) =>
        line.Main.Node switch
        {
            ScanNode => OperatorKind.Scan,
            PartitionJoinNode join => join.Left.Keys.Count == 0 ? OperatorKind.NestedLoopJoin : OperatorKind.Join,
            _ when _attached.Count > 0 && line.Nodes.SelectMany(ExpressionsOf).Any(ScansSubquery) => OperatorKind.SubqueryScan,
            PartitionAggregateNode { Keys.Count: 0 } all when all.Aggregations.Any(each => each.Collects) => OperatorKind.Collect,
            _ => OperatorKind.Other,
        };

    private static IEnumerable<Expression> ExpressionsOf(PlanNode node) =>
        node is PartitionAggregateNode { Phase: not AggregatePhase.Final } grouping
            ? grouping.Aggregations.SelectMany(aggregation => aggregation.Expressions)
            : (node as RowNode)?.Expressions ?? [];

    /// <summary>Whether a LINQ operator goes through the rows of a broadcast subquery. A search in an index of them is no such operator.</summary>
    private bool ScansSubquery(Expression lambda) =>
        lambda.Contains(node =>
            node is MethodCallExpression { Arguments: [var source, ..] } call
            && call.Method.DeclaringType == typeof(Enumerable)
            && IsSubquery(source)
        );

    private bool IsSubquery(Expression sequence) =>
        sequence.WithoutUpcasts() switch
        {
            MemberExpression { Member.Name: nameof(CollectState<>.Elements) } elements => elements.FreeColumns().Exists(_attached.Contains),
            MethodCallExpression { Method.Name: nameof(Ending.After), Arguments: [var rows] } => IsSubquery(rows),
            _ => false,
        };

    /// <param name="main">The node whose rows it shows.</param>
    /// <param name="code">The operator as the user wrote it.</param>
    private sealed class Line(CountedNode main, string? code)
    {
        public CountedNode Main => main;

        public string? Code => code;

        public List<PlanNode> Nodes { get; } = [];

        public List<int> Sites { get; } = [];
    }
}
