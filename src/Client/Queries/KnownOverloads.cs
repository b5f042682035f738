using System.Linq.Expressions;
using System.Reflection;

namespace DryadNet.Queries;

/// <summary>
/// The overloads of <see cref="Queryable"/> up to .NET 11. The planner goes by an operator's name, so it would take an overload of a later
/// version for one that it knows.
/// </summary>
internal static class KnownOverloads
{
    /// <exception cref="DryadPlanException">The overload is not one of them.</exception>
    public static void Check(MethodInfo method)
    {
        ParameterInfo[] parameters = (method.IsGenericMethod ? method.GetGenericMethodDefinition() : method).GetParameters();
        string shape = $"({string.Join(',', Array.ConvertAll(parameters[1..], parameter => KindOf(parameter.ParameterType)))})";
        if (!ShapesOf(method.Name).Contains(shape, StringComparison.Ordinal))
        {
            throw new DryadPlanException(
                $"This version of DryadNet does not know {method.Name}({string.Join(", ", parameters.Select(parameter => parameter.Name))}). "
                    + "Upgrade DryadNet, use another overload, or call AsEnumerable before it to run it on the client."
            );
        }
    }

    /// <summary>An s is a sequence, f2 a lambda of two parameters, c a comparer, and T a value of a type parameter.</summary>
    private static string KindOf(Type parameter) =>
        (parameter.IsGenericType ? parameter.GetGenericTypeDefinition() : parameter) switch
        {
            { IsGenericParameter: true } => "T",
            var type when type == typeof(IEnumerable<>) => "s",
            var type when type == typeof(IComparer<>) || type == typeof(IEqualityComparer<>) => "c",
            var type when type == typeof(Expression<>) => $"f{parameter.GenericTypeArguments[0].GenericTypeArguments.Length - 1}",
            var type => type.Name,
        };

    /// <summary>The parameters after the source, for each overload.</summary>
    private static string ShapesOf(string name) =>
        name switch
        {
            "AsQueryable" or "Cast" or "Index" or "OfType" or "Reverse" or "Shuffle" => "()",
            "Select" or "SkipWhile" or "TakeWhile" or "Where" => "(f1) (f2)",
            "SelectMany" => "(f1) (f2) (f1,f2) (f2,f2)",
            "Any" or "Average" or "Count" or "First" or "Last" or "LongCount" or "Single" or "Sum" => "() (f1)",
            "FirstOrDefault" or "LastOrDefault" or "SingleOrDefault" => "() (T) (f1) (f1,T)",
            "All" => "(f1)",
            "Max" or "Min" => "() (c) (f1)",
            "Aggregate" => "(f2) (T,f2) (T,f2,f1)",
            "Contains" => "(T) (T,c)",
            "Append" or "Prepend" => "(T)",
            "DefaultIfEmpty" => "() (T)",
            "Chunk" or "Skip" or "SkipLast" or "TakeLast" => "(Int32)",
            "Take" => "(Int32) (Range)",
            "ElementAt" or "ElementAtOrDefault" => "(Int32) (Index)",
            "Distinct" or "Order" or "OrderDescending" => "() (c)",
            "DistinctBy" or "MaxBy" or "MinBy" or "OrderBy" or "OrderByDescending" or "ThenBy" or "ThenByDescending" => "(f1) (f1,c)",
            "GroupBy" => "(f1) (f1,c) (f1,f1) (f1,f1,c) (f1,f2) (f1,f2,c) (f1,f1,f2) (f1,f1,f2,c)",
            "CountBy" => "(f1,c)",
            "AggregateBy" => "(f1,T,f2,c) (f1,f1,f2,c)",
            "Concat" => "(s)",
            "Zip" => "(s) (s,s) (s,f2)",
            "Except" or "Intersect" or "SequenceEqual" or "Union" => "(s) (s,c)",
            "ExceptBy" or "IntersectBy" or "UnionBy" => "(s,f1) (s,f1,c)",
            "Join" or "LeftJoin" or "RightJoin" or "GroupJoin" => "(s,f1,f1,c) (s,f1,f1,f2) (s,f1,f1,f2,c)",
            "FullJoin" => "(s,f1,f1,c) (s,f1,f1,f2,c)",
            _ => "",
        };
}
