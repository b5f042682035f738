namespace DryadNet.Planner.Logical;

/// <summary>A join whose algorithm, and whose build side, are still to be chosen.</summary>
internal sealed record JoinNode(JoinSide Left, JoinSide Right, JoinKind Kind) : PairingNode(Left, Right, Kind)
{
    /// <summary>Set if some keys may have thrown. Those follow this many firm ones, and PairStrays has yet to run.</summary>
    public int? FirmKeys { get; init; }

    /// <summary>Set if every pair that is wanted meets one of these equalities, and SplitDisjunctiveJoins has yet to run.</summary>
    public IReadOnlyList<Alternative>? Alternatives { get; init; }
}

/// <summary>A condition over a join's columns that is an equality, and what that compares of the left side and of the right.</summary>
internal sealed record Alternative(Expression Condition, Equality Sides);
