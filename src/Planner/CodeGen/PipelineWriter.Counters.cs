namespace DryadNet.Planner.CodeGen;

// What a loop does for the profile: it counts rows, and says which operator its time belongs to.
internal sealed partial class PipelineWriter
{
    private readonly Dictionary<int, string> _counters = [];

    private RowCounters? Counters => owner.Assembly.IsProfiled ? stage.Counters : null;

    /// <summary>Once all loops are written, writes the property that reports their <see cref="RowCounters"/>.</summary>
    public void WriteRowCounts()
    {
        if (Counters is not null)
        {
            IEnumerable<string> counts = Enumerable.Range(0, Counters.Count).Select(i => _counters.GetValueOrDefault(i, "0"));
            owner.NewMember().Line($"protected override long[] RowCounts => new long[] {{ {string.Join(", ", counts)} }};");
        }
    }

    /// <summary>The statement that counts rows that a node has given; empty if it has no counter.</summary>
    private string Counting(PlanNode node, string rows) => Counters?.Claim(node) is int counter ? $"{FieldOf(counter)} += {rows};" : "";

    /// <summary>The field that counts the pairs on which a join tests its condition, if they are counted.</summary>
    private string? PairsField(PlanNode join) => Counters?.ClaimPairs(join) is int counter ? FieldOf(counter) : null;

    private string FieldOf(int counter) => _counters[counter] = owner.Field("rows", "long", null);

    private void Count(PlanNode node, string rows, Scope scope)
    {
        if (Counting(node, rows) is { Length: > 0 } statement)
        {
            scope.Code.Line(statement);
        }
    }

    /// <summary>
    /// Stores a site before the first row. A loop of plain arithmetic stores none for each row, so all its time goes to this one: that of its
    /// first expression, or of the operator that takes its rows if it has none, or if it does that operator's work by dictionary codes.
    /// </summary>
    private void EnterLoop(Loop loop, IEnumerable<RowNode> steps, Scope scope)
    {
        PlanNode? first = loop.Code is null ? steps.FirstOrDefault(step => step is not EvaluateNode && step.Expressions.Any()) : null;
        scope.Code.Line($"Step = {owner.BlamelessStep(first ?? loop.Terminal.Node)};");
    }
}
