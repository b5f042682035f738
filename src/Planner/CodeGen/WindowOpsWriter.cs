using DryadNet.Windows;

namespace DryadNet.Planner.CodeGen;

/// <summary>Writes the structs through which the window kernels reach a plan's keys, frames and neighbours.</summary>
internal sealed class WindowOpsWriter(ClassWriter owner, PlanNode node, WindowFunctions functions, RowLayout row)
{
    private readonly OpsWriter _ops = new(owner, node);
    private readonly string _time = owner.TypeOf(typeof(WindowTime));

    /// <summary>The struct with the aggregates of the running frame and of the whole window.</summary>
    public RowLayout States => field ??= LayoutOf(functions.Cumulative);

    /// <summary>An <see cref="IWindowing{TRow, TStates}"/>, which also makes results if it is given their layout.</summary>
    public string WithResults(RowLayout? output) =>
        _ops.Struct(
            "Windowing",
            $"IWindowing<{row.Type}, {States.Type}{(output is null ? "" : $", {output.Type}")}>",
            code =>
            {
                WindowFrame[] timed = [.. functions.Frames.Where(frame => frame.Time is not null)];
                code.Line($"public static bool HasRanks => {Literal(functions.Ties.Count > 0)};");
                code.Line($"public static bool HasAll => {Literal(Of(FrameKind.All).Length > 0)};");
                code.Line($"public static bool HasTimeFrames => {Literal(timed.Length > 0)};");
                code.Line($"public long Behind => _stage.{Number(functions.Behind)};");
                code.Line($"public long Ahead => _stage.{Number(functions.Ahead)};");
                WriteComparisons(code);
                IEnumerable<string> reaches = timed.Select(frame => IsWithin(frame, "earlier", "later")).DefaultIfEmpty("false");
                _ops.Method(
                    code,
                    $"bool Reaches(in {row.Type} later, in {row.Type} earlier)",
                    _ => code.Line($"return {string.Join(" || ", reaches)};")
                );
                WriteFold(code, nameof(FrameKind.Running), Of(FrameKind.Running), States);
                WriteFold(code, nameof(FrameKind.All), Of(FrameKind.All), States);
                if (output is not null)
                {
                    _ops.Method(
                        code,
                        $"void Emit(ref {output.Type} output, RowQueue<{row.Type}> rows, long index, long first, in WindowPlace place, in {States.Type} states)",
                        _ => WriteEmit(code, output)
                    );
                }
            }
        );

    private static string Literal(bool value) => value ? "true" : "false";

    private static void Copy(CodeWriter code, RowLayout output, IEnumerable<(Column To, string Value)> values)
    {
        foreach ((Column to, string value) in values.Where(each => output.Columns.Contains(each.To)))
        {
            code.Line($"output.{output.Field(to)} = {value};");
        }
    }

    private static IEnumerable<(Column, string)> Fields(RowLayout layout, string of) =>
        layout.Columns.Select(column => (column, $"{of}.{layout.Field(column)}"));

    private Aggregation[] Of(FrameKind kind) =>
        [.. functions.Frames.Where(frame => frame.Kind == kind).SelectMany(frame => frame.Aggregations)];

    private RowLayout LayoutOf(IEnumerable<Aggregation> aggregations) =>
        owner.Assembly.Row([.. aggregations.Select(aggregation => aggregation.State)], node.Origin);

    /// <summary>A field, so that frames of other sizes use the same code.</summary>
    private string Number(long value) => owner.Captured(CapturedValue.Of(value, "its frame"), node.Origin);

    private string IsWithin(WindowFrame frame, string earlier, string later) =>
        $"{_time}.IsWithin({earlier}.{row.Field(frame.Time!)}, {later}.{row.Field(frame.Time!)}, program.{Number(frame.Before)})";

    private void WriteComparisons(CodeWriter code)
    {
        string pair = $"in {row.Type} left, in {row.Type} right";
        string Left(Column column) => $"left.{row.Field(column)}";
        string Right(Column column) => $"right.{row.Field(column)}";
        IReadOnlyList<KeyColumn> keys = functions.Keys;
        _ops.Method(
            code,
            $"bool SameWindow({pair})",
            scope =>
                code.Line($"return {new KeyCode(scope, node.Origin).Equal(keys, i => Left(keys[i].Column), i => Right(keys[i].Column))};")
        );
        code.Line($"public bool AreTied({pair}) => {(functions.Ties.Count > 0 ? "Compare(in left, in right) == 0" : "false")};");
        if (functions.Ties.Count > 0)
        {
            _ops.Method(code, $"int Compare({pair})", scope => new KeyCode(scope, node.Origin).ReturnOrder(functions.Ties, Left, Right));
        }
    }

