namespace DryadNet.Planner.Physical;

/// <summary>
/// A window's rows are sorted by its keys and then by its order. If its functions can be computed in parts, that is a sort of the whole
/// input into even ranges, so that one huge window is spread like any other rows. Otherwise each window goes to one partition.
/// </summary>
internal sealed partial class Placement
{
    /// <summary>The hashes that earlier windows were sorted by, so that a later one with the same keys finds its rows sorted.</summary>
    private readonly Dictionary<Column, IReadOnlyList<KeyColumn>> _windowHashes = [];

    protected override PlanNode Visit(WindowNode window)
    {
        WindowFunctions functions = window.Functions;
        (PlanNode input, bool spans) = functions.Keys.Count > 0 ? SortByWindow(window) : (window.Input, functions.CanSplit);
        input = spans || functions.Keys.Count > 0 ? input : Single(input);
        Properties known = PropertiesOf(input);
        known = window.Position is null ? known : known with { Order = [.. known.Order, new SortKey(window.Position)] };
        var placed = new PartitionWindowNode(input, functions) { Origin = window.Origin };
        if (!spans || known.IsSingle)
        {
            return With(placed, known);
        }

        input = StoreAsItLies(input);
        PlanNode edges = With(new WindowEdgesNode(input, functions, placed.Mark) { Origin = window.Origin }, Properties.Unknown);
        return With(
            placed with
            {
                Input = input,
                Edges = Gather(edges),
            },
            new Properties { Order = known.GlobalOrder, IsOrderGlobal = true }
        );
    }

    /// <summary>Any order will do that finds two keys equal exactly if they are.</summary>
    private static SortKey OrderOf(KeyColumn key) =>
        new(key.Column, key.Comparer ?? (key.Column.Type == typeof(string) ? CapturedValue.Of(StringComparer.Ordinal, "comparer") : null));

    /// <returns>The sorted rows, and whether a window may span partitions.</returns>
    private (PlanNode Rows, bool Spans) SortByWindow(WindowNode window)
    {
        IReadOnlyList<KeyColumn> keys = window.Functions.Keys;
        (PlanNode input, Column? hash) =
            keys is [var only] && OrderOf(only).IsTotal && only.Column.Type != typeof(Utf8Text) ? (window.Input, null) : Hashed(window);
        SortKey[] order =
        [
            .. hash is null ? [] : new[] { new SortKey(hash) },
            .. keys.Select(OrderOf),
            .. window.Order.Where(key => key.Comparer is not null || !keys.Any(new KeyColumn(key.Column).SameAs)),
        ];
        if (window.Functions.CanSplit && (Properties.StartsWith(PropertiesOf(input).GlobalOrder, order) || !TryRelyOn(input, keys)))
        {
            return (Visit(new SortNode(input, order) { Origin = window.Origin }), true);
        }

        input = Checked(Together(input, keys));
        Properties known = PropertiesOf(input);
        return (
            Optimizes && Properties.StartsWith(known.Order, order)
                ? input
                : With(new PartitionSortNode(input, order) { Origin = window.Origin }, known with { Order = order, IsOrderGlobal = false }),
            false
        );
    }

    /// <summary>Texts and keys of several parts often start alike. A hash in front of them lets a radix sort tell them apart.</summary>
    private (PlanNode Rows, Column Hash) Hashed(WindowNode window)
    {
        IReadOnlyList<KeyColumn> keys = window.Functions.Keys;
        if (
            PropertiesOf(window.Input).Order is [{ Column: var first }, ..]
            && _windowHashes.TryGetValue(first, out IReadOnlyList<KeyColumn>? earlier)
            && earlier.Count == keys.Count
            && earlier.Zip(keys).All(pair => pair.First.SameAs(pair.Second))
        )
        {
            return (window.Input, first);
        }

        Column hash = Expression.Parameter(typeof(ulong), "hash");
        _windowHashes[hash] = keys;
        return (Passing(new KeyHashNode(window.Input, hash, keys) { IsStable = true, Origin = window.Origin }), hash);
    }
}
