namespace DryadNet.Planner.CodeGen;

internal sealed partial class PipelineWriter
{
    private void Window(PartitionWindowNode window, Loop loop, CodeWriter run)
    {
        RowLayout row = RowOf(window, window.Reads(demand)),
            output = RowOf(window, demand.Columns(window));
        var writer = new WindowOpsWriter(owner, window, window.Functions, row);
        WriteOverOutput(loop, output);
        string ops = writer.WithResults(output);
        string windower = Operator(
            "window",
            $"Windower<{row.Type}, {writer.States.Type}, {output.Type}, {ops}>",
            $"new {ops}(this), {owner.Step(window)}, {loop.Method}"
        );
        MemoryShares += window.Functions.Frames.Count(frame => frame.Slides || frame.Aggregations.Any(each => each.Collects));
        if (window.Edges is null)
        {
            Produce(window.Input, Terminal.Into(window, windower, row), run);
            run.Line($"{windower}.Finish();");
            return;
        }

        var readEdges = new CodeWriter();
        Produce(
            window.Edges,
            new Terminal(
                window,
                scope =>
                {
                    scope.Code.Line($"{row.Type} edge = default;");
                    scope.Code.Line($"{writer.States.Type} states = default;");
                    scope.Store(row, "edge", window.Functions.Reads);
                    scope.Store(writer.States, "states");
                    scope.Code.Line($"{windower}.TakeEdge(in edge, in states, {scope[window.Mark]});");
                },
                null
            ),
            readEdges
        );
        using (run.Block($"if ({windower}.IsInFirstPartition)"))
        {
            run.Lines(readEdges);
        }

        Produce(window.Input, Terminal.Into(window, windower, row), run);
        using (run.Block($"if ({windower}.EndPartition())"))
        {
            run.Lines(readEdges);
            run.Line($"{windower}.Finish();");
        }
    }

    private void WindowEdges(WindowEdgesNode edges, Loop loop, CodeWriter run)
    {
        RowLayout row = RowOf(edges, edges.Functions.Reads);
        var writer = new WindowOpsWriter(owner, edges, edges.Functions, row);
        WriteOverRows(
            loop,
            $"ReadOnlySpan<Edge<{row.Type}, {writer.States.Type}>> rows",
            "rows",
            [
                .. row.Columns.Select(column => (column, $"Row.{row.Field(column)}")),
                .. writer.States.Columns.Select(column => (column, $"States.{writer.States.Field(column)}")),
                (edges.Mark, nameof(Edge<,>.Mark)),
            ]
        );
        string ops = writer.WithResults(null);
        string finder = Operator(
            "edges",
            $"WindowEdges<{row.Type}, {writer.States.Type}, {ops}>",
            $"new {ops}(this), {owner.Step(edges)}, {loop.Method}"
        );
        Produce(edges.Input, Terminal.Into(edges, finder, row), run);
        run.Line($"{finder}.Finish();");
    }
}
