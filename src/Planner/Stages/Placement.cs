using DryadNet.Storage;

namespace DryadNet.Planner;

/// <summary>What placement may assume of where the job runs.</summary>
/// <param name="Slots">How many vertices run at once.</param>
/// <param name="BroadcastBytes">The largest join side that is copied to every worker unasked.</param>
/// <param name="Sizes">Null turns off every choice that is only there for speed.</param>
internal sealed record PlacementOptions(int Slots, long BroadcastBytes, CardinalityEstimator? Sizes);

/// <summary>
/// Puts in the exchanges that each node needs and that its input does not already make needless, and chooses each node's algorithm.
/// Afterwards every node but an exchange works on one partition at a time.
/// </summary>
internal sealed partial class Placement(PlacementOptions options)
{
    private readonly Dictionary<PlanNode, Properties> _properties = PlanGraph.NewMap<Properties>();

    private bool Optimizes => options.Sizes is not null;

    /// <summary>Whether a node is rows that are already written, which any number of stages can read.</summary>
    public static bool IsStored(PlanNode node) => node is ExchangeNode or ConcatNode or TableNode or UploadNode;

    public PlanGraph Apply(PlanGraph graph) =>
        graph.Rewrite(
            (node, old) =>
            {
                PlanNode placed = Place(node, old);
                return graph.IsShared(old) && !IsCheapToRepeat(placed) ? Store(placed) : placed;
            }
        );

    public Properties PropertiesOf(PlanNode node) => _properties[node];

    private static bool IsCheapToRepeat(PlanNode node) => node is ScanNode { Source: RangeSource } || IsStored(node);

    /// <summary>The node below a chain of nodes that pass a test.</summary>
    private static PlanNode Below(PlanNode node, Func<PlanNode, bool> passes)
    {
        while (passes(node))
        {
            node = node.Inputs[0];
        }

        return node;
    }

    private PlanNode Place(PlanNode node, PlanNode old) =>
        node switch
        {
            ScanNode => With(node, Properties.Unknown),
            TableNode table => With(node, table.Properties),
            UploadNode upload => With(node, upload.Partitions == 1 ? Properties.Single : Properties.Unknown),
            HintNode hint => Assume(hint),
            NumberNode number => Number(number),
            PositionNode position => Mark(position),
            PrefixNode prefix => Exchange(
                Passing(prefix),
                new Pointwise(prefix.Rows, prefix.Catches ? OnFailure.Catch : OnFailure.FailJob),
                PropertiesOf(prefix.Input)
            ),
            EndingNode ending => Passing(ending with { Side = Gather(ending.Side) }),

            // The rows may be incomplete until the last partition has passed, so nothing may be concluded from one partition alone.
            RethrowNode rethrow => With(
                rethrow with
                {
                    Sides = [.. rethrow.Sides.Select(Gather)],
                },
                new Properties { IsSingle = PropertiesOf(rethrow.Input).IsSingle }
            ),
            AttachNode attach => Passing(attach with { Side = Gather(attach.Side) }),
            KeyFilterNode filter => Passing(filter with { Side = Gather(filter.Side) }),
            RowNode row => Passing(row),
            ConcatNode concat => With(
                concat with
                {
                    Parts =
                    [
                        .. concat.Parts.Select(
                            (part, i) => new ExchangeNode(part, new Pointwise()) { Columns = concat.Sources[i], Origin = concat.Origin }
                        ),
                    ],
                },
                Properties.Unknown
            ),
            SortNode sort => Sort(sort),
            AggregateNode aggregate => Aggregate(aggregate),
            JoinNode join => Join(join, (JoinNode)old),
            ApplyNode apply => ApplyFunction(apply),
            ExchangeNode { Destination: Shuffle shuffle } exchange => Repartition(exchange, shuffle),
            _ => With(node, PropertiesOf(node.Inputs[0])),
        };

    private PlanNode With(PlanNode node, Properties properties)
    {
        _properties[node] = properties;
        return node;
    }

    private PlanNode Passing(UnaryNode node) => With(node, PropertiesOf(node.Input));

    private PlanNode Exchange(PlanNode input, Destination destination, Properties properties) =>
        With(new ExchangeNode(input, destination) { Origin = input.Origin }, properties);

    private PlanNode Store(PlanNode node) => IsStored(node) ? node : Exchange(node, new Pointwise(), PropertiesOf(node));

    private PlanNode Gather(PlanNode node) =>
        With(new GatherNode(Store(node)), Properties.Single with { Order = PropertiesOf(node).GlobalOrder });

    private PlanNode Single(PlanNode node) => PropertiesOf(node).IsSingle ? node : Gather(node);

    private PlanNode Assume(HintNode hint)
    {
        Properties known = PropertiesOf(hint.Input);
        return With(
            hint,
            known with
            {
                Distribution = hint.Distribution ?? known.Distribution,
                Ranges = hint.Distribution is { Cuts: not null, Keys: [var key] } ? [new SortKey(key.Column)] : known.Ranges,
                Order = hint.Order ?? known.Order,
                IsOrderGlobal = hint.Order is not null || known.IsOrderGlobal,
            }
        );
    }

    private PlanNode Number(NumberNode number)
    {
        PlanNode input = number.Input is ExchangeNode { Destination: Shuffle }
            ? Exchange(number.Input, new Pointwise(), PropertiesOf(number.Input))
            : Store(number.Input);
        Properties known = PropertiesOf(input);
        return With(
            number with
            {
                Input = input,
            },
            known.Order.Count > 0 ? known : known with { Order = [new SortKey(number.Index)], IsOrderGlobal = true }
        );
    }

