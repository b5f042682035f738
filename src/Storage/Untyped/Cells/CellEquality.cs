using System.Collections;
using DryadNet.Vertex;

namespace DryadNet.Storage.Untyped;

/// <summary>
/// Compares the values of cells. Collections are equal if their items are, and whole numbers if their values are, since one file may hold
/// as an int what another holds as a long.
/// </summary>
internal sealed class CellEquality : IEqualityComparer<object>
{
    private const double LongLimit = 9223372036854775808.0;

    public static CellEquality Comparer { get; } = new();

    public static bool AreEqual(object? left, object? right) =>
        (Normal(left), Normal(right)) switch
        {
            (string one, var other) => one.Equals(other as string, StringComparison.Ordinal),
            (IDictionary one, IDictionary other) => one.Count == other.Count
                && one.Keys.Cast<object>().All(key => other.Contains(key) && AreEqual(one[key], other[key])),
            (IEnumerable one and not IDictionary, IEnumerable other and not (string or IDictionary)) => one.Cast<object>()
                .SequenceEqual(other.Cast<object>(), Comparer),
            var (one, other) => object.Equals(one, other),
        };

    /// <summary>The same in every process. A value of the program's own type adds nothing.</summary>
    public static ulong Hash(object? value) =>
        Normal(value) switch
        {
            null => 0,
            string text => StableHash.OfKey(text),
            long number => StableHash.OfKey(number),
            IStableHash own => own.GetStableHash(),
            IDictionary map => (ulong)map.Count,
            IEnumerable items => items.Cast<object?>().Aggregate(1UL, (hash, item) => StableHash.Combine(hash, Hash(item))),
            var other => KeyTraits.Refusal(other.GetType(), null) is null ? KeyHasher<object>.Hash(other, isLocal: false, depth: 0) : 0,
        };

    /// <summary>A whole number as a long, a decimal without zeros at its end, and any other value as it is.</summary>
    public static object? Normal(object? value) =>
        value switch
        {
            null or string or long => value,
            int or short or sbyte or byte or ushort or uint or ulong and not > (ulong)long.MaxValue => Convert.ToInt64(value, null),
            double number when double.IsInteger(number) && Math.Abs(number) < LongLimit => (long)number,
            float number when float.IsInteger(number) && Math.Abs(number) < LongLimit => (long)number,
            decimal number => decimal.IsInteger(number) && Math.Abs(number) <= long.MaxValue
                ? (long)number
                : (object)(number / 1.0000000000000000000000000000m),
            _ => value,
        };

    bool IEqualityComparer<object>.Equals(object? x, object? y) => AreEqual(x, y);

    int IEqualityComparer<object>.GetHashCode(object obj) => (int)Hash(obj);
}
