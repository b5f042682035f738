using DryadNet.Storage;

namespace DryadNet.Planner.Physical;

/// <summary>What placement may assume of where the job runs.</summary>
/// <param name="Slots">How many vertices run at once.</param>
/// <param name="BroadcastBytes">The largest join side that is copied to every worker unasked.</param>
/// <param name="Sizes">Null turns off every choice that is only there for speed.</param>
internal sealed record PlacementOptions(int Slots, long BroadcastBytes, CardinalityEstimator? Sizes);

/// <summary>
/// Puts in the exchanges that each node needs and that its input does not already make needless, and chooses each node's algorithm.
/// Afterwards every node but an exchange works on one partition at a time.
/// </summary>
internal sealed partial class Placement(PlacementOptions options) : LogicalVisitor<PlanNode>
{
    private readonly Dictionary<PlanNode, Properties> _properties = PlanGraph.NewMap<Properties>();

    private readonly Commitments _commitments = new();

    /// <summary>The logical node that is being placed, with its logical inputs, for which the estimates were made.</summary>
    private PlanNode? _logical;

    private bool Optimizes => options.Sizes is not null;

    /// <summary>Whether a node is rows that are already written, which any number of stages can read.</summary>
    public static bool IsStored(PlanNode node) => node is ExchangeNode or ConcatNode or TableNode or UploadNode;

    /// <returns>The physical plan, and how the rows of each of its outputs lie.</returns>
    public (PlanGraph Plan, Properties[] Outputs) Apply(PlanGraph logical)
    {
        PlanGraph plan = logical.Rewrite(
            (node, old) =>
            {
                _logical = old;
                PlanNode placed = Dispatch(node);
                return logical.IsShared(old) && !IsCheapToRepeat(placed) ? Store(placed) : placed;
            }
        );
        return (_commitments.Apply(plan), [.. plan.Roots.Select(root => _commitments.Apply(PropertiesOf(root)))]);
    }

    protected override PlanNode Visit(ScanNode scan) => With(scan, Properties.Unknown);

    protected override PlanNode Visit(TableNode table) => With(table, table.Properties);

    protected override PlanNode Visit(UploadNode upload) => With(upload, upload.Partitions == 1 ? Properties.Single : Properties.Unknown);

    protected override PlanNode Visit(RowNode row) =>
        row switch
        {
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
            KeyFilterNode filter => Passing(
                filter with
                {
                    Side = Gather(filter.Side),
                    Caught = filter.Caught is null ? null : Gather(filter.Caught),
                }
            ),
            _ => Passing(row),
        };

    protected override PlanNode Visit(ConcatNode concat)
    {
        // A table gets a node of its own, so that the code that copies it does not depend on what else reads it in this job.
        ExchangeNode Part(PlanNode part, int i) =>
            new(part is TableNode table ? table with { } : part, new Pointwise()) { Columns = concat.Sources[i], Origin = concat.Origin };
        return With(concat with { Parts = [.. concat.Parts.Select(Part)] }, Properties.Unknown);
    }

    protected override PlanNode Visit(OutputNode output)
    {
        // Co-partitioning is worth more to a table than a free hand for the join that fills it; an even sort is worth more than ranges.
        Properties known = PropertiesOf(output.Input);
        if (
            output.Destination is ToTable
            && known.Distribution is { Hash: not null } hashed
            && hashed.Keys.All(key => output.Columns!.Contains(key.Column))
        )
        {
            _commitments.RelyOn(hashed);
        }

        return With(new ExchangeNode(output.Input, output.Destination) { Columns = output.Columns, Origin = output.Origin }, known);
    }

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

    private Properties PropertiesOf(PlanNode node) => _properties[node];

    /// <summary>The rows with those of equal keys in one partition, shuffled only if they do not lie so.</summary>
    private PlanNode Together(PlanNode rows, IReadOnlyList<KeyColumn> keys) =>
        TryRelyOn(rows, keys) ? rows : Shuffled(rows, new HashShuffle(keys, new ShuffleGroup()));

    /// <summary>Whether rows with equal keys share a partition. If so, the plan is held to it.</summary>
    private bool TryRelyOn(PlanNode rows, IReadOnlyList<KeyColumn> keys)
    {
        if (PropertiesOf(rows) is { IsSingle: false, Distribution: { } known } && known.Keys.All(key => keys.Any(key.SameAs)))
        {
            _commitments.RelyOn(known);
            return true;
        }

        return PropertiesOf(rows).IsSingle;
    }

    private PlanNode With(PlanNode node, Properties properties)
    {
        _properties[node] = properties;
        return node;
    }

    private PlanNode Passing(UnaryNode node) => With(node, PropertiesOf(node.Input));

    private PlanNode Exchange(PlanNode input, Destination destination, Properties properties) =>
        With(new ExchangeNode(input, destination) { Origin = input.Origin }, properties);

    private PlanNode Store(PlanNode node) => IsStored(node) ? node : Exchange(node, new Pointwise(), PropertiesOf(node));

    /// <summary>Stored rows whose partitions are settled, which those of a shuffle are not until it is read.</summary>
    private PlanNode StoreAsItLies(PlanNode node) =>
        node is ExchangeNode { Destination: Shuffle } ? Exchange(node, new Pointwise(), PropertiesOf(node)) : Store(node);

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
        PlanNode input = StoreAsItLies(number.Input);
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

    protected override PlanNode Visit(ApplyNode apply)
    {
        PlanNode input = apply.Together switch
        {
            null => apply.Input,
            [] => Single(apply.Input),
            var keys => Checked(Together(apply.Input, keys)),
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
