using DryadNet.Operators;

namespace DryadNet;

public static partial class DryadQueryable
{
    /// <summary>Directly after a file source: each element with where it came from.</summary>
    /// <remarks>On a query of no context, the uri is empty and the position counts the elements.</remarks>
    public static IQueryable<Sourced<T>> WithSource<T>(this IQueryable<T> source)
    {
        ArgumentNullException.ThrowIfNull(source);
        if (WrappedProvider.Of(source) is not { } provider)
        {
            return Enumerable.Select(source, (value, index) => new Sourced<T>(value, "", index + 1L)).AsQueryable();
        }

        return
            QueryNames.Before(provider.Unwrap(source.Expression)) is QueryRoot { Source: IFileSource files } root
            && files.WithSource<T>() is { } sourced
            ? provider
                .CreateQuery<Sourced<T>>(new QueryRoot(root.Owner, sourced, typeof(Sourced<T>)))
                .NamedAs(QueryNames.Of(source.Expression))
            : throw new DryadPlanException(
                "WithSource must come directly after a source of files, such as ReadLines or ReadCsv. Move it there."
            );
    }

    /// <summary>Directly after ReadCsv, ReadJsonLines or ReadJson: every record, as its value or as why it has none.</summary>
    /// <remarks>On a query of no context, every element is a value.</remarks>
    public static IQueryable<ReadResult<T>> WithErrors<T>(this IQueryable<T> source)
    {
        ArgumentNullException.ThrowIfNull(source);
        if (WrappedProvider.Of(source) is not { } provider)
        {
            return Enumerable.Select(source, value => new ReadResult<T>(value, null)).AsQueryable();
        }

        return
            QueryNames.Before(provider.Unwrap(source.Expression)) is QueryRoot { Source: IFileSource files } root
            && files.WithErrors<T>() is { } results
            ? provider
                .CreateQuery<ReadResult<T>>(new QueryRoot(root.Owner, results, typeof(ReadResult<T>)))
                .NamedAs(QueryNames.Of(source.Expression))
            : throw new DryadPlanException("WithErrors must come directly after ReadCsv, ReadJsonLines or ReadJson. Move it there.");
    }
}
