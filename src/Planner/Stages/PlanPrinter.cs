using System.Text;
using DryadNet.Jobs;
using DryadNet.Storage;

namespace DryadNet.Planner.Stages;

/// <summary>Says what each stage does, for Explain and for tests. The text depends only on the query and on the statistics of its sources.</summary>
internal sealed class PlanPrinter(IReadOnlyList<PhysicalStage> stages, Demand demand)
{
    public static string NameOf(PhysicalStage stage) =>
        stage.Kind switch
        {
            StageKind.List => $"List {stage.Node!.Origin}",
            StageKind.Exchange => string.Join(
                ", ",
                stage
                    .Nodes.Where(node => node is SourceNode || !Placement.IsStored(node))
                    .Append(stage.Node!)
                    .Select(node => node.Origin.Split('(')[0])
                    .Where(name => name.Length > 0)
                    .Distinct()
                    .Take(12)
            ),
            _ => stage.Kind.ToString(),
        };

    public string Text()
    {
        var text = new StringBuilder();
        foreach (PhysicalStage stage in stages)
        {
            text.Append(
                System.Globalization.CultureInfo.InvariantCulture,
                $"Stage {stage.Id.Value}{(IsOneVertex(stage) ? " (one vertex)" : "")}\n"
            );
            foreach (string line in Lines(stage))
            {
                text.Append("  ").Append(line).Append('\n');
            }
        }

        return text.ToString();
    }

    public string[][] Steps() => [.. stages.Select(stage => Lines(stage).ToArray())];

    public PlannedOperator[]?[] Operators() =>
        [.. stages.Select(stage => stage.Kind is StageKind.Exchange or StageKind.Sample ? new OperatorList(stage, this).Build() : null)];

    public string Json()
    {
        using var stream = new MemoryStream();
        using (var json = new System.Text.Json.Utf8JsonWriter(stream, new() { Indented = true }))
        {
            json.WriteStartObject();
            json.WriteStartArray("stages");
            foreach (PhysicalStage stage in stages)
            {
                json.WriteStartObject();
                json.WriteNumber("id", stage.Id.Value);
                json.WriteString("name", NameOf(stage));
                json.WriteBoolean("oneVertex", IsOneVertex(stage));
                json.WriteStartArray("inputs");
                Producers(stage).ForEach(json.WriteNumberValue);
                json.WriteEndArray();
                json.WriteStartArray("steps");
                Lines(stage).ForEach(json.WriteStringValue);
                json.WriteEndArray();
                json.WriteEndObject();
            }

            json.WriteEndArray();
            json.WriteEndObject();
        }

        return Encoding.UTF8.GetString(stream.ToArray());
    }

    public string Mermaid()
    {
        static string Escape(string line) =>
            string.Concat(
                line.EnumerateRunes().Select(c => Rune.IsLetterOrDigit(c) || c.Value is ' ' or '.' or ',' ? $"{c}" : $"#{c.Value};")
            );
        return "flowchart TD\n"
            + string.Concat(
                stages.Select(stage =>
                    $"  s{stage.Id.Value}[\"{string.Join("<br/>", Lines(stage).Select(Escape))}\"]\n"
                    + string.Concat(Producers(stage).Select(from => $"  s{from} --> s{stage.Id.Value}\n"))
                )
            );
    }

    private static bool IsOneVertex(PhysicalStage stage) => stage.Inputs.TrueForAll(input => input.Kind == InputKind.Whole);

    private static List<int> Producers(PhysicalStage stage) =>
        [.. stage.Inputs.SelectMany(input => input.Producers).Select(producer => producer.Stage?.Value).OfType<int>().Distinct()];

    private static string Name(Column column) => column.Name?.Split('>')[0].TrimStart('<') ?? "value";

    public static string List(IEnumerable<Column> columns) => $"[{string.Join(", ", columns.Select(Name))}]";

    private static string Keys(IEnumerable<KeyColumn> keys) => List(keys.Select(key => key.Column));

    private static string Keys(IEnumerable<SortKey> keys) =>
        $"[{string.Join(", ", keys.Select(key => Name(key.Column) + (key.Descending ? " descending" : "")))}]";

