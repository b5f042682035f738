using System.Collections.Immutable;
using DryadNet.Jobs;
using DryadNet.Storage;

namespace DryadNet.Planner.Stages;

/// <summary>Cuts a placed plan into stages at its exchanges, and adds those that list, sample and commit.</summary>
internal sealed class StageCutter
{
    private readonly Dictionary<PlanNode, Producer> _producers = PlanGraph.NewMap<Producer>();
    private readonly PlanGraph _graph;
    private readonly Dictionary<ShuffleGroup, PartitionGroupId> _groups = [];

    // What is read by a stage that needs an input's count of rows before it has read them, which a pipe cannot tell.
    private readonly HashSet<Producer> _counted = [];

    public StageCutter(PlanGraph graph)
    {
        _graph = graph;
        Dictionary<object, Producer> listings = new(ReferenceEqualityComparer.Instance);
        foreach (PlanNode node in graph.Nodes)
        {
            switch (node)
            {
                case ScanNode scan:
                    object listing = scan.Listing ?? scan;
                    _producers[node] = listings.TryGetValue(listing, out Producer listed)
                        ? listed
                        : listings[listing] = Of(Add(StageKind.List, node));
                    break;
                case TableNode table:
                    _producers[node] = new Producer(null, table.Dataset);
                    break;
                case UploadNode upload:
                    Uploads.Add((upload, DatasetId.New()));
                    _producers[node] = new Producer(null, Uploads[^1].Placeholder);
                    break;
                case ExchangeNode exchange:
                    _producers[node] = Of(Cut(exchange));
                    break;
            }
        }

        ExchangeNode[] outputs = [.. graph.Roots.Cast<ExchangeNode>().Where(root => root.Destination is ToSink)];
        if (outputs.Length > 0)
        {
            DataSink[] sinks = [.. outputs.Select(output => ((ToSink)output.Destination).Sink)];
            Add(StageKind.Commit, null, sinks)
                .Inputs.AddRange(outputs.Select(output => new StageInput([_producers[output]], InputKind.Whole)));
            Add(StageKind.Cleanup, null, sinks);
        }
    }

    public List<PhysicalStage> Stages { get; } = [];

    /// <summary>The collections to upload, each with the id that stands for it in the plan until then.</summary>
    public List<(UploadNode Node, DatasetId Placeholder)> Uploads { get; } = [];

    public ImmutableArray<PartitionGroup> Groups => [.. _groups.Keys.Select(group => new PartitionGroup(group.Count))];

    public StagePlan Describe(PhysicalStage stage, string program, string? combiner)
    {
        Destination? destination = (stage.Node as ExchangeNode)?.Destination;
        PartitionGroupId? group = destination is Shuffle shuffle ? IdOf(shuffle.Group) : null;
        bool writes = stage.Kind == StageKind.Exchange;
        return new StagePlan
        {
            Id = stage.Id,
            Name = PlanPrinter.NameOf(stage),
            Program = program,
            Inputs = [.. stage.Inputs],
            Role = (stage.Kind, destination) switch
            {
                (StageKind.List, _) => StageRole.List,
                (StageKind.Commit, _) => StageRole.Commit,
                (StageKind.Cleanup, _) => StageRole.Cleanup,
                (_, ToClient) => StageRole.Result,
                (_, ToTable) => StageRole.Materialize,
                _ => StageRole.Intermediate,
            },
            MayRepeat = stage.Kind == StageKind.Commit && stage.Sinks.All(sink => sink.CanRepeatCommit),
            Shuffle = writes ? group : null,
            Prepares = writes ? null : group,
            MayExpand = stage.Nodes.Exists(node =>
                node is UnnestNode { Separator: null } or ApplyNode or PartitionJoinNode { Left.Keys.Count: 0 }
            ),
            Acts = stage.Nodes.Exists(node => node is ApplyNode { Acts: true }),
            MostCalls = stage.Nodes.Min(node => (node as ApplyNode)?.MostCalls),
            Streams =
                !_counted.Contains(Of(stage))
                && stage.Node
                    is ExchangeNode
                {
                    Destination: Pointwise,
                    Input: not (PartitionAggregateNode { Keys.Count: 0 } or PartitionSortNode { Limit: not null })
                },
            PrefixRows = (destination as Pointwise)?.PrefixRows,
            EndsAtFailure = destination is Pointwise { OnFailure: not OnFailure.FailJob },
            Join = writes ? Adaptive(stage) : null,
            Combiner = combiner,
            Dataset = (destination as ToTable)?.Dataset,
            Outputs = stage.Kind == StageKind.Cleanup ? [.. stage.Sinks.Select(sink => sink.ToString())] : null,
        };
    }

