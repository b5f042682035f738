namespace DryadNet.Planner.Plan;

internal enum FrameKind
{
    All,
    Running,
    Rows,
    Within,
}

/// <summary>Some rows of a window, and what is aggregated over them.</summary>
/// <param name="Kind">Which rows.</param>
/// <param name="Before">How far it reaches back, in rows or for a frame by time in ticks.</param>
/// <param name="After">How many rows it reaches ahead.</param>
/// <param name="Time">For a frame by time, the column with the ticks.</param>
internal sealed record WindowFrame(FrameKind Kind, long Before = 0, long After = 0, Column? Time = null)
{
    /// <summary>Grows until translation ends.</summary>
    public IReadOnlyList<Aggregation> Aggregations { get; init; } = [];

    public bool Slides => Kind is FrameKind.Rows or FrameKind.Within;
}

/// <summary>The row that is so many places later in the window, or earlier, as Lead and Lag see it.</summary>
/// <param name="Offset">Negative for an earlier row.</param>
/// <param name="Exists">Says whether the window has that row. If not, the bindings are zero.</param>
/// <param name="Bindings">Its columns. Grows until translation ends.</param>
internal sealed record WindowNeighbour(long Offset, Column Exists, IReadOnlyList<Binding> Bindings);

/// <summary>The columns that are computed for each row from the other rows of its window.</summary>
/// <param name="Keys">Rows that are equal in these share a window.</param>
/// <param name="RowNumber">Counts the rows of a window from 1.</param>
/// <param name="Neighbours">For Lag and Lead.</param>
/// <param name="Frames">With their aggregates.</param>
internal sealed record WindowFunctions(
    IReadOnlyList<KeyColumn> Keys,
    Column RowNumber,
    IReadOnlyList<WindowNeighbour> Neighbours,
    IReadOnlyList<WindowFrame> Frames
)
{
    /// <summary>The most rows that partitions hand one another, beyond which it is cheaper to keep each window in one.</summary>
    private const long FarthestSharedReach = 8192;

    public Column Rank { get; init; } = Expression.Parameter(typeof(long), "rank");

    public Column DenseRank { get; init; } = Expression.Parameter(typeof(long), "denseRank");

    /// <summary>Neighbouring rows that compare as equal in these share a rank. With none, no ranks are computed.</summary>
    public IReadOnlyList<SortKey> Ties { get; init; } = [];

    /// <summary>How many rows before its own a row looks at, apart from frames by time.</summary>
    public long Behind => Offsets.Max(offset => -offset);

    public long Ahead => Offsets.Max();

    /// <summary>Whether a window can be computed in parts, each of which is told what it needs of the others.</summary>
    public bool CanSplit => Math.Max(Behind, Ahead) <= FarthestSharedReach && Cumulative.All(aggregation => aggregation.Merge is not null);

    /// <summary>The aggregations that start with the window's first row.</summary>
    public IEnumerable<Aggregation> Cumulative => Frames.Where(frame => !frame.Slides).SelectMany(frame => frame.Aggregations);

    public IEnumerable<Column> Defines =>
        [
            RowNumber,
            Rank,
            DenseRank,
            .. Neighbours.SelectMany(neighbour => neighbour.Bindings.Select(binding => binding.To).Append(neighbour.Exists)),
            .. Frames.SelectMany(frame => frame.Aggregations).Select(aggregation => aggregation.State),
        ];

    /// <summary>The columns of the input that they read.</summary>
    public IEnumerable<Column> Reads =>
        Keys.Select(key => key.Column)
            .Union(Ties.Select(key => key.Column))
            .Union(Neighbours.SelectMany(neighbour => neighbour.Bindings).Select(binding => binding.From))
            .Union(Frames.Select(frame => frame.Time).OfType<Column>())
            .Union(Frames.SelectMany(frame => frame.Aggregations).SelectMany(aggregation => aggregation.Reads));

    private IEnumerable<long> Offsets =>
        [
            0,
            .. Neighbours.Select(neighbour => neighbour.Offset),
            .. Frames.Where(frame => frame.Kind == FrameKind.Rows).SelectMany(frame => (long[])[-frame.Before, frame.After]),
        ];

    public WindowFunctions OnlyNeeded(Func<Column, bool> isNeeded) =>
        this with
        {
            Ties = isNeeded(Rank) || isNeeded(DenseRank) ? Ties : [],
            Neighbours =
            [
                .. Neighbours
                    .Select(neighbour => neighbour with { Bindings = [.. neighbour.Bindings.Where(binding => isNeeded(binding.To))] })
                    .Where(neighbour => neighbour.Bindings.Count > 0 || isNeeded(neighbour.Exists)),
            ],
            Frames =
            [
                .. Frames
                    .Select(frame =>
                        frame with
                        {
                            Aggregations = [.. frame.Aggregations.Where(aggregation => isNeeded(aggregation.State))],
                        }
                    )
                    .Where(frame => frame.Aggregations.Count > 0),
            ],
        };
}
