namespace DryadNet.Vertex;

/// <summary>LINQ's own words for what its closing operators throw.</summary>
internal static class LinqErrors
{
    public static T NoElements<T>(bool hasPredicate) =>
        throw new InvalidOperationException(hasPredicate ? "Sequence contains no matching element" : "Sequence contains no elements");

    public static T MoreThanOne<T>(bool hasPredicate) =>
        throw new InvalidOperationException(
            hasPredicate ? "Sequence contains more than one matching element" : "Sequence contains more than one element"
        );

    public static T OutOfRange<T>(string parameter) => throw new ArgumentOutOfRangeException(parameter);

    public static T NullKey<T>(string parameter) => throw new ArgumentNullException(parameter);
}
