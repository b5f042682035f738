namespace DryadNet.Planner.Logical;

/// <summary>
/// How a relation keeps LINQ's order. Before rows are joined or grouped they get a position. A join adds the positions of its other side,
/// a grouping keeps the least, and a sort puts its keys in front. Rows are sorted by their positions only for a node that observes their
/// order, and positions that nothing reads are pruned like any column.
/// </summary>
internal sealed partial class Relation
{
    /// <summary>Past this many positions the rows are sorted, so that a long chain of joins stays linear.</summary>
    private const int MostPositions = 32;

    private PlanNode? _caught;
    private bool _isReordered;

    /// <summary>Columns in which no two rows are the same, if such are known.</summary>
    private IReadOnlyList<KeyColumn>? _unique;

    public RowOrder Order { get; set; } = RowOrder.Linq;

    /// <summary>Whether LINQ may stop before the last of these rows, in the operator being translated.</summary>
    public bool MayStop { get; set; }

    /// <summary>Makes the rows lie in their order.</summary>
    public Relation Arrange()
    {
        if (Order is { IsPending: true, Positions: var positions })
        {
            Column? partition = null;
            if (Order.Displacement == Displacement.Subquery)
            {
                partition = Expression.Parameter(typeof(int), "partition");
                Append(new ComputeNode(Node, partition, Trees.Call(typeof(Positions), nameof(Positions.PartitionOf), null, positions[0])));
            }

            Append(
                new SortNode(Node, [.. positions.Select(position => new SortKey(position))])
                {
                    Together = partition,
                    RestoresOrder = partition is null,
                }
            );
        }

        Order = new RowOrder(Order.Promise);
        return this;
    }

    /// <summary>The columns that give the order of the rows, wherever they go from here.</summary>
    public IReadOnlyList<Column> Place()
    {
        if (!Order.IsPending || Order.Positions.Count > MostPositions)
        {
            Column position = MarkPosition();
            Order = Order.Then([position]);
        }

        return Order.Positions;
    }

    /// <summary>Whether no two rows are equal in these keys, so that a join by them finds at most one partner for a row.</summary>
    public bool IsUniqueIn(IReadOnlyList<KeyColumn> keys) => _unique?.All(unique => keys.Any(unique.SameAs)) == true;

    /// <summary>Adds one column that grows with the order.</summary>
    public Column MarkPosition()
    {
        Column position = Expression.Parameter(typeof(long), "position");
        Add(new PositionNode(Node, position));
        return position;
    }

    public (Column Index, Column Total) Number()
    {
        (Column index, Column total) = (Expression.Parameter(typeof(long), "index"), Expression.Parameter(typeof(long), "total"));
        Add(new NumberNode(Node, index, total));
        Order = Order.Unscrambled();
        return (index, total);
    }

    /// <summary>Replaces the order by that of some keys.</summary>
    public void SortBy(IEnumerable<SortKey> keys)
    {
        Order = new RowOrder(Order.Unscrambled().Promise);
        Add(new SortNode(Node, [.. keys]));
    }

    /// <summary>Called before a grouping, join or set operator of the user's. <see cref="Rethrow"/> takes the result after it.</summary>
    public PlanNode? Mix()
    {
        if (Order.Promise < OrderPromise.Linq)
        {
            Order = new RowOrder(Order.IsKept ? OrderPromise.Scrambled : Order.Promise);
            return null;
        }

        return CatchIfMayStop();
    }

    /// <summary>Called before a join that the user did not write. <see cref="Settle"/> follows it.</summary>
    public void ExpectReordering()
    {
        _caught ??= Order.IsKept && !_isReordered ? CatchIfMayStop() : null;
        _isReordered = true;
    }

    public void Settle()
    {
        Rethrow(_caught);
        (_caught, _isReordered) = (null, false);
    }

    /// <summary>The node that does what <paramref name="next"/> does and keeps the order. Nodes that it needs are added first.</summary>
    private PlanNode InOrder(PlanNode next)
    {
        switch (next)
        {
            case JoinNode join:
                _unique = null;
                if (Order.IsKept)
                {
                    Place();
                    Order = Order.DisplacedBy(_isReordered ? Displacement.Subquery : Displacement.Keys);
                }

                return join;
            case AggregateNode aggregate:
                bool keeps = Order.IsKept && !aggregate.Keys.All(IsConstant),
                    isInOrder = !Order.IsPending || Order.Positions.Count > MostPositions;
                aggregate = aggregate with
                {
                    Positions = keeps ? Place() : Order.Positions,
                    IsInOrder = keeps ? isInOrder : !Order.IsPending,
                };
                (Order, _unique) = (keeps ? Order.DisplacedBy(Displacement.Keys) : new RowOrder(Order.Promise), aggregate.Keys);
                return aggregate;
            case SortNode sort:
                IEnumerable<Column> ties = HasNoTies(sort.Keys) ? [] : Order.Positions;
                Order = new RowOrder(Order.Promise);
                return sort with { Keys = [.. sort.Keys, .. ties.Select(position => new SortKey(position))] };
            case NumberNode or PositionNode or PrefixNode or RethrowNode or HintNode { Order: not null }:

            // What it throws has to come in its place among the rows.
            case RowNode row when MayStop && Order.IsPending && row.MayThrow:
                Arrange();
                break;
        }

        if (next is not UnnestNode unnest)
        {
            return next;
        }

        Column? ordinal = Order.IsPending ? Expression.Parameter(typeof(long), "ordinal") : null;
        (Order, _unique) = (ordinal is null ? Order : Order.Then([ordinal]), null);
        return unnest with { Ordinal = ordinal };
    }

    /// <summary>Keys such as that of <c>GroupBy(_ => 0)</c> make at most one group, which has no order to keep.</summary>
    private bool IsConstant(KeyColumn key) => key.EqualMeansIdentical && DefinitionOf(key.Column) is ConstantExpression or CapturedValue;

    private bool HasNoTies(IReadOnlyList<SortKey> keys) =>
        _unique?.All(unique =>
            unique.Comparer is null && keys.Any(key => key.Column == unique.Column && key.Comparer is null && key.IsTotal)
        ) == true;
}
