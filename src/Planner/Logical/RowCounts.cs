using System.Collections;
using DryadNet.Storage;

namespace DryadNet.Planner.Logical;

/// <summary>What is certain of the number of rows before the job runs.</summary>
internal static class RowCounts
{
    public const long Unknown = long.MaxValue;

    /// <summary>Counting up to int.MaxValue is a common way to write an endless sequence.</summary>
    private const int AsGoodAsEndless = 1 << 30;

    /// <summary>The length of a sequence, if it tells without being enumerated.</summary>
    public static long Of(IEnumerable items, Type element)
    {
        if (items is ICollection collection)
        {
            return collection.Count;
        }

        object?[] arguments = [items, 0];
        bool isKnown = (bool)
            typeof(Enumerable).GetMethod(nameof(Enumerable.TryGetNonEnumeratedCount))!.MakeGenericMethod(element).Invoke(null, arguments)!;
        return isKnown && (int)arguments[1]! is < AsGoodAsEndless and var count ? count : Unknown;
    }

    /// <summary>The most rows that a query can have.</summary>
    public static long Most(PlanNode node)
    {
        long most = Unknown;
        for (
            ;
            node is (RowNode and not UnnestNode) or SortNode or WindowNode or RepartitionNode or AggregateNode { Keys.Count: > 0 };
            node = node.Inputs[0]
        )
        {
            most = Math.Min(most, (node as PrefixNode)?.Rows ?? Unknown);
        }

        return Math.Min(
            most,
            node switch
            {
                UploadNode upload => Of(upload.Items, upload.Item.Type),
                ScanNode { Source: RangeSource range } => range.Count,
                _ => Unknown,
            }
        );
    }

    /// <summary>Whether the rows stream from a sequence on the client that may have no end.</summary>
    public static bool MayBeEndless(PlanNode node)
    {
        while (node is RowNode row and not PrefixNode { Rows: < Unknown })
        {
            node = row.Input;
        }

        return node is UploadNode { MayBeEndless: true };
    }
}
