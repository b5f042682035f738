namespace DryadNet.Planner.Logical;

/// <summary>What a step makes of each kind of node in a logical plan. A new kind is a compile error in every step that leaves it out.</summary>
internal abstract class LogicalVisitor<T>
{
    protected T Dispatch(PlanNode node) =>
        node switch
        {
            ScanNode scan => Visit(scan),
            TableNode table => Visit(table),
            UploadNode upload => Visit(upload),
            RowNode row => Visit(row),
            ConcatNode concat => Visit(concat),
            ApplyNode apply => Visit(apply),
            SortNode sort => Visit(sort),
            AggregateNode aggregate => Visit(aggregate),
            WindowNode window => Visit(window),
            JoinNode join => Visit(join),
            RepartitionNode repartition => Visit(repartition),
            OutputNode output => Visit(output),
            _ => throw new System.Diagnostics.UnreachableException($"{node} is not part of a logical plan."),
        };

    protected abstract T Visit(ScanNode scan);

    protected abstract T Visit(TableNode table);

    protected abstract T Visit(UploadNode upload);

    protected abstract T Visit(RowNode row);

    protected abstract T Visit(ConcatNode concat);

    protected abstract T Visit(ApplyNode apply);

    protected abstract T Visit(SortNode sort);

    protected abstract T Visit(AggregateNode aggregate);

    protected abstract T Visit(WindowNode window);

    protected abstract T Visit(JoinNode join);

    protected abstract T Visit(RepartitionNode repartition);

    protected abstract T Visit(OutputNode output);
}
