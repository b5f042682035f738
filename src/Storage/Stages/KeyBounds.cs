using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>Tells a source the bounds of the keys that a join can use, so that it can skip what lies outside them.</summary>
internal static class KeyBounds
{
    public static bool Supports(Type type) => type == typeof(int) || type == typeof(long) || type == typeof(DateOnly);

    /// <typeparam name="T">The type of the field and of the keys, which <see cref="Supports"/> accepts.</typeparam>
    public static ScanRequest Narrow<T>(ScanRequest request, int field, SentKeys keys)
    {
        static object Value(long key) =>
            typeof(T) == typeof(int) ? (object)(int)key
            : typeof(T) == typeof(DateOnly) ? DateOnly.FromDayNumber((int)key)
            : (object)key;

        // Without keys no row is wanted, so any range will do.
        (long least, long greatest) = keys.Least <= keys.Greatest ? (keys.Least, keys.Greatest) : (0, 0);
        return keys == SentKeys.All
            ? request
            : request with
            {
                Conditions = [.. request.Conditions, OneOf.Between(field, Value(least), Value(greatest))],
            };
    }
}
