using DryadNet.Jobs;

namespace DryadNet.Planner.CodeGen;

// The start of a loop over a source or over stored rows: first the conditions that can run ahead, then the rest for the rows that are left.
internal sealed partial class PipelineWriter
{
    /// <summary>Writes the loop over a scan or a stored input, and returns the code that opens that.</summary>
    private string Read(Loop loop)
    {
        if (loop.Source is ScanNode scan)
        {
            List<Column> fields = [.. scan.Fields.Where(field => demand.Needs(scan, field))];
            WriteOverBatch(
                loop,
                "SourceScan scan",
                new Batch(fields, "scan.Count", field => $"scan.Vector<{owner.TypeOf(field.Type)}>({fields.IndexOf(field)}, selection)")
                {
                    MayBeCoded = scan.Source.HasDictionaries,
                }
            );
            (string source, string request) = StageWriter.SourceArguments(owner, scan, demand);
            string open =
                $"new SourceScan(this, {source}, {Narrowed(CutOff(request, loop), scan, loop)}, {stage.InputOf[(scan, InputKind.Partitioned)]}{(SampleRows is null ? "" : $", {SampleRows}")})";
            return SampleRows is null ? open : $"{LastScan = owner.Field("scan", "SourceScan", null)} = {open}";
        }

        RowLayout layout = LayoutOf(loop.Source is GatherNode gather ? gather.Input : loop.Source);
        string Gathered(Column column)
        {
            string gatherer = owner.Field("gatherer", $"FieldGatherer<{owner.TypeOf(column.Type)}>", "new()");
            return $"{gatherer}.Gather(in batch[0].{layout.Field(column)}, System.Runtime.CompilerServices.Unsafe.SizeOf<{layout.Type}>(), selection)";
        }

        WriteOverBatch(
            loop,
            $"RowReader<{layout.Type}> reader",
            new Batch([.. demand.Columns(loop.Source)], "batch.Length", Gathered) { Stored = layout }
        );
        return $"Open<{layout.Type}>({InputOf(loop)}{(OnlyReadsObjects(loop) ? ", onlyReads: true" : "")})";
    }

    /// <summary>Whether the loop is over a materialized table, and needs no copies of its objects.</summary>
    private bool OnlyReadsObjects(Loop loop) =>
        loop.Source is TableNode table
        && ObjectReads.AreAll(
            table.Columns,
            loop.Steps,
            loop.Terminal is { Node: PartitionAggregateNode, Sink: null }
                ? loop.Terminal.Expressions
                : demand.Columns(loop.Steps is [.., var last] ? last : table)
        );

    /// <summary>Code for a scan's request, with the cutoff of a page if its loop starts with one.</summary>
    private string CutOff(string request, Loop loop) =>
        loop.Steps is [AttachNode { NarrowsScan: true, Side: var side, Bindings: [var cutoff] }, ..] && LayoutOf(side.Inputs[0]) is var row
            ? $"ReadSingle<{row.Type}>({WholeInput(side)}).{row.Field(cutoff.From)}.Narrow({request})"
            : request;

