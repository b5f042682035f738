using System.Runtime.CompilerServices;
using DryadNet.Jobs;

namespace DryadNet.Planner.CodeGen;

/// <summary>
/// Writes a stage's nodes as methods. Each is one loop over a batch, from a source or from an operator that holds rows, through all the
/// nodes that work on a row at a time, into the next such operator.
/// </summary>
internal sealed partial class PipelineWriter(ClassWriter owner, PhysicalStage stage, Demand demand)
{
    /// <summary>What runs after the last partition.</summary>
    public CodeWriter Finish { get; } = new();

    /// <summary>How many operators hold rows.</summary>
    public int MemoryShares { get; private set; }

    /// <summary>If set, a scan reads only this many rows of each split, and <see cref="LastScan"/> keeps it.</summary>
    public string? SampleRows { get; init; }

    public string? LastScan { get; private set; }

    /// <summary>The struct in which a stored node's rows lie.</summary>
    public static RowLayout LayoutOf(PlanNode node, Demand demand, AssemblyWriter assembly)
    {
        if (node is UploadNode upload)
        {
            assembly.ColumnTypes.TryAdd(upload.Item.Type, upload.Origin);
            return new RowLayout(assembly.Names.Of(typeof(Cell<>).MakeGenericType(upload.Item.Type)), [upload.Item], IsCell: true);
        }

        return assembly.Row(
            node switch
            {
                TableNode table => table.Columns,
                ConcatNode concat => concat.Columns,
                _ => ((ExchangeNode)node).Columns ?? demand.Columns(node.Inputs[0]),
            },
            node.Origin
        );
    }

    /// <summary>Writes to <paramref name="run"/> the statements that push a partition's rows of a node into a terminal.</summary>
    public void Produce(PlanNode top, Terminal terminal, CodeWriter run)
    {
        RuntimeHelpers.EnsureSufficientExecutionStack();
        Loop loop = Plan(top, terminal, run);
        switch (loop.Source)
        {
            case PartitionAggregateNode aggregate:
                Aggregate(aggregate, loop, run);
                break;
            case PartitionSortNode sort:
                Sort(sort, loop, run);
                break;
            case PartitionJoinNode join:
                Join(join, loop, run);
                break;
            case PartitionWindowNode window:
                Window(window, loop, run);
                break;
            case WindowEdgesNode edges:
                WindowEdges(edges, loop, run);
                break;
            case ApplyNode apply:
                Apply(apply, loop, run);
                break;
            default:
                run.Line(
                    PassesBatches(loop, StoredLayoutOf(loop.Source)) && terminal.TakesBatchesIf is null
                        ? $"Drain(Open<{terminal.TakesBatchesOf!.Type}>({InputOf(loop)}), reader => {{ {Counting(loop.Source, "reader.Batch.Length")} {terminal.Sink}.Append(reader.Batch); }}, {owner.BlamelessStep(loop.Source)});"
                        : $"Drain({Read(loop)}, {loop.Method}, {owner.BlamelessStep(loop.Source)});"
                );
                if (DeferFailures.PassesOn(loop.Source))
                {
                    run.Line($"PassOn({InputOf(loop)});");
                }

                break;
        }

        foreach (RethrowNode rethrow in loop.Steps.OfType<RethrowNode>())
        {
            run.Line($"Rethrow({string.Join(", ", rethrow.Sides.Select(WholeInput))});");
        }
    }

    /// <summary>Gathers the nodes of a loop, and restarts its counters for the partition.</summary>
    private Loop Plan(PlanNode top, Terminal terminal, CodeWriter run)
    {
        var steps = new List<RowNode>();
        for (; top is RowNode row; top = row.Input)
        {
            steps.Add(row);
        }

        steps.Reverse();
        var loop = new Loop(owner.NewName("Pipeline"), top, steps, terminal);
        foreach (RowNode step in steps.Where(step => step is NumberNode or PositionNode))
        {
            string counter = loop.Counters[step] = owner.Field("next", "long", null);
            run.Line(
                $"{counter} = {(step is NumberNode ? $"{NumberedInput(step)}.RowsBefore(Partition)" : "Positions.FirstOf(Partition)")};"
            );
        }

        return loop;
    }