    private static string Condition(ScanCondition condition, ScanNode scan) =>
        condition switch
        {
            AllOf both => $"({Condition(both.Left, scan)} and {Condition(both.Right, scan)})",
            AnyOf either => $"({Condition(either.Left, scan)} or {Condition(either.Right, scan)})",
            OneOf set => $"{Name(scan.Fields[set.Field])} in {set.Values.Length} values",
            FieldComparison test => string.Create(
                System.Globalization.CultureInfo.InvariantCulture,
                $"{Name(scan.Fields[test.Field])} {Symbol(test.Operator)} {Value(test.Value)}"
            ),
            _ => "",
        };

    // The invariant culture puts the month first, which half of the world misreads.
    private static object Value(object? value) =>
        value is DateOnly or DateTime or DateTimeOffset ? ((IFormattable)value).ToString("O", null) : value ?? "null";

    private static string Symbol(ExpressionType comparison) =>
        comparison switch
        {
            ExpressionType.Equal => "==",
            ExpressionType.NotEqual => "!=",
            ExpressionType.LessThan => "<",
            ExpressionType.LessThanOrEqual => "<=",
            ExpressionType.GreaterThan => ">",
            _ => ">=",
        };

    private static string Aggregate(PartitionAggregateNode aggregate)
    {
        string phase = aggregate.Phase == AggregatePhase.Complete ? "" : $"{aggregate.Phase.ToString().ToLowerInvariant()} ";
        string states = string.Join(
            ", ",
            aggregate.Aggregations.Select(aggregation => aggregation.Collects ? "whole groups" : aggregation.State.Name)
        );
        string how =
            aggregate.Keys.Count > 0 ? $"by {Keys(aggregate.Keys)}, {(aggregate.Runs is null ? "hashed" : "streaming")}"
            : aggregate.Aggregations.Any(aggregation => aggregation.Merge is null && !aggregation.Collects) ? "of all rows, sequential"
            : "of all rows";
        return $"{phase}aggregate [{states}] {how}";
    }

    /// <summary>For a step that changes the number of rows, the estimate to two digits.</summary>
    public static double? EstimateOf(PlanNode node)
    {
        if (
            node.EstimatedRows is not double rows
            || node
                is not (
                    SourceNode
                    or FilterNode
                    or KeyFilterNode
                    or UnnestNode
                    or PartitionJoinNode
                    or PartitionAggregateNode { Phase: not AggregatePhase.Partial }
                )
        )
        {
            return null;
        }

        double unit = Math.Pow(10, Math.Max(0, Math.Floor(Math.Log10(Math.Max(rows, 1))) - 1));
        return Math.Round(rows / unit) * unit;
    }

    private static string Estimate(PlanNode node) =>
        EstimateOf(node) is double rows
            ? string.Create(System.Globalization.CultureInfo.InvariantCulture, $" (about {rows:N0} {(rows == 1 ? "row" : "rows")})")
            : "";

    private static string Placing(PartitionWindowNode window) =>
        (window.Edges is null ? ", each in one partition" : ", across partitions")
        + (window.Functions.Cumulative.Any(aggregation => aggregation.Collects) ? ", collected" : "");

    private static string Join(PartitionJoinNode join)
    {
        string how =
            join.IsBroadcast ? "broadcast"
            : join.MergeOrder is null ? "hash"
            : "merge";
        string kind = join.Kind switch
        {
            JoinKind.Inner => "",
            JoinKind.Left => "outer ",
            _ => $"{join.Kind.ToString().ToLowerInvariant()} ",
        };
        string residual = join.Residual is null ? "" : $" and a condition on {List(join.Residual.FreeColumns())}";
        return $"{how} {kind}join on {Keys(join.Left.Keys)}{residual}{(join.BuildsLeft ? ", left side built" : "")}";
    }

