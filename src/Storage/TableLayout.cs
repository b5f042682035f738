using System.Collections.Immutable;

namespace DryadNet.Storage;

/// <summary>How a table's partitions lie. A key is a path of members from the element, such as "Customer.Id", or "" for the element.</summary>
/// <param name="PartitionCount">How many partitions it has.</param>
/// <param name="HashKeys">The keys whose stable hash placed each element; empty if none did.</param>
/// <param name="Order">The keys that the whole table is sorted by; empty if none.</param>
internal sealed record TableLayout(int PartitionCount, ImmutableArray<LayoutKey> HashKeys, ImmutableArray<LayoutKey> Order)
{
    public LayoutRanges? Ranges { get; init; }
}

/// <param name="Key">The key whose place among the boundaries chose each element's partition.</param>
/// <param name="Boundaries">The bytes of the key that starts each partition but the first, in base 64.</param>
internal sealed record LayoutRanges(LayoutKey Key, string Boundaries);

/// <param name="Path">The members that lead to the key.</param>
/// <param name="Form">The planner's name for the type and comparer under which the key was hashed or compared.</param>
/// <param name="Descending">For an order, its direction.</param>
internal sealed record LayoutKey(string Path, string Form, bool Descending = false);