    private void WriteFold(CodeWriter code, string suffix, IReadOnlyList<Aggregation> aggregations, RowLayout states)
    {
        var adding = new PartitionAggregateNode(new AggregateNode(node, [], aggregations));
        _ops.Method(
            code,
            $"void Add{suffix}(ref {states.Type} states, in {row.Type} row)",
            scope =>
            {
                scope.Load(row, "row", aggregations.SelectMany(aggregation => aggregation.Reads).Distinct());
                OpsWriter.WriteUpdates(scope, adding, states, "states");
            }
        );
        _ops.Method(
            code,
            $"void Merge{suffix}(ref {states.Type} states, in {states.Type} later)",
            scope =>
            {
                Aggregation[] merged = [.. aggregations.Where(aggregation => aggregation.Merge is not null)];
                scope.Load(states, "later", merged.Select(aggregation => aggregation.State));
                OpsWriter.WriteUpdates(scope, adding with { Phase = AggregatePhase.Final, Aggregations = merged }, states, "states");
            }
        );
    }

    private void WriteEmit(CodeWriter code, RowLayout output)
    {
        // Frames come first, since rows may leave memory while they move.
        foreach (WindowFrame frame in functions.Frames.Where(frame => frame.Slides))
        {
            using (code.Block(""))
            {
                WriteSlide(code, frame, output);
            }
        }

        foreach (WindowNeighbour neighbour in functions.Neighbours)
        {
            using (code.Block(""))
            {
                code.Line($"long at = index + program.{Number(neighbour.Offset)};");
                using (code.Block("if (at >= first && at < rows.End)"))
                {
                    code.Line("ref readonly var other = ref rows[at];");
                    Copy(
                        code,
                        output,
                        [(neighbour.Exists, "true"), .. neighbour.Bindings.Select(each => (each.To, $"other.{row.Field(each.From)}"))]
                    );
                }

                using (code.Block("else"))
                {
                    Copy(code, output, [(neighbour.Exists, "false"), .. neighbour.Bindings.Select(each => (each.To, "default"))]);
                }
            }
        }

        code.Line("ref readonly var row = ref rows[index];");
        Copy(code, output, [.. Fields(row, "row"), .. Fields(States, "states")]);
        Copy(
            code,
            output,
            [(functions.RowNumber, "place.RowNumber"), (functions.Rank, "place.Rank"), (functions.DenseRank, "place.DenseRank")]
        );
    }

    private void WriteSlide(CodeWriter code, WindowFrame frame, RowLayout output)
    {
        RowLayout states = LayoutOf(frame.Aggregations);
        string fold = _ops.Struct(
            "Fold",
            $"IFrameFold<{row.Type}, {states.Type}>",
            members => WriteFold(members, "", frame.Aggregations, states)
        );
        string type = $"SlidingFrame<{row.Type}, {states.Type}, {fold}>";
        code.Line($"var frame = program.{owner.Field("frame", type, $"Own(new {type}(this, new {fold}(this)))")};");
        if (frame.Time is { } time)
        {
            string Time(string index) => $"rows[{index}].{row.Field(time)}";
            code.Line($"if (index > first) {_time}.RequireOrder({Time("index - 1")}, {Time("index")});");
            code.Line("long start = Math.Max(Math.Max(frame.Start, first), rows.Start), end = index + 1;");
            code.Line($"for (; !{IsWithin(frame, "rows[start]", "rows[index]")}; start++) rows.Settle();");
            code.Line("frame.Start = start;");
        }
        else
        {
            code.Line($"long start = Math.Max(first, index - program.{Number(frame.Before)});");
            code.Line($"long end = Math.Min(rows.End, index + program.{Number(frame.After)} + 1);");
        }

        code.Line("var slid = frame.Over(rows, start, end);");
        Copy(code, output, Fields(states, "slid"));
    }
}