    private string NumberedInput(RowNode number) => $"Context.Inputs[{stage.InputOf[(number.Input, InputKind.Numbered)]}]";

    private int WholeInput(PlanNode gather) => stage.InputOf[(gather.Inputs[0], InputKind.Whole)];

    private int InputOf(Loop loop) =>
        loop.Source is GatherNode
            ? WholeInput(loop.Source)
            : stage.InputOf[(loop.Source, loop.Steps is [NumberNode, ..] ? InputKind.Numbered : InputKind.Partitioned)];

    private RowLayout LayoutOf(PlanNode stored) => LayoutOf(stored, demand, owner.Assembly);

    private void WriteOverRows(Loop loop, string parameter, string rows, IEnumerable<(Column Column, string Field)> columns) =>
        Write(
            loop,
            parameter,
            followsSource: false,
            scope =>
            {
                // For a foreach over a span, the compiler would search every imported type for an extension called Dispose.
                scope.Code.Line($"var batch = {rows};");
                Count(loop.Source, "batch.Length", scope);
                EnterLoop(loop, loop.Steps, scope);
                IDisposable block = scope.Code.Block("for (int i = 0; i < batch.Length; i++)");
                scope.Code.Line("ref readonly var row = ref batch[i];");
                foreach ((Column column, string field) in columns)
                {
                    loop.Load(scope, column, $"row.{field}");
                }

                return new Opened([block], loop.Steps);
            }
        );

    private void Write(Loop loop, string parameters, bool followsSource, Func<Scope, Opened> open, string? last = null)
    {
        CodeWriter code = owner.NewMember();
        var scope = new Scope(owner, code)
        {
            IsLoop = true,
            FollowsSource = followsSource,
            Node = loop.Source,
        };
        using (code.Block($"private void {loop.Method}({parameters})"))
        {
            if (loop.Terminal.Sink is not null)
            {
                code.Line($"var sink = {loop.Terminal.Sink};");
            }

            Opened opened = open(scope);
            var blocks = new Stack<IDisposable>(opened.Blocks);
            foreach (RowNode step in opened.Steps)
            {
                WriteStep(step, loop, scope, blocks);
                Count(step, "1", scope);
            }

            scope.Node = loop.Terminal.Node;
            if (loop.Code is null)
            {
                loop.Terminal.Consume(scope);
            }
            else
            {
                code.Line($"int codes = isCoded ? {loop.Code} : 0;");
                loop.Terminal.Coded!.Consume(scope);
            }

            while (blocks.TryPop(out IDisposable? block))
            {
                block.Dispose();
            }

            if (loop.Code is not null && loop.Terminal.Coded!.End is { } end)
            {
                code.Line(end);
            }

            if (loop.Terminal.Sink is not null)
            {
                code.Line("sink.Flush();");
            }

            if (scope.BatchTexts is { } texts)
            {
                code.Line($"{texts}.Clear();");
            }

            if (last is not null)
            {
                code.Line(last);
            }
        }
    }

    private void WriteStep(RowNode step, Loop loop, Scope scope, Stack<IDisposable> blocks)
    {
        CodeWriter code = scope.Code;
        scope.Node = step;
        switch (step)
        {
            case ComputeNode compute:
                scope.Declare(compute.Column, scope.Write(compute.Value, step.Origin));
                break;
            case FilterNode filter:
                code.Line($"if (!{scope.Write(filter.Condition, step.Origin)}) continue;");
                break;
            case KeyFilterNode filter:
                Filter(filter, scope);
                break;
            case PrefixNode { While: { } condition }:
                code.Line($"if (!{scope.Write(condition, step.Origin)}) {{ sink.Flush(); throw new PrefixEnded(endsSequence: true); }}");
                break;
            case NumberNode number:
                scope.Declare(number.Index, $"{loop.Counters[step]}++");
                scope[number.Total] = owner.Field("total", "long", $"{NumberedInput(step)}.TotalRows");
                break;
            case PositionNode position:
                scope.Declare(
                    position.Position,
                    loop.FirstPositions.TryGetValue(step, out string? first) ? $"{first} + i" : $"{loop.Counters[step]}++"
                );
                break;
            case KeyHashNode hash:
                code.Line($"Step = {owner.Step(step)};");
                scope.Declare(hash.Hash, new KeyCode(scope, step.Origin).Hash(hash.Keys, column => scope[column], routes: hash.IsStable));
                break;
            case AttachNode attach:
                LoadSide(attach.Side, attach.Bindings, scope);
                break;
            case EndingNode ending:
                scope[ending.Ending] = owner.Field("ending", owner.TypeOf(typeof(Ending)), $"EndingOf({WholeInput(ending.Side)})");
                break;
            case UnnestNode unnest:
                Unnest(unnest, scope, blocks);
                break;
        }
    }

