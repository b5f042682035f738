using System.Reflection;
using static DryadNet.Planner.Translation.OperatorTraits;

namespace DryadNet.Planner.Translation;

/// <summary>Which part of the <see cref="Translator"/> knows an operator.</summary>
internal enum OperatorFamily
{
    ElementWise,
    Positional,
    Keyed,
    Placing,

    /// <summary>A closing operator that one state computes, also for each group.</summary>
    Reducing,

    /// <summary>A closing operator that needs the positions of the rows.</summary>
    Closing,

    /// <summary>It is written in terms of others before a query is translated.</summary>
    Rewritten,
}

/// <summary>Where LINQ to Objects may leave elements of an operator's inputs unread, and so never meets what they throw.</summary>
internal enum Laziness
{
    ReadsAll,

    /// <summary>It may stop by itself.</summary>
    Stops,

    /// <summary>It stops when its consumer does.</summary>
    Streams,

    /// <summary>It streams its first input, and reads all of the second.</summary>
    StreamsFirst,
    StreamsSecond,
}

/// <summary>What else LINQ to Objects does that decides which lambdas it calls, and when.</summary>
[Flags]
internal enum OperatorTraits
{
    None = 0,

    /// <summary>It is done with its input before it gives the first element.</summary>
    Buffers = 1,

    /// <summary>A Select on its result can jump to an element without calling the selector for those before.</summary>
    Seekable = 2,

    /// <summary>With no lambda, it jumps over the elements that it does not need if its source is seekable.</summary>
    Seeks = 4,

    /// <summary>It calls a selector only for the one element that it returns, whatever the source.</summary>
    PicksOne = 8,

    /// <summary>It speaks to the planner, and is its input to LINQ.</summary>
    Hint = 16,
}

/// <param name="Family">How it is translated.</param>
/// <param name="Laziness">How far it reads.</param>
/// <param name="Overloads">
/// For an operator of <see cref="Queryable"/>, the parameters after the source of each overload. An s is a sequence, f2 a lambda of two
/// parameters, c a comparer, and T a value of a type parameter.
/// </param>
internal sealed record OperatorEntry(OperatorFamily Family, Laziness Laziness, string Overloads = "")
{
    public OperatorTraits Traits { get; init; }

    /// <param name="input">Which of its inputs.</param>
    /// <param name="isStopped">Whether the operator's own consumer may stop early.</param>
    public bool MayStop(int input, bool isStopped) =>
        Laziness switch
        {
            Laziness.Stops => true,
            Laziness.Streams => isStopped,
            Laziness.StreamsFirst => isStopped && input == 0,
            Laziness.StreamsSecond => isStopped && input == 1,
            _ => false,
        };
}

/// <summary>The operators of DryadNet, and those of <see cref="Queryable"/> up to .NET 11. An overload of a later version is refused.</summary>
internal static class OperatorTable
{
    private const string Joins = "(s,f1,f1,c) (s,f1,f1,f2) (s,f1,f1,f2,c)";

    /// <exception cref="DryadPlanException">The overload is not in the table.</exception>
    public static OperatorEntry Of(MethodInfo method)
    {
        ParameterInfo[] parameters = (method.IsGenericMethod ? method.GetGenericMethodDefinition() : method).GetParameters();
        return
            Named(method.Name) is { } entry
            && (
                method.DeclaringType?.Namespace == typeof(DryadQueryable).Namespace
                || entry.Overloads.Contains(
                    $"({string.Join(',', Array.ConvertAll(parameters[1..], parameter => KindOf(parameter.ParameterType)))})",
                    StringComparison.Ordinal
                )
            )
            ? entry
            : throw new DryadPlanException(
                $"This version of DryadNet does not know {method.Name}({string.Join(", ", parameters.Select(parameter => parameter.Name))}). "
                    + "Upgrade DryadNet, use another overload, or call AsEnumerable before it to run it on the client."
            );
    }

    public static bool Has(string name, OperatorTraits trait) => Named(name)?.Traits.HasFlag(trait) == true;