    private static Producer Of(PhysicalStage stage) => new(stage.Id, null);

    private PartitionGroupId IdOf(ShuffleGroup group)
    {
        _groups.TryAdd(group, new PartitionGroupId(_groups.Count));
        return _groups[group];
    }

    private AdaptiveJoin? Adaptive(PhysicalStage stage) =>
        stage.Nodes.OfType<PartitionJoinNode>().Where(join => !join.IsBroadcast).ToArray() is [{ Freedom: not null } join]
        && !_graph.IsShared(join.Left.Input)
        && !_graph.IsShared(join.Right.Input)
        && stage.Inputs.Count(input => input.Kind != InputKind.Whole) == 2
            ? new AdaptiveJoin(
                stage.InputOf[(join.Left.Input, InputKind.Partitioned)],
                stage.InputOf[(join.Right.Input, InputKind.Partitioned)]
            )
            : null;

    private PhysicalStage Add(StageKind kind, PlanNode? node, IReadOnlyList<DataSink>? sinks = null)
    {
        Stages.Add(new PhysicalStage(new StageId(Stages.Count), kind, node) { Sinks = sinks ?? [] });
        return Stages[^1];
    }

    private PhysicalStage Cut(ExchangeNode exchange)
    {
        PhysicalStage? boundaries = null;
        if (exchange.Destination is RangeShuffle)
        {
            PhysicalStage sample = Fill(Add(StageKind.Sample, exchange), exchange.Input);
            boundaries = Add(StageKind.Boundaries, exchange);
            boundaries.Inputs.Add(new StageInput([Of(sample)], InputKind.Whole));
        }

        PhysicalStage stage = Fill(Add(StageKind.Exchange, exchange), exchange.Input);
        if (boundaries is not null)
        {
            stage.BoundaryInput = stage.Inputs.Count;
            stage.Inputs.Add(new StageInput([Of(boundaries)], InputKind.Whole));
        }

        // Where as many rows go out as came in, each partition's place in the output is known before it is written.
        if (
            exchange.Destination is ToSink { Sink.CanPlace: true }
            && stage.Inputs is [{ Kind: InputKind.Partitioned } input]
            && stage.Nodes.TrueForAll(node =>
                node is ComputeNode or EvaluateNode or HintNode or PartitionSortNode { Limit: null } || Placement.IsStored(node)
            )
        )
        {
            stage.Inputs[0] = input with { Kind = InputKind.Numbered };
            stage.KnowsPlaces = true;
        }

        return stage;
    }

    private PhysicalStage Fill(PhysicalStage stage, PlanNode top)
    {
        var pending = new Stack<(PlanNode Node, InputKind Kind)>([(top, InputKind.Partitioned)]);
        while (pending.TryPop(out (PlanNode Node, InputKind Kind) next))
        {
            (PlanNode node, InputKind kind) = next;
            stage.Nodes.Add(node);
            if (Placement.IsStored(node) || node is ScanNode)
            {
                if (stage.InputOf.TryAdd(next, stage.Inputs.Count))
                {
                    stage.Inputs.Add(
                        new StageInput(
                            node is ConcatNode concat ? [.. concat.Parts.Select(part => _producers[part])] : [_producers[node]],
                            kind
                        )
                    );
                }

                continue;
            }

            foreach (PlanNode input in node.Inputs)
            {
                pending.Push((input, PhysicalStage.KindReadBy(node)));
            }
        }

        if (stage.Nodes.Exists(node => node is EndingNode or RethrowNode or KeyFilterNode { Caught: not null }))
        {
            _counted.UnionWith(stage.Inputs.SelectMany(input => input.Producers));
        }

        stage.Nodes.Reverse();
        return stage;
    }
}
