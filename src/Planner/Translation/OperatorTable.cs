using System.Reflection;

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

/// <param name="Family">How it is translated.</param>
/// <param name="Laziness">How far it reads.</param>
/// <param name="Overloads">
/// For an operator of <see cref="Queryable"/>, the parameters after the source of each overload. An s is a sequence, f2 a lambda of two
/// parameters, c a comparer, and T a value of a type parameter.
/// </param>
internal sealed record OperatorEntry(OperatorFamily Family, Laziness Laziness, string Overloads = "")
{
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
                method.DeclaringType == typeof(DryadQueryable)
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

    public static OperatorEntry? Named(string name) =>
        name switch
        {
            "Select" or "Where" => new(OperatorFamily.ElementWise, Laziness.Streams, "(f1) (f2)"),
            "SelectMany" => new(OperatorFamily.ElementWise, Laziness.Streams, "(f1) (f2) (f1,f2) (f2,f2)"),
            "Cast" or "OfType" => new(OperatorFamily.ElementWise, Laziness.Streams, "()"),
            "Concat" => new(OperatorFamily.ElementWise, Laziness.Streams, "(s)"),
            "Append" or "Prepend" => new(OperatorFamily.ElementWise, Laziness.Streams, "(T)"),
            "DefaultIfEmpty" => new(OperatorFamily.ElementWise, Laziness.Streams, "() (T)"),
            "Map" or "FlatMap" => new(OperatorFamily.ElementWise, Laziness.Streams),
            "Apply" or "ApplyPerPartition" => new(OperatorFamily.ElementWise, Laziness.ReadsAll),
            "Take" => new(OperatorFamily.Positional, Laziness.Stops, "(Int32) (Range)"),
            "TakeWhile" => new(OperatorFamily.Positional, Laziness.Stops, "(f1) (f2)"),
            "Zip" => new(OperatorFamily.Positional, Laziness.Stops, "(s) (s,s) (s,f2)"),
            "Chunk" or "Skip" or "SkipLast" => new(OperatorFamily.Positional, Laziness.Streams, "(Int32)"),
            "SkipWhile" => new(OperatorFamily.Positional, Laziness.Streams, "(f1) (f2)"),
            "Index" => new(OperatorFamily.Positional, Laziness.Streams, "()"),
            "SlidingWindow" => new(OperatorFamily.Positional, Laziness.Streams),
            "TakeLast" => new(OperatorFamily.Positional, Laziness.ReadsAll, "(Int32)"),
            "Reverse" or "Shuffle" => new(OperatorFamily.Positional, Laziness.ReadsAll, "()"),
            "GroupBy" => new(
                OperatorFamily.Keyed,
                Laziness.ReadsAll,
                "(f1) (f1,c) (f1,f1) (f1,f1,c) (f1,f2) (f1,f2,c) (f1,f1,f2) (f1,f1,f2,c)"
            ),
            "CountBy" => new(OperatorFamily.Keyed, Laziness.ReadsAll, "(f1,c)"),
            "AggregateBy" => new(OperatorFamily.Keyed, Laziness.ReadsAll, "(f1,T,f2,c) (f1,f1,f2,c)"),
            "FoldBy" => new(OperatorFamily.Keyed, Laziness.ReadsAll),
            "Distinct" => new(OperatorFamily.Keyed, Laziness.Streams, "() (c)"),
            "DistinctBy" => new(OperatorFamily.Keyed, Laziness.Streams, "(f1) (f1,c)"),
            "Union" => new(OperatorFamily.Keyed, Laziness.Streams, "(s) (s,c)"),
            "UnionBy" => new(OperatorFamily.Keyed, Laziness.Streams, "(s,f1) (s,f1,c)"),
            "Except" or "Intersect" => new(OperatorFamily.Keyed, Laziness.StreamsFirst, "(s) (s,c)"),
            "ExceptBy" or "IntersectBy" => new(OperatorFamily.Keyed, Laziness.StreamsFirst, "(s,f1) (s,f1,c)"),
            "Join" or "LeftJoin" or "GroupJoin" => new(OperatorFamily.Keyed, Laziness.StreamsFirst, Joins),
            "FullOuterJoin" => new(OperatorFamily.Keyed, Laziness.StreamsFirst),
            "RightJoin" => new(OperatorFamily.Keyed, Laziness.StreamsSecond, Joins),
            "Order" or "OrderDescending" => new(OperatorFamily.Placing, Laziness.ReadsAll, "() (c)"),
            "OrderBy" or "OrderByDescending" or "ThenBy" or "ThenByDescending" => new(
                OperatorFamily.Placing,
                Laziness.ReadsAll,
                "(f1) (f1,c)"
            ),
            "AsOrdered" or "AsUnordered" => new(OperatorFamily.Placing, Laziness.Streams),
            "Broadcast" or "AssumePartitionedBy" or "AssumeOrderedBy" => new(OperatorFamily.Placing, Laziness.ReadsAll),
            "HashPartition" or "RangePartition" or "RangePartitionAt" or "RoundRobinPartition" => new(
                OperatorFamily.Placing,
                Laziness.ReadsAll
            ),
            "Any" or "First" => new(OperatorFamily.Reducing, Laziness.Stops, "() (f1)"),
            "FirstOrDefault" => new(OperatorFamily.Reducing, Laziness.Stops, "() (T) (f1) (f1,T)"),
            "All" => new(OperatorFamily.Reducing, Laziness.Stops, "(f1)"),
            "Contains" => new(OperatorFamily.Reducing, Laziness.Stops, "(T) (T,c)"),
            "Average" or "Count" or "Last" or "LongCount" or "Single" or "Sum" => new(
                OperatorFamily.Reducing,
                Laziness.ReadsAll,
                "() (f1)"
            ),
            "LastOrDefault" or "SingleOrDefault" => new(OperatorFamily.Reducing, Laziness.ReadsAll, "() (T) (f1) (f1,T)"),
            "Max" or "Min" => new(OperatorFamily.Reducing, Laziness.ReadsAll, "() (c) (f1)"),
            "MaxBy" or "MinBy" => new(OperatorFamily.Reducing, Laziness.ReadsAll, "(f1) (f1,c)"),
            "Aggregate" => new(OperatorFamily.Reducing, Laziness.ReadsAll, "(f2) (T,f2) (T,f2,f1)"),
            "Fold" => new(OperatorFamily.Reducing, Laziness.ReadsAll),
            "ElementAt" or "ElementAtOrDefault" => new(OperatorFamily.Closing, Laziness.Stops, "(Int32) (Index)"),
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
