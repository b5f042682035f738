namespace DryadNet.Planner.Physical;

internal sealed partial class Placement
{
    /// <summary>For a side that is hashed by some of its keys: which of the keys, in the order of hashing.</summary>
    private int[]? HashedBy(JoinSide side) =>
        Optimizes
        && PropertiesOf(side.Input).Distribution is { Hash: not null } known
        && known.Keys.Select(key => side.Keys.ToList().FindIndex(key.SameAs)).ToArray() is var places
        && !places.Contains(-1)
            ? places
            : null;

    /// <summary>For a side that lies in known ranges of one of its keys: which of the keys, and the ranges.</summary>
    private (int Key, RangeCuts Cuts)? RangedBy(JoinSide side) =>
        Optimizes
        && PropertiesOf(side.Input).Distribution is { Cuts: { } cuts, Keys: [var key] }
        && side.Keys.ToList().FindIndex(key.SameAs) is >= 0 and var place
            ? (place, cuts)
            : null;

    protected override PlanNode Visit(JoinNode join) => Place(new PartitionJoinNode(join), (JoinNode)_logical!);

    private PlanNode Place(PartitionJoinNode join, JoinNode old)
    {
        (JoinSide left, JoinSide right) = (join.Left, join.Right);
        (Properties ofLeft, Properties ofRight) = (PropertiesOf(left.Input), PropertiesOf(right.Input));
        (int[]? leftHashed, int[]? rightHashed) = (HashedBy(left), HashedBy(right));
        var (leftRanged, rightRanged) = (RangedBy(left), RangedBy(right));
        double leftBytes = options.Sizes?.BytesOf(old.Left) ?? 0,
            rightBytes = options.Sizes?.BytesOf(old.Right) ?? double.MaxValue;
        bool bothSorted = MergeOrder(left, ofLeft.GlobalOrder, right, ofRight.GlobalOrder) is not null;

        // Whether a left row has a match is known only where all its possible partners pass, so a left side is never broadcast.
        bool mayBuildLeft = join.Kind != JoinKind.Inner && Optimizes && !join.KeepsFirstMatch && 2 * leftBytes < rightBytes;

        // The same holds for the right rows of a full join, so neither of its sides is broadcast. It is always a hash join.
        bool isFull = join.Kind == JoinKind.Full;
        JoinSide Shuffle(JoinSide side, IEnumerable<int> keys, ShuffleGroup group, Freedom? freedom = null) =>
            side with
            {
                Input = Shuffled(side.Input, new HashShuffle([.. keys.Select(key => side.Keys[key])], group), freedom),
            };

        JoinSide IntoRanges(JoinSide side, (int Key, RangeCuts Cuts) ranges) =>
            side with
            {
                Input = Shuffled(side.Input, ranges.Cuts.ShuffleBy(side.Keys[ranges.Key].Column)),
            };

        // Placing a large side to match a small one in few partitions would leave cores idle.
        bool IsWorthMatching(Properties side, bool isLarger) =>
            isLarger || _commitments.RootOf(side.Distribution!.Hash!).Count is not int count || count >= options.Slots;

        if ((ofLeft.IsSingle && ofRight.IsSingle) || (leftRanged is not null && leftRanged == rightRanged))
        {
            // Already together.
        }
        else if (
            leftHashed is not null
            && rightHashed is not null
            && leftHashed.SequenceEqual(rightHashed)
            && _commitments.TryJoin(ofLeft.Distribution!.Hash!, ofRight.Distribution!.Hash!)
        )
        {
            _commitments.RelyOn(ofLeft.Distribution);
            _commitments.RelyOn(ofRight.Distribution);
        }
        else if (
            !isFull
            && (
                left.Keys.Count == 0
                || HintNode.AsksForBroadcast(old.Right.Input)
                || (leftHashed is null && !bothSorted && rightBytes <= options.BroadcastBytes)
            )
        )
        {
            (right, join) = (right with { Input = Gather(right.Input) }, join with { IsBroadcast = true });
        }
        else if (leftHashed is not null && IsWorthMatching(ofLeft, leftBytes >= rightBytes))
        {
            _commitments.RelyOn(ofLeft.Distribution!);
            right = Shuffle(right, leftHashed, ofLeft.Distribution!.Hash!);
        }
        else if (rightHashed is not null && IsWorthMatching(ofRight, rightBytes >= leftBytes))
        {
            _commitments.RelyOn(ofRight.Distribution!);
            left = Shuffle(left, rightHashed, ofRight.Distribution!.Hash!);
        }
        else if (leftRanged?.Cuts.Partitions >= options.Slots && !(rightRanged is not null && rightBytes > leftBytes))
        {
            right = IntoRanges(right, leftRanged.Value);
        }
        else if (rightRanged?.Cuts.Partitions >= options.Slots)
        {
            left = IntoRanges(left, rightRanged.Value);
        }
        else
        {
            var group = new ShuffleGroup();
            join = join with { Freedom = isFull || bothSorted || mayBuildLeft || !Optimizes ? null : new Freedom() };
            (left, right) = (
                Shuffle(left, Enumerable.Range(0, left.Keys.Count), group, join.Freedom),
                Shuffle(right, Enumerable.Range(0, right.Keys.Count), group)
            );
        }

        Properties known = PropertiesOf(left.Input);
        IReadOnlyList<SortKey>? mergeOrder =
            isFull || join.IsBroadcast || join.Freedom is not null
                ? null
                : MergeOrder(left, known.Order, right, PropertiesOf(right.Input).Order);
        join = join with
        {
            Left = left,
            Right = right,
            MergeOrder = mergeOrder,
            BuildsLeft = mayBuildLeft && !join.IsBroadcast && mergeOrder is null,
        };

        // The rows that a full join adds have zeros in the left columns, wherever they lie.
        known = isFull ? new Properties { IsSingle = known.IsSingle } : known;
        return With(
            join,
            (mergeOrder is null ? known with { Order = [], IsOrderGlobal = false } : known).Rename(column => NameAfter(join, column))
        );
    }

    /// <summary>The left side's order by its keys, if the right side has the same.</summary>
    private IReadOnlyList<SortKey>? MergeOrder(
        JoinSide left,
        IReadOnlyList<SortKey> leftOrder,
        JoinSide right,
        IReadOnlyList<SortKey> rightOrder
    ) =>
        Optimizes
        && left.Keys.DistinctBy(key => key.Column).Count() == left.Keys.Count
        && new Properties { Order = leftOrder }.RunsOf(left.Keys) is { } runs
        && rightOrder.Count >= runs.Count
        && runs.Zip(rightOrder)
            .All(pair => pair.First.ComparesLike(pair.Second) && Partner(left, right, pair.First.Column) == pair.Second.Column)
            ? runs
            : null;

    /// <summary>The right key that a left key of a merge join is paired with. There, no column is in two keys.</summary>
    public static Column? Partner(JoinSide left, JoinSide right, Column key) =>
        left.Keys.ToList().FindIndex(other => other.Column == key) is >= 0 and var place ? right.Keys[place].Column : null;

    /// <summary>The output column that has the value of a left column, which for a key of an inner join may come from the right.</summary>
    private static Column? NameAfter(PairingNode join, Column column) =>
        join.Left.Bindings!.FirstOrDefault(binding => binding.From == column)?.To
        ?? (
            join.Kind == JoinKind.Inner
            && join.Left.Keys.ToList().FindIndex(key => key.Column == column && key.EqualMeansIdentical) is >= 0 and var place
                ? join.Right.Bindings!.FirstOrDefault(binding => binding.From == join.Right.Keys[place].Column)?.To
                : null
        );
}
