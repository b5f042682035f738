namespace DryadNet.Planner.CodeGen;

internal sealed partial class PipelineWriter
{
    private readonly Dictionary<int, string> _counters = [];

    /// <summary>Once all loops are written, writes the property that reports their <see cref="RowCounters"/>.</summary>
    public void WriteRowCounts()
    {
        IEnumerable<string> counts = Enumerable.Range(0, stage.Counters!.Count).Select(i => _counters.GetValueOrDefault(i, "0"));
        owner.NewMember().Line($"protected override long[] RowCounts => new long[] {{ {string.Join(", ", counts)} }};");
    }

    /// <summary>The statement that counts rows that a node has given; empty if it has no counter.</summary>
    private string Counting(PlanNode node, string rows) =>
        stage.Counters?.Claim(node) is int counter ? $"{_counters[counter] = owner.Field("rows", "long", null)} += {rows};" : "";

    private void Count(PlanNode node, string rows, Scope scope)
    {
        if (Counting(node, rows) is { Length: > 0 } statement)
        {
            scope.Code.Line(statement);
        }
    }
}
