using System.Linq.Expressions;
using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>The hashes that an approximate distinct count takes, which are the same in every process.</summary>
internal static class DistinctHash
{
    /// <summary>From the stable hash of a key that is not null. The lowest bit is set, so that no hash is zero.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ulong OfValue(ulong stable) => (stable ^ 0x6A09E667F3BCC908) | 1;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ulong OfText(Utf8Text text) => text.IsNull ? 1 : OfValue(text.Hash());

    /// <summary>Why keys of this type cannot be counted, if they cannot.</summary>
    public static string? Refusal(Type key, object? comparer) =>
        KeyTraits.IsDefault(key, comparer) ? KeyTraits.StableHashRefusal(key)
        : KeyTraits.IsStable(key, comparer) ? null
        : "its comparer has no hash that is the same in every process. Use a StringComparer, or implement IStableHashComparer";

    /// <summary>
    /// A number that tells which nullable parts of a key have a value. The stable hash takes null for zero, which would count
    /// (1, null) and (1, false) as one.
    /// </summary>
    public static Expression? Presence(Expression key, int depth = 0)
    {
        var shape = KeyShape.Of(key.Type);
        Expression[] parts = shape.Kind switch
        {
            KeyKind.Nullable => [Presence(Expression.Property(key, nameof(Nullable<>.Value)), depth) ?? Expression.Constant(0UL)],
            KeyKind.Fields when depth < 4 =>
            [
                .. shape.Fields.Select(field => Presence(Expression.Field(key, field), depth + 1)).OfType<Expression>(),
            ],
            _ => [],
        };
        if (parts.Length == 0)
        {
            return null;
        }

        Expression all = parts.Aggregate(
            (Expression)Expression.Constant(1UL),
            (hash, part) => Expression.Call(typeof(StableHash), nameof(StableHash.Combine), null, hash, part)
        );
        Expression hasValue =
            shape.Kind == KeyKind.Nullable ? Expression.Property(key, nameof(Nullable<>.HasValue))
            : key.Type.IsValueType ? Expression.Constant(true)
            : Expression.ReferenceNotEqual(key, Expression.Constant(null));
        return Expression.Condition(hasValue, all, Expression.Constant(0UL));
    }
}

/// <summary>The <see cref="DistinctHash"/> of keys of any type.</summary>
internal static class DistinctHash<T>
{
    private static readonly Func<T, ulong>? Presence = CompilePresence();
    private static readonly KeyComparer<T> Default = new(null, distributed: true);
    private static readonly ConditionalWeakTable<IEqualityComparer<T>, KeyComparer<T>> Comparers = [];

    public static ulong Of(T key, IEqualityComparer<T>? comparer) =>
        key is null ? 1
        : comparer is not null && !ReferenceEquals(comparer, EqualityComparer<T>.Default)
            ? DistinctHash.OfValue(Comparers.GetValue(comparer, given => new KeyComparer<T>(given, distributed: true)).Route(key))
        : DistinctHash.OfValue(Presence is null ? Default.Route(key) : StableHash.Combine(Default.Route(key), Presence(key)));

    private static Func<T, ulong>? CompilePresence()
    {
        ParameterExpression key = Expression.Parameter(typeof(T));
        Expression value = Nullable.GetUnderlyingType(typeof(T)) is null ? key : Expression.Property(key, nameof(Nullable<>.Value));
        return DistinctHash.Presence(value) is { } presence ? Expression.Lambda<Func<T, ulong>>(presence, key).Compile() : null;
    }
}
