namespace DryadNet.Planner.Plan;

/// <summary>Rows that are equal in these keys share a partition.</summary>
/// <param name="Keys">The keys.</param>
/// <param name="Hash">Set if the keys' hash chose the partition, so that another input can be placed to match.</param>
/// <param name="Freedom">What has to be given up for this to hold.</param>
internal sealed record Distribution(IReadOnlyList<KeyColumn> Keys, ShuffleGroup? Hash = null, Freedom? Freedom = null)
{
    /// <summary>Set if the one key's place among known boundaries chose the partition.</summary>
    public RangeCuts? Cuts { get; init; }

    /// <summary>The AssumePartitionedBy that says so, until that has been checked.</summary>
    public string? PromisedBy { get; init; }
}

/// <summary>What is known of how a node's rows lie. Not knowing costs speed, never an answer.</summary>
internal sealed record Properties
{
    public static Properties Unknown { get; } = new();

    public static Properties Single { get; } = new() { IsSingle = true };

    public bool IsSingle { get; init; }

    public Distribution? Distribution { get; init; }

    /// <summary>The order within each partition.</summary>
    public IReadOnlyList<SortKey> Order { get; init; } = [];

    /// <summary>Whether <see cref="Order"/> also holds from each partition to the next.</summary>
    public bool IsOrderGlobal { get; init; }

    /// <summary>The partitions are ranges of these keys, and equal keys share one.</summary>
    public IReadOnlyList<SortKey> Ranges { get; init; } = [];

    public IReadOnlyList<SortKey> GlobalOrder => IsOrderGlobal || IsSingle ? Order : [];

    public static bool StartsWith(IReadOnlyList<SortKey> order, IReadOnlyList<SortKey> prefix) =>
        prefix.Count > 0 && order.Count >= prefix.Count && prefix.Zip(order).All(pair => pair.First.SameAs(pair.Second));

    /// <summary>The leading part of the order, if it brings equal keys together within a partition.</summary>
    public IReadOnlyList<SortKey>? RunsOf(IReadOnlyList<KeyColumn> keys)
    {
        SortKey[] leading = [.. Order.Take(keys.Count)];
        return
            leading.Length > 0
            && keys.All(key => leading.Any(sorted => sorted.Equality?.SameAs(key) == true))
            && leading.All(sorted => keys.Any(key => key.Column == sorted.Column))
            ? leading
            : null;
    }

    /// <summary>What still holds when columns are renamed, and those for which the function gives null are gone.</summary>
    public Properties Rename(Func<Column, Column?> name)
    {
        SortKey[] Leading(IReadOnlyList<SortKey> keys) =>
            [.. keys.TakeWhile(key => name(key.Column) is not null).Select(key => key with { Column = name(key.Column)! })];
        SortKey[] ranges = Leading(Ranges);
        return this with
        {
            Distribution =
                Distribution?.Keys.All(key => name(key.Column) is not null) == true
                    ? Distribution with
                    {
                        Keys = [.. Distribution.Keys.Select(key => key with { Column = name(key.Column)! })],
                    }
                    : null,
            Order = Leading(Order),
            Ranges = ranges.Length == Ranges.Count ? ranges : [],
        };
    }
}
