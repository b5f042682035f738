using System.Runtime.CompilerServices;
using DryadNet.Storage;

namespace DryadNet.Planner.Statistics;

/// <summary>Estimates the rows of each node, and the values of its columns, from the statistics of the plan's sources.</summary>
/// <param name="measure">The statistics of some sources. It may run a job, so it is asked only for plans that have a choice to make.</param>
internal sealed class CardinalityEstimator(Func<IReadOnlyList<(DataSource Source, ScanRequest Request)>, SourceStatistics[]?> measure)
    : LogicalVisitor<Estimate>
{
    private const double MostRows = 1e30;
    private const double ItemsForEachRow = 4;
    private const double YearsOfData = 10;

    /// <summary>The share of left rows that a residual condition leaves with a match.</summary>
    private const double ResidualShare = 0.75;

    private static readonly Estimate Unknown = new(1e9) { IsGuess = true };

    private readonly Dictionary<PlanNode, Estimate> _estimates = PlanGraph.NewMap<Estimate>();

    /// <summary>Fetches the statistics of the plan's sources, and estimates its nodes.</summary>
    public void Survey(PlanGraph graph)
    {
        var demand = new Demand(graph);
        ScanNode[] scans = [.. graph.Nodes.OfType<ScanNode>().Where(scan => scan.Source is not RangeSource)];
        ScanRequest[] requests = [.. scans.Select(scan => scan.RequestFor(demand))];
        SourceStatistics[] found = (scans.Length == 0 ? null : measure([.. scans.Select((scan, i) => (scan.Source, requests[i]))])) ?? [];
        for (int i = 0; i < found.Length; i++)
        {
            _estimates[scans[i]] = Source(found[i].Rows, requests[i].Fields.Select(field => scans[i].Fields[field]).Zip(found[i].Fields));
        }

        graph.Nodes.ForEach(node => Of(node));
    }

    public Estimate Of(PlanNode node)
    {
        if (!_estimates.TryGetValue(node, out Estimate? estimate))
        {
            RuntimeHelpers.EnsureSufficientExecutionStack();
            estimate = Dispatch(node);
            _estimates[node] = estimate = estimate with
            {
                Rows = Math.Clamp(node.EstimatedRows ?? estimate.Rows, node is SourceNode ? 0 : 1, MostRows),
            };
        }

        return estimate;
    }

    /// <summary>The size of the rows that a join takes from one side.</summary>
    public double BytesOf(JoinSide side) =>
        Of(side.Input).Rows
        * Math.Max(
            1,
            side.Keys.Select(key => key.Column)
                .Union(side.Bindings!.Select(binding => binding.From))
                .Sum(column => Of(side.Input)[column].Bytes)
        );

    /// <summary>How many rows of a side have the same keys, or null if nothing is known of them.</summary>
    public double? RowsForEachKey(JoinSide side)
    {
        Estimate rows = Of(side.Input);
        ColumnEstimate[] known = [.. side.Keys.Select(key => rows[key.Column]).Where(key => key.Values.Distinct is not null)];
        return known.Length == 0 ? null : known.Aggregate(rows.Rows, (each, key) => each / Math.Max(1, key.DistinctIn(rows.Rows)));
    }

    /// <summary>The column by which the user has partitioned a node's rows, if there is one.</summary>
    public static Column? PartitionKeyOf(PlanNode node)
    {
        while (node is (RowNode and not HintNode { Distribution: not null }) or SortNode { IsLocal: true })
        {
            node = node.Inputs[0];
        }

        IReadOnlyList<KeyColumn>? keys = node switch
        {
            HintNode hint => hint.Distribution?.Keys,
            TableNode table => table.Properties.Distribution?.Keys,
            RepartitionNode { Shuffle: HashShuffle shuffle } => shuffle.Keys,
            _ => null,
        };
        return keys is [var only] ? only.Column : null;
    }

    /// <summary>A copy of a node that carries its estimate through later rewrites, unless that is a mere guess.</summary>
    public PlanNode Label(PlanNode node, Estimate estimate)
    {
        node = node with { EstimatedRows = estimate.IsGuess ? null : estimate.Rows };
        _estimates[node] = estimate;
        return node;
    }

    /// <summary>What a value that is computed from a row's columns may hold.</summary>
    public static ColumnEstimate Computed(Estimate rows, Column column, Expression value)
    {
        ColumnEstimate[] inputs = [.. value.FreeColumns().Select(input => rows[input])];
        return inputs switch
        {
            [] => new(column, rows.Rows, new FieldStatistics { Distinct = 1 }),
            [var only] when value is Column or UnaryExpression { NodeType: ExpressionType.Convert, Operand: Column } => only with
            {
                Origin = column,
            },
            [var only] => new(column, only.BaseRows, new FieldStatistics { Distinct = ValuesOf(value) ?? only.Values.Distinct }),
            _ => new(column, inputs.Max(input => input.BaseRows), new FieldStatistics { Distinct = ValuesOf(value) }),
        };
    }

    protected override Estimate Visit(ScanNode scan) =>
        scan.Source is RangeSource range
            ? Source(
                range.Count,
                [
                    (
                        scan.Fields[0],
                        new FieldStatistics { Distinct = range.Count, Bounds = (range.Start, range.Start + (range.Count - 1.0)) }
                    ),
                ]
            )
            : Unknown;

    protected override Estimate Visit(TableNode table) =>
        Source(
            table.Bytes / Math.Max(1, table.Columns.Sum(column => Unknown[column].Bytes)),
            table.Columns.Select(column => (column, (FieldStatistics?)null))
        );

    protected override Estimate Visit(UploadNode upload) =>
        RowCounts.Of(upload.Items, upload.Item.Type) is var count && count != RowCounts.Unknown
            ? Source(Math.Min(count, upload.Limit), [(upload.Item, null)])
            : Unknown;

    protected override Estimate Visit(RowNode row)
    {
        Estimate input = Of(row.Input);
        return row switch
        {
            ComputeNode compute => input.With(compute.Column, Computed(input, compute.Column, compute.Value)),
            FilterNode { Skips: long skipped } => input with { Rows = input.Rows - skipped },
            FilterNode filter => Selectivity.Filter(input, filter.Condition),
            UnnestNode => input with { Rows = input.Rows * ItemsForEachRow },
            PrefixNode prefix => input with { Rows = Math.Min(input.Rows, prefix.Rows) },
            _ => input,
        };
    }

    protected override Estimate Visit(ApplyNode apply) => Of(apply.Input);

    protected override Estimate Visit(WindowNode window) => Of(window.Input);

    protected override Estimate Visit(SortNode sort) =>
        Of(sort.Input) with
        {
            Rows = Math.Min(Of(sort.Input).Rows, sort.Limit ?? MostRows),
        };

    protected override Estimate Visit(AggregateNode aggregate) => Group(Of(aggregate.Input), aggregate);

    protected override Estimate Visit(JoinNode join) => Join(join, Of(join.Left.Input), Of(join.Right.Input));

    protected override Estimate Visit(RepartitionNode repartition) => Of(repartition.Input);

    protected override Estimate Visit(OutputNode output) => Of(output.Input);

    private static double? ValuesOf(Expression value) =>
        value switch
        {
            BinaryExpression { NodeType: ExpressionType.Modulo, Right: ConstantExpression divisor } => FieldStatistics.AsNumber(
                divisor.Value
            ),
            MemberExpression { Member: var part } when part.DeclaringType == typeof(DateOnly) || part.DeclaringType == typeof(DateTime) =>
                part.Name switch
                {
                    nameof(DateTime.Year) => YearsOfData,
                    nameof(DateTime.Month) => 12,
                    nameof(DateTime.Day) => 31,
                    nameof(DateTime.DayOfWeek) => 7,
                    nameof(DateTime.Hour) => 24,
                    _ => null,
                },
            _ => null,
        };

    private static Estimate Source(double rows, IEnumerable<(Column Column, FieldStatistics? Values)> columns) =>
        columns.Aggregate(
            new Estimate(rows),
            (all, next) => all.With(next.Column, new(next.Column, rows, next.Values ?? new FieldStatistics()))
        );

    private static Estimate Group(Estimate rows, AggregateNode aggregate)
    {
        // Keys from one table have no more combinations than it has rows.
        double groups = aggregate
            .Keys.Select(key => rows[key.Column])
            .GroupBy(key => key.BaseRows)
            .Select(keys => Math.Min(keys.Key, keys.Aggregate(1.0, (product, key) => product * key.DistinctIn(rows.Rows))))
            .Aggregate(1.0, (product, next) => product * next);
        groups = aggregate.Keys.Count == 0 ? 1 : Math.Min(groups, rows.Rows);
        return aggregate.Keys is [{ Column: var only }] && rows[only] is var key
            ? rows.With(only, key with { BaseRows = key.Domain }) with
            {
                Rows = groups,
            }
            : rows with
            {
                Rows = groups,
            };
    }

    /// <summary>The largest part stands for the values of all.</summary>
    protected override Estimate Visit(ConcatNode concat)
    {
        (int index, Estimate largest) = concat.Parts.Select(Of).Index().MaxBy(part => part.Item.Rows);
        var all = new Estimate(concat.Parts.Sum(part => Of(part).Rows))
        {
            Paired = [.. concat.Parts.SelectMany(part => Of(part).Paired)],
            IsGuess = concat.Parts.Any(part => Of(part).IsGuess),
        };
        return concat.Columns.Zip(concat.Sources[index]).Aggregate(all, (rows, column) => rows.With(column.First, largest[column.Second]));
    }

    private static Estimate Join(JoinNode join, Estimate left, Estimate right)
    {
        (ColumnEstimate Left, ColumnEstimate Right)[] keys =
        [
            .. join.Left.Keys.Zip(join.Right.Keys, (a, b) => (left[a.Column], right[b.Column])),
        ];
        double matches = right.Rows * Selectivity.OfKeys(keys);
        double matched =
            keys.Select(key => Selectivity.OfMembership(key.Left, key.Right, right.Rows)).Append(Math.Min(1, matches)).Min()
            * (join.Residual is null ? 1 : ResidualShare);
        double rowsForEach = join.Kind switch
        {
            JoinKind.Inner => matches,
            JoinKind.Left or JoinKind.Full => Math.Max(1, matches),
            JoinKind.Semi => matched,
            JoinKind.Anti => Math.Max(1 - matched, 1 - ResidualShare),
            _ => 1,
        };
        double rightAlone =
            join.Kind == JoinKind.Full
                ? right.Rows * (1 - keys.Select(key => Selectivity.OfMembership(key.Right, key.Left, left.Rows)).Append(1).Min())
                : 0;
        var result = new Estimate((left.Rows * rowsForEach) + rightAlone)
        {
            Passed = left.Passed.Union(right.Passed),
            Paired = left.Paired.Union(right.Paired).Union(keys.Select(key => (key.Left.Origin, key.Right.Origin))),
            IsGuess = left.IsGuess || right.IsGuess,
        };
        foreach ((KeyColumn a, KeyColumn b) in join.Kind is JoinKind.Inner or JoinKind.Semi ? join.Left.Keys.Zip(join.Right.Keys) : [])
        {
            double shared = Math.Max(1, Math.Min(left[a.Column].DistinctIn(left.Rows), right[b.Column].DistinctIn(right.Rows)));
            left = left.With(a.Column, left[a.Column] with { Listed = shared });
            right = right.With(b.Column, right[b.Column] with { Listed = shared });
        }

        result = join.Left.Bindings!.Aggregate(result, (all, binding) => all.With(binding.To, left[binding.From]));
        return join.Right.Bindings!.Aggregate(result, (all, binding) => all.With(binding.To, right[binding.From]));
    }
}
