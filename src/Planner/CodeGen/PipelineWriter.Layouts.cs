namespace DryadNet.Planner.CodeGen;

// A loop with no steps would only copy each row from one struct to another. So an operator gives its rows the layout of its neighbor's
// where it can, and whole batches go from one to the other.
internal sealed partial class PipelineWriter
{
    private static bool PassesBatches(Loop loop, RowLayout? rows) =>
        loop is { Steps: [], Terminal.TakesBatchesOf: { } wanted } && rows is not null && rows.Columns.SequenceEqual(wanted.Columns);

    /// <summary>The struct for an operator's rows. It is the preferred one if that has the same columns.</summary>
    private RowLayout RowOf(PlanNode node, IEnumerable<Column> columns, RowLayout? preferred = null)
    {
        Column[] distinct = [.. columns.Distinct()];
        return preferred?.Columns.Count == distinct.Length && distinct.All(preferred.Columns.Contains)
            ? preferred
            : owner.Assembly.Row(distinct, node.Origin);
    }

    /// <summary>The struct in which a node's rows lie, if they are the output of a stage or a materialized table.</summary>
    private RowLayout? StoredLayoutOf(PlanNode node) =>
        (node is GatherNode gather ? gather.Input : node) is var stored && stored is ExchangeNode or TableNode ? LayoutOf(stored) : null;

    /// <summary>Writes the loop over the rows that an operator yields.</summary>
    private void WriteOverOutput(Loop loop, RowLayout layout)
    {
        string parameter = $"ReadOnlySpan<{layout.Type}> rows";
        if (PassesBatches(loop, layout) && loop.Terminal.TakesBatchesIf is null)
        {
            owner
                .NewMember()
                .Line(
                    $"private void {loop.Method}({parameter}) {{ {Counting(loop.Source, "rows.Length")} {loop.Terminal.Sink}.Append(rows); }}"
                );
            return;
        }

        WriteOverRows(loop, parameter, "rows", demand.Columns(loop.Source).Select(column => (column, layout.Field(column))));
    }
}
