namespace DryadNet.Planner.CodeGen;

internal sealed partial class PipelineWriter
{
    /// <summary>A field with an operator that holds rows.</summary>
    private string Operator(string stem, string type, string arguments)
    {
        MemoryShares++;
        return owner.Field(stem, type, $"Own(new {type}(this, {arguments}))");
    }

    private void Aggregate(PartitionAggregateNode aggregate, Loop loop, CodeWriter run)
    {
        RowLayout entry = RowOf(
            aggregate,
            aggregate.KeyColumns.Concat(demand.Columns(aggregate)).Concat(aggregate.Positions),
            loop.Terminal.TakesBatchesOf
        );
        bool isPartial = aggregate.Phase == AggregatePhase.Partial,
            collects = aggregate.Aggregations.Any(aggregation => aggregation.Collects);

        // A share has room for two collections and the groups that wait to be handed on.
        MemoryShares += (aggregate.Aggregations.Count(aggregation => aggregation.Collects) + 1) / 2;
        WriteOverOutput(loop, entry);
        IEnumerable<Expression> evaluated = aggregate
            .Aggregations.Where(aggregation => aggregate.Phase != AggregatePhase.Final && entry.Columns.Contains(aggregation.State))
            .SelectMany(aggregation => aggregation.Expressions);
        if (aggregate.Keys.Count == 0)
        {
            string all = owner.Field("all", entry.Type, null);
            Produce(
                aggregate.Input,
                aggregate is { Phase: not AggregatePhase.Final, Aggregations: [{ KeepsLast: true, Steps: [], IsGuarded: false }] }
                    ? LastOfEachBatch(aggregate, entry, all)
                    : new Terminal(aggregate, scope => UpdateAll(scope, aggregate, entry, all), null) { Expressions = evaluated },
                run
            );
            (isPartial ? Finish : run).Line($"{loop.Method}(new ReadOnlySpan<{entry.Type}>(in {all}));");
            return;
        }

        RowLayout row = RowOf(aggregate, aggregate.Reads(demand), StoredLayoutOf(aggregate.Input));
        string ops = new OpsWriter(owner, aggregate).Aggregation(aggregate, row, entry),
            types = $"{row.Type}, {entry.Type}, {ops}";
        int step = owner.Step(aggregate);
        string table = aggregate.Runs is null
            ? Operator(
                "aggregate",
                $"HashAggregator<{types}>",
                $"new {ops}(this), isPartial: {(isPartial ? "true" : "false")}, {step}, {loop.Method}"
            )
            : Operator("aggregate", $"RunAggregator<{types}>", $"new {ops}(this), {step}, {(collects ? "Groups" : "null")}, {loop.Method}");
        MemoryShares -= aggregate.Runs is null ? 0 : 1;
        var appending = Terminal.Into(aggregate, table, row);
        CodedTerminal? coded = Coded(aggregate, entry, step, appending);
        Produce(aggregate.Input, appending with { TakesBatchesOf = row, Coded = coded, Expressions = coded is null ? [] : evaluated }, run);
        (isPartial && aggregate.Runs is null ? Finish : run).Line($"{table}.Finish();");
    }

    /// <summary>Writes the updates of an aggregate without a key, which the loop that makes its rows does itself.</summary>
    private void UpdateAll(Scope scope, PartitionAggregateNode aggregate, RowLayout entry, string all)
    {
        if (owner.Assembly.IsProfiled && scope.LastSite is { } last && !aggregate.Aggregations.Any(each => each.Origin == last.Origin))
        {
            scope.Enter(aggregate.Origin);
        }

        OpsWriter.WriteUpdates(scope, aggregate, entry, all);
    }

    /// <summary>For <c>Last</c>: gathers the rows in batches, and makes an element only of the last row of each.</summary>
    private Terminal LastOfEachBatch(PartitionAggregateNode aggregate, RowLayout entry, string all)
    {
        RowLayout row = RowOf(aggregate, aggregate.Reads(demand), StoredLayoutOf(aggregate.Input));
        string method = owner.NewName("KeepLast");
        CodeWriter code = owner.NewMember();
        using (code.Block($"private void {method}(ReadOnlySpan<{row.Type}> rows)"))
        {
            var scope = new Scope(owner, code) { Node = aggregate };
            scope.Enter(aggregate.Origin);
            scope.Load(row, "rows[rows.Length - 1]", row.Columns);
            OpsWriter.WriteUpdates(scope, aggregate, entry, all);
        }

        string sink = owner.Field("last", $"Outlet<{row.Type}>", $"new(this, {method})");
        return Terminal.Into(aggregate, sink, row) with { TakesBatchesOf = row };
    }

    private void Sort(PartitionSortNode sort, Loop loop, CodeWriter run)
    {
        RowLayout row = RowOf(sort, sort.Keys.Select(key => key.Column).Concat(demand.Columns(sort)), StoredLayoutOf(sort.Input));
        WriteOverOutput(loop, row);
        string ops = new OpsWriter(owner, sort).Ordering(sort.Keys, row, sort);
        string limit = sort.Limit is long rows ? owner.Captured(CapturedValue.Of(rows, "limit"), sort.Origin) : "long.MaxValue";
        string sorter = Operator("sort", $"Sorter<{row.Type}, {ops}>", $"new {ops}(this), {limit}, {owner.Step(sort)}, {loop.Method}");
        Produce(sort.Input, Terminal.Into(sort, sorter, row) with { TakesBatchesOf = row }, run);
        run.Line($"{sorter}.Finish();");
    }

    private void Apply(ApplyNode apply, Loop loop, CodeWriter run)
    {
        string queue = owner.Field("queue", owner.TypeOf(typeof(List<>).MakeGenericType(apply.Element.Type)), "new()");
        Loop feed = Plan(
            apply.Input,
            new Terminal(apply, scope => scope.Code.Line($"{queue}.Add({scope.Write(apply.Element, apply.Origin)});"), null),
            run
        );
        string open = Read(feed);
        Write(
            loop,
            "",
            followsSource: false,
            scope =>
            {
                int step = owner.Step(apply);
                string source =
                    feed.Source is ScanNode
                        ? "SourceScan"
                        : $"RowReader<{LayoutOf(feed.Source is GatherNode gather ? gather.Input : feed.Source).Type}>";
                scope.Declare(
                    apply.Items,
                    $"Pull<{source}, {owner.TypeOf(apply.Element.Type)}>(() => {open}, {feed.Method}, {queue}, {step}, {owner.BlamelessStep(feed.Source)})"
                );
                if (apply.Side is not null)
                {
                    LoadSide(
                        apply.Side,
                        apply.Function.FreeColumns().Except([apply.Items]).Select(column => new Binding(column, column)),
                        scope
                    );
                }

                scope.Code.Line($"using var results = {scope.Write(apply.Function, apply.Origin)}.GetEnumerator();");
                IDisposable block = scope.Code.Block($"while (Resume({step}) && results.MoveNext())");
                scope.Declare(apply.Item, "results.Current");
                Count(apply, "1", scope);
                return new Opened([block], loop.Steps);
            }
        );
        run.Line($"{loop.Method}();");
    }
}
