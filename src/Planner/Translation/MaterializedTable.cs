using System.Collections.Immutable;
using System.Globalization;
using DryadNet.Jobs;

namespace DryadNet.Planner.Translation;

/// <summary>What a later query needs to know of a materialized table.</summary>
internal sealed class MaterializedTable
{
    /// <summary>A table stores positions instead of sorting, up to this many.</summary>
    private const int MostPositions = 3;

    private readonly Expression _shape;
    private readonly ImmutableList<KnownKey> _known;
    private readonly RowOrder _order;
    private readonly string _culture = CultureInfo.CurrentCulture.Name;
    private Properties _properties = Properties.Unknown;
    private long _bytes;

    /// <summary>A table holds the columns of its elements, and the keys that were computed from them, by which it may be partitioned.</summary>
    public MaterializedTable(Relation rows)
    {
        // A loop that added positions in each round would need new code in each, so it is sorted in every second one.
        int positions = rows.Order.Positions.Count;
        bool growsInLoop = rows.Order.Stored is var (origin, before) && origin == rows.Origin && positions > before;

        // A subquery must not be seen to have moved rows among partitions.
        if (positions > MostPositions || growsInLoop || rows.Order.Displacement == Displacement.Subquery)
        {
            rows.Arrange();
        }

        _shape = Shapes.Construct(rows.Shape);
        List<Column> own = _shape.FreeColumns();
        _known = rows.Known.FindAll(known => known.Value.FreeColumns().All(own.Contains) && !known.Value.Contains(MayDifferLater));
        _order = rows.Order with { Stored = rows.Order.IsPending ? (rows.Origin, positions) : null };
        Columns = [.. own.Union(_known.Select(known => known.Column)).Union(_order.Positions)];
    }

    public DatasetId Dataset { get; } = DatasetId.New();

    public IReadOnlyList<Column> Columns { get; }

    public bool IsFreed { get; set; }

    public void Planned(Properties properties)
    {
        Column[] unsettled =
        [
            .. properties.Order.Concat(properties.Ranges).Where(key => MayChange(key.Comparer)).Select(key => key.Column),
            .. (properties.Distribution?.Keys ?? []).Where(key => MayChange(key.Comparer)).Select(key => key.Column),
        ];
        _properties = properties.Rename(column => Columns.Except(unsettled).Contains(column) ? column : null);
    }

    public void Written(PartitionSize[] partitions)
    {
        _bytes = partitions.Sum(partition => partition.Bytes);
        _properties = _properties with
        {
            IsSingle = partitions.Length == 1,
            Distribution = _properties.Distribution is { } known
                ? known with
                {
                    Hash = known.Hash is null ? null : new ShuffleGroup(partitions.Length),
                }
                : null,
        };
    }

    public Relation Open()
    {
        ObjectDisposedException.ThrowIf(IsFreed, typeof(DryadTable<>));

        // Under another culture, strings sort otherwise and keys computed from them may differ.
        bool holds = _culture == CultureInfo.CurrentCulture.Name;
        var node = new TableNode(Dataset, Columns, holds ? _properties : _properties with { Order = [], Ranges = [] }, _bytes);
        return new Relation(node with { Origin = ToString() }, _shape) { Known = holds ? _known : [], Order = _order };
    }

    public override string ToString() => "materialized table";

    /// <summary>Whether a part of a key comes from outside the element, as a captured variable, the time or a random number does.</summary>
    private static bool MayDifferLater(Expression node) =>
        node is CapturedValue
        || (node is MemberExpression or MethodCallExpression && node.FreeColumns().Count == 0 && !Effects.IsPure(node));

    /// <summary>Whether the same comparer may compare otherwise in a later job.</summary>
    private static bool MayChange(CapturedValue? comparer) =>
        comparer?.Value is { } value and not StringComparer && !TypeSurvey.Of(value.GetType()).IsImmutable;
}
