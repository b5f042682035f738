using DryadNet.Operators;
using DryadNet.Storage;
using DryadNet.Storage.Untyped;

namespace DryadNet.Planner;

/// <summary>What the planner knows of a context.</summary>
/// <param name="Owner">The context's provider.</param>
/// <param name="Options">The context's options.</param>
/// <param name="Slots">How many vertices run at once.</param>
/// <param name="SlotMemoryBytes">The memory of each.</param>
/// <param name="IsDistributed">Whether they run in other processes.</param>
/// <param name="Measure">The statistics of sources, or null if they cannot be had.</param>
/// <param name="Survey">Finds the columns of a source of untyped rows.</param>
internal sealed record PlannerContext(
    IDryadProvider Owner,
    DryadOptions Options,
    int Slots,
    long SlotMemoryBytes,
    bool IsDistributed,
    Func<IReadOnlyList<(DataSource Source, ScanRequest Request)>, SourceStatistics[]?> Measure,
    Func<RowSource, SourceColumns> Survey
);

/// <summary>From expression trees to a job: translate, optimize, place exchanges, cut into stages and write their code.</summary>
internal sealed class QueryPlanner(PlannerContext context)
{
    private const long LargestLocalBroadcast = 32 << 20;

    /// <summary>On a cluster every worker fetches a broadcast and builds its table, so the more slots there are, the smaller it must be.</summary>
    private const long ClusterBroadcastOverAllSlots = 64 << 20;
    private const long LargeClusterBroadcast = 8 << 20;

    /// <summary>For tests: sees every plan after each rule, and after placement.</summary>
    public static Action<string, PlanGraph>? Observe { get; set; }

    /// <summary>A job that returns a query's elements, or the one value of a closing operator.</summary>
    public PlannedJob ForClient(Expression query, bool isScalar) =>
        Plan(translator =>
        {
            Relation rows = isScalar ? translator.Scalar(query) : Forked(translator, query).Arrange();
            Type element = isScalar ? query.Type : query.Type.ElementType()!;
            return
            [
                (
                    new OutputNode(rows.Node, new ToClient(Shapes.Construct(rows.Shape).As(element))) { Origin = rows.Node.Origin },
                    (root, _) => root
                ),
            ];
        });

    public (PlannedJob Job, MaterializedTable Table) ForTable(Expression query, bool isScalar = false)
    {
        MaterializedTable? table = null;
        PlannedJob job = Plan(translator =>
        {
            Relation rows = isScalar ? translator.Scalar(query) : Forked(translator, query);
            table = new MaterializedTable(rows);
            return
            [
                (
                    new OutputNode(rows.Node, new ToTable(table.Dataset)) { Columns = table.Columns, Origin = "Materialize" },
                    (root, properties) =>
                    {
                        table.Planned(properties);
                        return root;
                    }
                ),
            ];
        });
        return (job, table!);
    }

    public PlannedJob ForOutputs(IReadOnlyList<DryadOutput> outputs) =>
        Plan(translator =>
            [
                .. outputs.Select(output =>
                {
                    DataSink target = DataSinks.For(output.Target, output.Source.ElementType);
                    bool isInAnyOrder = translator.Translate(output.Source.Expression).Order.IsFreeForFolders;
                    (IQueryable source, DataSink sink) = GatheredFolders.Of(output.Source, target, isInAnyOrder);
                    Relation rows = Forked(translator, source.Expression);
                    Type written = sink.PullsPartitions ? typeof(StagedPart) : source.ElementType;
                    rows = sink.PullsPartitions ? PulledPartitions.Of(rows, source.ElementType, sink) : rows;
                    bool isUnordered = sink is not (FileSink { IsFolder: false } or { NeedsOrder: true }) && rows.Order.IsFreeForFolders;
                    if (!isUnordered)
                    {
                        rows.Arrange();
                    }

                    Expression element = SinkElements.Of(rows.Shape, written, sink);
                    return (
                        new OutputNode(rows.Node, new ToSink(sink, element)) { Origin = sink.ToString() },
                        (Finisher)(
                            (root, properties) =>
                                root with
                                {
                                    Destination = new ToSink(sink with { Layout = TableLayouts.Describe(rows, properties) }, element)
                                    {
                                        IsUnordered = isUnordered,
                                    },
                                }
                        )
                    );
                }),
            ]
        );

    /// <summary>The columns of a query's untyped rows, or null if only running it tells them.</summary>
    public RowColumns? ColumnsOf(Expression query)
    {
        Expression shape = LargeStack.Run(() => new Translator(context.Owner, usesIntrinsics: true, context.Survey).Translate(query).Shape);
        shape = Shapes.IsOptional(shape, out _, out Expression? present) ? present : shape;
        return RowIntrinsics.IsRow(shape, out RowColumns? columns, out _) ? columns : null;
    }

    private static Relation Forked(Translator translator, Expression query)
    {
        Relation rows = translator.Translate(query);
        return rows.Fork(rows.Origin);
    }

    private PlannedJob Plan(Func<Translator, (OutputNode Root, Finisher Finish)[]> translate)
    {
        try
        {
            return PlanOnThisStack(translate);
        }
        catch (InsufficientExecutionStackException)
        {
            try
            {
                return LargeStack.Run(() => PlanOnThisStack(translate));
            }
            catch (InsufficientExecutionStackException error)
            {
                throw new DryadPlanException(
                    "The query is nested too deeply to be planned. If a lambda uses its own query, or a loop builds it, call Materialize on a part of it.",
                    error
                );
            }
        }
    }

    private PlannedJob PlanOnThisStack(Func<Translator, (OutputNode Root, Finisher Finish)[]> translate)
    {
        bool optimizes = !context.Options.DisableRules;
        var translator = new Translator(context.Owner, usesIntrinsics: optimizes, context.Survey);
        (OutputNode Root, Finisher Finish)[] outputs = translate(translator);
        CardinalityEstimator? sizes = optimizes ? new CardinalityEstimator(context.Measure) : null;
        long onCluster = Math.Clamp(ClusterBroadcastOverAllSlots / context.Slots, LargeClusterBroadcast, LargestLocalBroadcast);
        long broadcastBytes = Math.Min(
            Math.Min(context.IsDistributed ? onCluster : LargestLocalBroadcast, context.SlotMemoryBytes / 8),
            context.Options.PartitionBytes ?? long.MaxValue
        );
        PlanGraph graph = Optimizer.Run(new PlanGraph([.. outputs.Select(output => output.Root)]), sizes, broadcastBytes, Observe);
        (graph, Properties[] layouts) = new Placement(new PlacementOptions(context.Slots, broadcastBytes, sizes)).Apply(graph);
        Observe?.Invoke(nameof(Placement), graph);
        return new PlannedJob(
            DeferFailures.Apply(new PlanGraph([.. graph.Roots.Select((root, i) => outputs[i].Finish((ExchangeNode)root, layouts[i]))])),
            translator.Code,
            context.IsDistributed,
            context.Options
        );
    }

    /// <summary>Completes an output once it is known how its rows will lie.</summary>
    private delegate ExchangeNode Finisher(ExchangeNode root, Properties properties);
}