    private void LoadSide(PlanNode side, IEnumerable<Binding> bindings, Scope scope)
    {
        RowLayout layout = LayoutOf(side.Inputs[0]);
        string row = owner.Field("side", layout.Type, $"ReadSingle<{layout.Type}>({WholeInput(side)})");
        foreach (Binding binding in bindings.Where(binding => layout.Columns.Contains(binding.From)))
        {
            scope[binding.To] = $"{row}.{layout.Field(binding.From)}";
        }
    }

    private void Unnest(UnnestNode unnest, Scope scope, Stack<IDisposable> blocks)
    {
        CodeWriter code = scope.Code;
        string sequence = scope.Write(unnest.Sequence, unnest.Origin),
            items = owner.NewName("items");
        int step = scope.Enter(unnest.Origin);
        string? counter = unnest.Ordinal is { } ordinal && demand.Needs(unnest, ordinal) ? owner.NewName("ordinal") : null;
        if (counter is not null)
        {
            code.Line($"long {counter} = 0;");
        }

        if (unnest.Separator is char separator)
        {
            string text = owner.NewName("text");
            code.Line($"Utf8Text {text} = {sequence};");
            code.Line($"var {items} = new Utf8Splitter(in {text}, (char){(int)separator});");
            blocks.Push(code.Block($"while ({items}.Next(out Utf8Text {scope.NameFor(unnest.Item)}))"));
        }
        else if (unnest.Sequence.Type.IsSZArray)
        {
            // A column may be passed by reference, which the variable of a foreach may not.
            string item = owner.NewName("item");
            blocks.Push(code.Block($"foreach ({owner.TypeOf(unnest.Item.Type)} {item} in {sequence})"));
            scope.Declare(unnest.Item, item);
        }
        else
        {
            blocks.Push(
                code.Block(
                    $"using (var {items} = (({owner.TypeOf(typeof(IEnumerable<>).MakeGenericType(unnest.Item.Type))}){sequence}).GetEnumerator())"
                )
            );
            blocks.Push(code.Block($"while (Resume({step}) && {items}.MoveNext())"));
            scope.Declare(unnest.Item, $"{items}.Current");
        }

        if (counter is not null)
        {
            scope.Declare(unnest.Ordinal!, $"{counter}++");
        }
    }

    /// <summary>The open blocks of a loop whose source's columns are in scope, and the steps that are left to write.</summary>
    private sealed record Opened(IEnumerable<IDisposable> Blocks, IReadOnlyList<RowNode> Steps);

    private sealed record Loop(string Method, PlanNode Source, List<RowNode> Steps, Terminal Terminal)
    {
        public Dictionary<PlanNode, string> Counters { get; } = PlanGraph.NewMap<string>();

        /// <summary>For positions that follow from a row's place in its batch: the variable with that of the batch's first row.</summary>
        public Dictionary<PlanNode, string> FirstPositions { get; } = PlanGraph.NewMap<string>();

        /// <summary>If the terminal may go by dictionary codes, the code for those of a row as one number.</summary>
        public string? Code { get; set; }

        /// <summary>A large struct that is only passed on, or has a member read, is not copied out of its row.</summary>
        public void Load(Scope scope, Column column, string value)
        {
            bool inPlace =
                RuntimeHelpers.SizeOf(column.Type.TypeHandle) > 32
                && Terminal.Sink is not null
                && Steps
                    .SelectMany(step => step.Expressions)
                    .All(expression =>
                        (expression as MemberExpression)?.Expression == column || !expression.FreeColumns().Contains(column)
                    );
            if (inPlace)
            {
                scope[column] = value;
            }
            else
            {
                scope.Declare(column, value);
            }
        }
    }
}