    private PlanNode Mark(PositionNode mark)
    {
        Properties known = PropertiesOf(mark.Input);
        SortKey[] position = [new(mark.Position)];
        known = known.Order.Count > 0 ? known : known with { Order = position, IsOrderGlobal = true };
        return With(mark, known.Ranges.Count > 0 ? known : known with { Ranges = position });
    }

    /// <summary>A shuffle. Consumers take producers in order, so each partition of it keeps an order that the whole input had.</summary>
    private PlanNode Shuffled(PlanNode input, Shuffle shuffle, Freedom? freedom = null)
    {
        IReadOnlyList<SortKey> order = PropertiesOf(input).GlobalOrder;
        IReadOnlyList<SortKey> ranges = shuffle is RangeShuffle sampled ? sampled.Keys : (shuffle as DirectedShuffle)?.Ranges ?? [];
        freedom ??= (shuffle as RangeShuffle)?.SplitsTies;
        KeyColumn?[] together = [.. ranges.Select(key => key.Equality)];
        return Exchange(
            shuffle is RangeShuffle ? Repeatable(input) : input,
            shuffle,
            new Properties
            {
                IsSingle = shuffle.Group.Count == 1,
                Distribution =
                    shuffle is HashShuffle hash ? new Distribution(hash.Keys, hash.Group, freedom)
                    : together.Length > 0 && !together.Contains(null)
                        ? new Distribution(together!, null, freedom) { Cuts = (shuffle as DirectedShuffle)?.Cuts }
                    : null,
                Order = order,
                IsOrderGlobal = Properties.StartsWith(order, ranges),
                Ranges = freedom is null ? ranges : [],
            }
        );
    }

    /// <summary>Rows that can be read once for a sample and again for the shuffle, without running the user's code twice.</summary>
    private PlanNode Repeatable(PlanNode node) =>
        Below(
            node,
            step => step is HintNode or EvaluateNode or PositionNode or NumberNode || (step is ComputeNode compute && Effects.IsPure(compute.Value))
        )
            is var source
        && (
            IsStored(source)
            || (
                Optimizes
                && source is ScanNode { Source.CanSample: true }
                && Below(node, step => step is HintNode or EvaluateNode or ComputeNode) is ScanNode
            )
        )
            ? node
            : Store(node);

    private PlanNode Repartition(ExchangeNode exchange, Shuffle shuffle)
    {
        Properties known = PropertiesOf(exchange.Input);
        if (
            Optimizes
            && shuffle is HashShuffle wanted
            && known.Distribution is { Hash: { } group } there
            && there.Keys.Count == wanted.Keys.Count
            && there.Keys.Zip(wanted.Keys).All(pair => pair.First.SameAs(pair.Second))
            && group.TryJoin(wanted.Group)
        )
        {
            there.Rely();
            return exchange.Input;
        }

        if (
            Optimizes
            && shuffle is RangeShuffle { Group.Count: null } range
            && known.Ranges.Count == range.Keys.Count
            && Properties.StartsWith(known.Ranges, range.Keys)
        )
        {
            return exchange.Input;
        }

        if (
            Optimizes
            && shuffle is DirectedShuffle { Cuts: { } cuts, Ranges: [var by] }
            && known.Distribution?.Cuts == cuts
            && known.Distribution.Keys[0].Column == by.Column
        )
        {
            return exchange.Input;
        }

        PlanNode shuffled = Shuffled(exchange.Input, shuffle);
        return With(shuffled with { Origin = exchange.Origin }, PropertiesOf(shuffled));
    }

    private PlanNode Sort(SortNode sort)
    {
        Properties known = PropertiesOf(sort.Input);
        if (Optimizes && Properties.StartsWith(known.GlobalOrder, sort.Keys))
        {
            return sort.Input;
        }

        PlanNode input = sort.Input;
        bool isInRanges = known.IsSingle || (Optimizes && Properties.StartsWith(sort.Keys, known.Ranges));
        if (sort.Within is { } keys)
        {
            input = known.KeepsTogether(keys) ? input : Shuffled(input, new HashShuffle(keys, new ShuffleGroup()));
        }
        else if (sort.Limit is not null && !known.IsSingle)
        {
            input = Gather(With(sort with { Together = null }, Properties.Unknown));
        }
        else if (!isInRanges && !sort.IsLocal)
        {
            input = Shuffled(
                input,
                sort.Together is null
                    ? new RangeShuffle(sort.Keys, new ShuffleGroup(), new Freedom())
                    : new RangeShuffle([new SortKey(sort.Together)], new ShuffleGroup())
            );
        }

        return With(
            sort with
            {
                Input = input,
                Together = null,
            },
            PropertiesOf(input) with
            {
                Order = sort.Keys,
                IsOrderGlobal = sort.Within is null && (!sort.IsLocal || sort.Together is not null),
            }
        );
    }

    private PlanNode ApplyFunction(ApplyNode apply)
    {
        PlanNode input = apply.Together switch
        {
            null => apply.Input,
            [] => Single(apply.Input),
            var keys => PropertiesOf(apply.Input).KeepsTogether(keys)
                ? Checked(apply.Input)
                : Shuffled(apply.Input, new HashShuffle(keys, new ShuffleGroup())),
        };

        // The function pulls its rows, and may do so more than once; only a plain loop over a source can be driven that way.
        PlanNode source = Below(input, step => step is ComputeNode or EvaluateNode or FilterNode or HintNode or AttachNode);
        input = IsStored(source) || source is ScanNode or GatherNode ? input : Store(input);
        PlanNode placed = With(
            apply with
            {
                Input = input,
                Side = apply.Side is null ? null : Gather(apply.Side),
            },
            new Properties { IsSingle = PropertiesOf(input).IsSingle }
        );
        return apply.IsStateful ? Store(placed) : placed;
    }
}