    public static OperatorEntry? Named(string name) =>
        name switch
        {
            "Select" or "Where" => new(OperatorFamily.ElementWise, Laziness.Streams, "(f1) (f2)"),
            "SelectMany" => new(OperatorFamily.ElementWise, Laziness.Streams, "(f1) (f2) (f1,f2) (f2,f2)") { Traits = Seekable },
            "Cast" => new(OperatorFamily.ElementWise, Laziness.Streams, "()") { Traits = Seekable },
            "OfType" => new(OperatorFamily.ElementWise, Laziness.Streams, "()"),
            "Concat" => new(OperatorFamily.ElementWise, Laziness.Streams, "(s)") { Traits = Seekable },
            "Append" or "Prepend" => new(OperatorFamily.ElementWise, Laziness.Streams, "(T)") { Traits = Seekable },
            "DefaultIfEmpty" => new(OperatorFamily.ElementWise, Laziness.Streams, "() (T)") { Traits = Seekable },
            "Map" or "FlatMap" or "MapAsync" or "MapBatches" => new(OperatorFamily.ElementWise, Laziness.Streams),
            "Apply" or "ApplyPerPartition" or "ForEach" => new(OperatorFamily.ElementWise, Laziness.ReadsAll),
            "Take" => new(OperatorFamily.Positional, Laziness.Stops, "(Int32) (Range)") { Traits = Seekable },
            "TakeWhile" => new(OperatorFamily.Positional, Laziness.Stops, "(f1) (f2)"),
            "Zip" => new(OperatorFamily.Positional, Laziness.Stops, "(s) (s,s) (s,f2)"),
            "Chunk" => new(OperatorFamily.Positional, Laziness.Streams, "(Int32)"),
            "Skip" => new(OperatorFamily.Positional, Laziness.Streams, "(Int32)") { Traits = Seekable | Seeks },
            "SkipLast" => new(OperatorFamily.Positional, Laziness.Streams, "(Int32)") { Traits = Seeks },
            "SkipWhile" => new(OperatorFamily.Positional, Laziness.Streams, "(f1) (f2)"),
            "Index" => new(OperatorFamily.Positional, Laziness.Streams, "()"),
            "SlidingWindow" or "Sample" => new(OperatorFamily.Positional, Laziness.Streams),
            "TakeLast" => new(OperatorFamily.Positional, Laziness.ReadsAll, "(Int32)") { Traits = Buffers | Seeks },
            "Reverse" or "Shuffle" => new(OperatorFamily.Positional, Laziness.ReadsAll, "()") { Traits = Buffers | Seekable },
            "GroupBy" => new(
                OperatorFamily.Keyed,
                Laziness.ReadsAll,
                "(f1) (f1,c) (f1,f1) (f1,f1,c) (f1,f2) (f1,f2,c) (f1,f1,f2) (f1,f1,f2,c)"
            )
            {
                Traits = Buffers | Seekable,
            },
            "CountBy" => new(OperatorFamily.Keyed, Laziness.ReadsAll, "(f1,c)") { Traits = Buffers },
            "AggregateBy" => new(OperatorFamily.Keyed, Laziness.ReadsAll, "(f1,T,f2,c) (f1,f1,f2,c)") { Traits = Buffers },
            "FoldBy" => new(OperatorFamily.Keyed, Laziness.ReadsAll) { Traits = Buffers },
            "Window" => new(OperatorFamily.Keyed, Laziness.ReadsAll) { Traits = Buffers },
            "Distinct" => new(OperatorFamily.Keyed, Laziness.Streams, "() (c)") { Traits = Seekable },
            "DistinctBy" => new(OperatorFamily.Keyed, Laziness.Streams, "(f1) (f1,c)"),
            "Union" => new(OperatorFamily.Keyed, Laziness.Streams, "(s) (s,c)") { Traits = Seekable },
            "UnionBy" => new(OperatorFamily.Keyed, Laziness.Streams, "(s,f1) (s,f1,c)"),
            "Except" or "Intersect" => new(OperatorFamily.Keyed, Laziness.StreamsFirst, "(s) (s,c)"),
            "ExceptBy" or "IntersectBy" => new(OperatorFamily.Keyed, Laziness.StreamsFirst, "(s,f1) (s,f1,c)"),
            "Join" or "LeftJoin" or "GroupJoin" => new(OperatorFamily.Keyed, Laziness.StreamsFirst, Joins),
            "FullOuterJoin" => new(OperatorFamily.Keyed, Laziness.StreamsFirst),
            "RightJoin" => new(OperatorFamily.Keyed, Laziness.StreamsSecond, Joins),
            "Order" or "OrderDescending" => new(OperatorFamily.Placing, Laziness.ReadsAll, "() (c)") { Traits = Buffers | Seekable },
            "OrderBy" or "OrderByDescending" or "ThenBy" or "ThenByDescending" => new(
                OperatorFamily.Placing,
                Laziness.ReadsAll,
                "(f1) (f1,c)"
            )
            {
                Traits = Buffers | Seekable,
            },
            "AsOrdered" or "AsUnordered" => new(OperatorFamily.Placing, Laziness.Streams) { Traits = Hint },
            "Broadcast" => new(OperatorFamily.Placing, Laziness.ReadsAll) { Traits = Hint },
            "AssumePartitionedBy" or "AssumeOrderedBy" => new(OperatorFamily.Placing, Laziness.ReadsAll),
            "HashPartition" or "RangePartition" or "RangePartitionAt" or "RoundRobinPartition" => new(
                OperatorFamily.Placing,
                Laziness.ReadsAll
            ),
            "Any" => new(OperatorFamily.Reducing, Laziness.Stops, "() (f1)") { Traits = Seeks },
            "First" => new(OperatorFamily.Reducing, Laziness.Stops, "() (f1)"),
            "FirstOrDefault" => new(OperatorFamily.Reducing, Laziness.Stops, "() (T) (f1) (f1,T)"),
            "All" => new(OperatorFamily.Reducing, Laziness.Stops, "(f1)"),
            "Contains" => new(OperatorFamily.Reducing, Laziness.Stops, "(T) (T,c)"),
            "Average" or "Count" or "LongCount" or "Single" or "Sum" => new(OperatorFamily.Reducing, Laziness.ReadsAll, "() (f1)"),
            "Last" => new(OperatorFamily.Reducing, Laziness.ReadsAll, "() (f1)") { Traits = PicksOne },
            "LastOrDefault" => new(OperatorFamily.Reducing, Laziness.ReadsAll, "() (T) (f1) (f1,T)") { Traits = PicksOne },
            "SingleOrDefault" => new(OperatorFamily.Reducing, Laziness.ReadsAll, "() (T) (f1) (f1,T)"),
            "Max" or "Min" => new(OperatorFamily.Reducing, Laziness.ReadsAll, "() (c) (f1)"),
            "MaxBy" or "MinBy" => new(OperatorFamily.Reducing, Laziness.ReadsAll, "(f1) (f1,c)"),
            "Aggregate" => new(OperatorFamily.Reducing, Laziness.ReadsAll, "(f2) (T,f2) (T,f2,f1)"),
            "Percentile" or "ApproximatePercentile" or "ApproximateDistinctCount" or "StandardDeviation" => new(
                OperatorFamily.Reducing,
                Laziness.ReadsAll
            ),
            "Fold" => new(OperatorFamily.Reducing, Laziness.ReadsAll),
            "ElementAt" or "ElementAtOrDefault" => new(OperatorFamily.Closing, Laziness.Stops, "(Int32) (Index)") { Traits = PicksOne },
            "SequenceEqual" => new(OperatorFamily.Closing, Laziness.Stops, "(s) (s,c)"),
            "AsQueryable" => new(OperatorFamily.Rewritten, Laziness.Streams, "()"),
            "FullJoin" => new(OperatorFamily.Rewritten, Laziness.StreamsFirst, "(s,f1,f1,c) (s,f1,f1,f2,c)"),
            _ => null,
        };

    private static string KindOf(Type parameter) =>
        (parameter.IsGenericType ? parameter.GetGenericTypeDefinition() : parameter) switch
        {
            { IsGenericParameter: true } => "T",
            var type when type == typeof(IEnumerable<>) => "s",
            var type when type == typeof(IComparer<>) || type == typeof(IEqualityComparer<>) => "c",
            var type when type == typeof(Expression<>) => $"f{parameter.GenericTypeArguments[0].GenericTypeArguments.Length - 1}",
            var type => type.Name,
        };
}
