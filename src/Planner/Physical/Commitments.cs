namespace DryadNet.Planner.Physical;

/// <summary>
/// What later nodes have come to rely on while a plan is placed: shuffles that must have the same number of partitions, and freedoms that
/// must be given up. <see cref="Apply(PlanGraph)"/> writes that into the plan at the end.
/// </summary>
internal sealed class Commitments
{
    private readonly Dictionary<ShuffleGroup, ShuffleGroup> _joined = [];
    private readonly HashSet<Freedom?> _givenUp = [];

    public void RelyOn(Distribution distribution) => _givenUp.Add(distribution.Freedom);

    /// <summary>The group that stands for all that were joined with this one.</summary>
    public ShuffleGroup RootOf(ShuffleGroup group) => _joined.TryGetValue(group, out ShuffleGroup? next) ? RootOf(next) : group;

    /// <summary>Makes two groups have the same count, unless they were given different ones.</summary>
    public bool TryJoin(ShuffleGroup first, ShuffleGroup second)
    {
        (first, second) = (RootOf(first), RootOf(second));
        (ShuffleGroup free, ShuffleGroup kept) = first.Count is null ? (first, second) : (second, first);
        if (free != kept && free.Count is null)
        {
            _joined[free] = kept;
            return true;
        }

        return free == kept || free.Count == kept.Count;
    }

    public PlanGraph Apply(PlanGraph graph) =>
        graph.Rewrite(
            (node, _) =>
                node switch
                {
                    PartitionJoinNode { Freedom: { } freedom } join when _givenUp.Contains(freedom) => join with { Freedom = null },
                    ExchangeNode { Destination: Shuffle shuffle } exchange => exchange with { Destination = Apply(shuffle) },
                    _ => node,
                }
        );

    /// <summary>What is certain to hold of the finished plan.</summary>
    public Properties Apply(Properties properties) =>
        properties with
        {
            Distribution =
                properties.Distribution is { } known && (known.Freedom is null || _givenUp.Contains(known.Freedom))
                    ? known with
                    {
                        Hash = known.Hash is null ? null : RootOf(known.Hash),
                        Freedom = null,
                    }
                    : null,
        };

    private Shuffle Apply(Shuffle shuffle) =>
        (shuffle is RangeShuffle range && _givenUp.Contains(range.SplitsTies) ? range with { SplitsTies = null } : shuffle) with
        {
            Group = RootOf(shuffle.Group),
        };
}
