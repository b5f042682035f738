namespace DryadNet.Planner.CodeGen;

/// <summary>How the sink at the end of a scan's loop goes by the dictionary codes of its key, through its <see cref="CodeIndex"/>.</summary>
/// <param name="Key">The columns of the sink's key.</param>
/// <param name="Start">Code that asks the sink whether it can for this batch. The answer is kept in <c>isCoded</c>.</param>
/// <param name="Consume">Writes what is done with each row, whose place in the index is <c>codes</c> if the batch is coded.</param>
internal sealed record CodedTerminal(IReadOnlyList<KeyColumn> Key, string Start, Action<Scope> Consume)
{
    /// <summary>A statement for the end of each batch.</summary>
    public string? End { get; init; }
}

// Grouping and joining on dictionary codes.
internal sealed partial class PipelineWriter
{
    private const string IsNullRef = "System.Runtime.CompilerServices.Unsafe.IsNullRef";

    /// <summary>If the terminal's key depends only on columns of the batch, offers it their dictionaries, and returns code for a row's place.</summary>
    private static string? StartCodes(CodedTerminal terminal, List<RowNode> steps, BatchColumns columns, Scope scope)
    {
        HashSet<Column> sources = [.. terminal.Key.Select(key => key.Column)];
        foreach (ComputeNode compute in steps.OfType<ComputeNode>().Reverse())
        {
            if (sources.Contains(compute.Column) && BatchColumns.IsOfItsColumnsAlone(compute.Value))
            {
                sources.Remove(compute.Column);
                sources.UnionWith(compute.Value.FreeColumns());
            }
        }

        if (!sources.All(columns.Has))
        {
            return null;
        }

        string[] vectors = [.. sources.Select(column => columns[column]).Order(StringComparer.Ordinal)];
        if (vectors is [var only])
        {
            scope.Code.Line($"sink.Codes.UseOnly({only}.Coded, selection.Count);");
            scope.Code.Line($"bool isCoded = {terminal.Start};");
            return $"{only}.Code(i)";
        }

        string[] offsets = [.. vectors.Select(_ => scope.Owner.NewName("offsets"))];
        for (int i = 0; i < vectors.Length; i++)
        {
            scope.Code.Line($"sink.Codes.Use({i}, {vectors[i]}.Coded);");
        }

        scope.Code.Line($"bool isCoded = {terminal.Start};");
        for (int i = 0; i < vectors.Length; i++)
        {
            scope.Code.Line($"var {offsets[i]} = sink.Codes.Offsets({i}, {vectors[i]});");
        }

        return vectors.Length == 0 ? "0" : string.Join(" + ", offsets.Select(column => $"{column}[i]"));
    }

    private static CodedTerminal? Coded(PartitionAggregateNode aggregate, RowLayout entry, int step, Terminal appending)
    {
        void Consume(Scope scope)
        {
            CodeWriter code = scope.Code;
            using (code.Block("if (isCoded)"))
            {
                code.Line("ref var entry = ref sink.EntryOf(codes);");
                using (code.Block($"if (!{IsNullRef}(ref entry))"))
                {
                    code.Line($"Step = {step};");
                    OpsWriter.WriteUpdates(scope, aggregate, entry, "entry");
                    code.Line("continue;");
                }
            }

            appending.Consume(scope);

            // Other codes may stand for the same key, so a later row can reach the entry while this one waits, unless it is flushed.
            bool mayWait = aggregate.Aggregations.All(each => each.IsCommutative && !each.Expressions.Any(Effects.MayThrow));
            code.Line($"if (isCoded) {{ sink.AskForEntry(codes); {(mayWait ? "" : "sink.Flush(); ")}}}");
        }

        return aggregate.Runs is null && (aggregate.IsInOrder || aggregate.Positions.Count == 0)
            ? new(aggregate.Keys, "sink.StartCodes(selection.Count)", Consume)
            : null;
    }

    /// <summary>An integer key addresses the join's table at once, and gains nothing from codes.</summary>
    private static CodedTerminal? Coded(PartitionJoinNode join, RowLayout left, Terminal appending)
    {
        void Consume(Scope scope)
        {
            CodeWriter code = scope.Code;
            using (code.Block("if (isCoded)"))
            {
                code.Line("int partner = sink.Codes[codes];");
                using (code.Block("if (partner == 0)"))
                {
                    code.Line($"{left.Type} key = default;");
                    scope.Store(left, "key", join.Left.Keys.Select(key => key.Column));
                    code.Line("partner = sink.NotePartner(codes, in key);");
                }

                code.Line("ref var paired = ref sink.Yield(partner);");
                code.Line($"if ({IsNullRef}(ref paired)) continue;");
                scope.Store(left, "paired");
                code.Line("continue;");
            }

            appending.Consume(scope);
        }

        return
            join is { Residual: null, MergeOrder: null, BuildsLeft: false, Kind: not JoinKind.Full, Left.Keys.Count: > 0 }
            && KeyCode.IntegerPart(join) is null
            ? new(join.Left.Keys, "sink.StartCodes()", Consume) { End = "sink.EndCodes();" }
            : null;
    }
}
