using System.Linq.Expressions;
using DryadNet.Operators;

namespace DryadNet;

public static partial class DryadQueryable
{
    /// <summary>Names the jobs that run this query, for <c>dryad jobs</c> and the job browser.</summary>
    /// <remarks>It may stand anywhere in a query, and changes neither its plan nor its order. Of several names the last counts.</remarks>
    /// <param name="source">The query.</param>
    /// <param name="name">Any text of 1 to 200 characters that is not blank.</param>
    public static IQueryable<T> Named<T>(this IQueryable<T> source, string name) =>
        AddName(source, name, new Func<IQueryable<T>, string, IQueryable<T>>(Named));

    /// <summary>Names the jobs that run this sorted query, which ThenBy may go on to sort.</summary>
    /// <param name="source">The query.</param>
    /// <param name="name">Any text of 1 to 200 characters that is not blank.</param>
    public static IOrderedQueryable<T> Named<T>(this IOrderedQueryable<T> source, string name) =>
        (IOrderedQueryable<T>)AddName(source, name, new Func<IOrderedQueryable<T>, string, IOrderedQueryable<T>>(Named));

    /// <summary>The query with this name, if there is one.</summary>
    internal static IQueryable<T> NamedAs<T>(this IQueryable<T> source, string? name) => name is null ? source : source.Named(name);

    private static IQueryable<T> AddName<T>(IQueryable<T> source, string name, Delegate overload)
    {
        ArgumentNullException.ThrowIfNull(source);
        ArgumentNullException.ThrowIfNull(name);
        if (!QueryNames.IsValid(name))
        {
            throw new ArgumentException($"A name must have 1 to {QueryNames.MostChars} characters, and must not be blank.", nameof(name));
        }

        return WrappedProvider.Of(source) is { } provider
            ? provider.CreateQuery<T>(Call(source, overload, [Expression.Constant(name)]))
            : source;
    }
}
