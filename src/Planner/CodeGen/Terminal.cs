namespace DryadNet.Planner.CodeGen;

/// <summary>Where a fused loop ends.</summary>
/// <param name="Node">The node that takes the rows.</param>
/// <param name="Consume">Writes what is done with each row.</param>
/// <param name="Sink">The field with the <see cref="BatchSink{T}"/> to flush when a batch ends, if any.</param>
internal sealed record Terminal(PlanNode Node, Action<Scope> Consume, string? Sink)
{
    /// <summary>If set, a batch of rows of exactly these columns may go to the sink as it is, with no loop.</summary>
    public RowLayout? TakesBatchesOf { get; init; }

    /// <summary>If set, code for a condition without which the loop has to run all the same.</summary>
    public string? TakesBatchesIf { get; init; }

    /// <summary>The expressions that it evaluates in the loop itself.</summary>
    public IEnumerable<Expression> Expressions { get; init; } = [];

    /// <summary>Set if the sink can find a row's key by dictionary codes.</summary>
    public CodedTerminal? Coded { get; init; }

    public static Terminal Into(PlanNode node, string sink, RowLayout layout, IEnumerable<Column>? only = null) =>
        new(
            node,
            scope =>
            {
                scope.Code.Line($"ref {layout.Type} next = ref sink.Append(this);");
                scope.Store(layout, "next", only);
            },
            sink
        );
}
