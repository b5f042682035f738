using System.Linq.Expressions;
using DryadNet.Operators;

namespace DryadNet;

public static partial class DryadQueryable
{
    /// <summary>Names the jobs that run this query, for <c>dryad jobs</c> and the job browser.</summary>
    /// <remarks>It may stand anywhere in a query, and changes neither its plan nor its order. Of several names the last counts.</remarks>
    /// <param name="source">The query.</param>
    /// <param name="name">Any text of 1 to 200 characters that is not blank.</param>
    public static IQueryable<T> Named<T>(this IQueryable<T> source, string name)
    {
        ArgumentNullException.ThrowIfNull(source);
        ArgumentNullException.ThrowIfNull(name);
        if (!QueryNames.IsValid(name))
        {
            throw new ArgumentException($"A name must have 1 to {QueryNames.MostChars} characters, and must not be blank.", nameof(name));
        }

        return WrappedProvider.Of(source) is { } provider
            ? provider.CreateQuery<T>(Call(source, Named<T>, [Expression.Constant(name)]))
            : source;
    }

    /// <summary>The query with this name, if there is one.</summary>
    internal static IQueryable<T> NamedAs<T>(this IQueryable<T> source, string? name) => name is null ? source : source.Named(name);
}