    private void WriteOverBatch(Loop loop, string parameter, Batch batch)
    {
        // Copying a stored object out of its row for a condition gains nothing.
        var steps = new BatchSteps(loop.Steps, batch.Columns.Where(column => batch.Stored is null || Effects.IsBuiltIn(column.Type)));
        bool postpones = steps.Ahead.Any(step => steps.Conditions.GetValueOrDefault(step)?.Any(Effects.MayThrow) == true);
        Write(
            loop,
            parameter,
            followsSource: batch.Stored is null,
            scope =>
            {
                CodeWriter code = scope.Code;
                code.Line(batch.Stored is null ? "" : "var batch = reader.Batch;");
                code.Line(postpones ? "PostponedFailure failure = null;" : "");
                code.Line(batch.Stored is not null && steps.Ahead.Count > 0 ? "Step = ReadStep;" : "");
                Count(loop.Source, batch.Rows, scope);
                if (loop.Terminal.TakesBatchesIf is { } needsNoLoop && PassesBatches(loop, StoredLayoutOf(loop.Source)))
                {
                    code.Line($"if ({needsNoLoop}) {{ sink.Append(batch); return; }}");
                }

                if (batch.Stored is null || steps.Ahead.Count > 0)
                {
                    code.Line($"var selection = {owner.Field("selection", nameof(Selection), "new()")};");
                    code.Line($"selection.SelectAll({batch.Rows});");
                }

                foreach (PositionNode position in loop.Steps.TakeWhile(step => step is not UnnestNode).OfType<PositionNode>())
                {
                    // Positions need only grow, so those of rows that are dropped stay unused.
                    code.Line($"long {loop.FirstPositions[position] = owner.NewName("first")} = {loop.Counters[position]};");
                    code.Line($"{loop.Counters[position]} += {batch.Rows};");
                }

                foreach (RowNode step in steps.Ahead)
                {
                    if (steps.Conditions.TryGetValue(step, out Expression[]? conditions))
                    {
                        Narrow(step, conditions, batch, scope);
                    }
                    else if (step is AttachNode or EndingNode)
                    {
                        WriteStep(step, loop, scope, []);
                    }
                }

                return OpenRows(loop, steps, batch, scope);
            },
            last: postpones ? "failure?.Throw();" : null
        );
    }

    private Opened OpenRows(Loop loop, BatchSteps steps, Batch batch, Scope scope)
    {
        CodeWriter code = scope.Code;
        HashSet<Column> needed = [.. demand.Columns(steps.Ahead is [.., var last] ? last : loop.Source)];
        List<RowNode> left = [.. steps.Rest];
        foreach (RowNode step in steps.Ahead.Reverse().Where(step => step is ComputeNode or PositionNode))
        {
            if (step.Defines.Any(needed.Contains))
            {
                needed.UnionWith(step.Expressions.SelectMany(Trees.FreeColumns));
                left.Insert(0, step);
            }
        }

        Column[] read = [.. batch.Columns.Where(needed.Contains)];
        var columns = new BatchColumns(scope, batch.MayBeCoded);
        List<IDisposable> blocks = [code.Block(steps.Ahead.Count > 0 ? "if (selection.Count > 0)" : "")];
        if (batch.Stored is null)
        {
            Array.ForEach(read, column => code.Line($"var {columns.Add(column)} = {batch.Vector(column)};"));
        }

        loop.Code = batch.MayBeCoded && loop.Terminal.Coded is { } coded ? StartCodes(coded, left, columns, scope) : null;
        IEnumerable<Expression> evaluated = left.Where(step => step is ComputeNode or FilterNode)
            .SelectMany(step => step.Expressions)
            .Concat(loop.Terminal.Coded is null || loop.Code is not null ? loop.Terminal.Expressions : []);
        foreach (Expression value in evaluated.Distinct())
        {
            scope.Substitutes[value] = columns.Remembering(value);
        }

        EnterLoop(loop, left, scope);
        if (steps.Ahead.Count > 0)
        {
            code.Line("var selected = selection.Rows;");
            blocks.Add(code.Block("for (int j = 0; j < selected.Length; j++)"));
            code.Line("int i = selected[j];");
        }
        else
        {
            blocks.Add(code.Block($"for (int i = 0, count = {(batch.Stored is null ? "selection.Count" : batch.Rows)}; i < count; i++)"));
        }

        code.Line(batch.Stored is null ? "SourceRow = i;" : "ref readonly var row = ref batch[i];");
        Array.ForEach(
            read,
            column => loop.Load(scope, column, batch.Stored is { } layout ? $"row.{layout.Field(column)}" : $"{columns[column]}[i]")
        );
        columns.DeclareCodes();
        return new Opened(blocks, left);
    }

    /// <summary>How a loop reaches the batch of its source.</summary>
    /// <param name="Columns">The columns that it has.</param>
    /// <param name="Rows">Code for the number of its rows.</param>
    /// <param name="Vector">Code for a column's <see cref="ColumnVector{T}"/> for the current selection.</param>
    private sealed record Batch(IReadOnlyList<Column> Columns, string Rows, Func<Column, string> Vector)
    {
        public bool MayBeCoded { get; init; }

        /// <summary>The rows' struct, unless the source is a scan.</summary>
        public RowLayout? Stored { get; init; }
    }
}