    private List<string> Lines(PhysicalStage stage) =>
        stage.Kind switch
        {
            StageKind.List => [$"list {stage.Node!.Origin}"],
            StageKind.Boundaries => [$"choose range boundaries from stage {Producers(stage)[0]}"],
            StageKind.Commit => [$"commit {string.Join(", ", stage.Sinks)}"],
            StageKind.Cleanup => ["remove staged files"],
            _ =>
            [
                .. stage.Nodes.Select(node => Line(stage, node) is { } line ? line + Estimate(node) : null).OfType<string>(),
                Output(stage),
            ],
        };

    private string? Line(PhysicalStage stage, PlanNode node) =>
        Action(stage, node) is not { } action ? null
        : node is ScanNode ? $"read {node.Origin}, {action["read ".Length..]}"
        : node is GatherNode || Placement.IsStored(node) ? action
        : $"{action}: {node.Origin}";

    /// <summary>What the engine does for a node, without the user's operator. Null for a node that is not worth a line.</summary>
    public string? Action(PhysicalStage stage, PlanNode node) =>
        node switch
        {
            ScanNode scan => $"read columns {List(scan.Fields.Where(field => demand.Needs(scan, field)))}"
                + (
                    scan.Conditions.Count == 0
                        ? ""
                        : $", where {string.Join(" and ", scan.Conditions.Select(condition => Condition(condition, scan)))}"
                ),
            TableNode => "read a materialized table",
            UploadNode => "read a collection",
            ExchangeNode or ConcatNode => "read stage "
                + string.Join(
                    ", ",
                    stage
                        .Inputs[stage.InputOf.First(input => ReferenceEquals(input.Key.Node, node)).Value]
                        .Producers.Select(producer => producer.Stage!.Value.Value)
                ),
            GatherNode => "gather all partitions",
            ComputeNode compute => $"compute {Name(compute.Column)}",
            FilterNode => "filter",
            KeyFilterNode filter => $"filter [{Name(filter.Key)}] by the gathered keys [{Name(filter.SideKey)}]",
            EvaluateNode evaluate => $"evaluate {List(evaluate.Columns)} even if unused",
            UnnestNode => "unnest",
            NumberNode => "number the rows from partition counts",
            PositionNode => "mark positions",
            PrefixNode { Catches: true } => "stop at an exception, and keep it",
            EndingNode => "attach how the gathered rows ended",
            RethrowNode => "throw a kept exception after the last row",
            PrefixNode => "stop early",
            AttachNode { NarrowsScan: true } => "skip what lies beyond the cutoff",
            AttachNode => "attach a broadcast value",
            PartitionSortNode sort => $"{(sort.Limit is { } limit ? $"top {limit}" : "sort")} by {Keys(sort.Keys)}",
            PartitionAggregateNode aggregate => Aggregate(aggregate),
            PartitionWindowNode window => $"window by {Keys(window.Functions.Keys)}{Placing(window)}",
            WindowEdgesNode => "sum up the first and last window of each partition",
            PartitionJoinNode join => Join(join),
            ApplyNode { MostCalls: int calls } => $"call for up to {calls} rows at a time",
            ApplyNode apply => $"apply to {(apply.Together is [] ? "all rows, sequential" : "each partition")}",
            _ => null,
        };

    /// <summary>What a stage does with its rows in the end.</summary>
    public string Output(PhysicalStage stage)
    {
        var exchange = (ExchangeNode)stage.Node!;
        string count = exchange.Destination is Shuffle { Group.Count: int given } ? $" into {given}" : "";
        string columns = List(exchange.Columns ?? demand.Columns(exchange));
        return exchange.Destination switch
        {
            _ when stage.Kind == StageKind.Sample => "sample the keys",
            HashShuffle hash => $"shuffle {columns} by hash of {Keys(hash.Keys)}{count}",
            RangeShuffle range => $"shuffle {columns} by range of {Keys(range.Keys)}{count}",
            DirectedShuffle directed => $"shuffle {columns} by range of {Keys(directed.Ranges)}{count}",
            RoundRobinShuffle => $"shuffle {columns} round robin{count}",
            ToClient => "return to the client",
            ToTable => $"materialize {columns}",
            ToSink sink => $"write {sink.Sink}",
            _ => $"keep {columns}",
        };
    }
}
