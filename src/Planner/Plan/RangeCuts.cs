using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace DryadNet.Planner.Plan;

/// <summary>
/// The boundaries between range partitions, where the planner knows them. Inputs with equal cuts are co-partitioned, and another
/// input can be placed to match. Only keys whose bytes say all about their order have cuts, so they hold under any culture.
/// </summary>
/// <param name="Type">The type of the key.</param>
/// <param name="Base64">The bytes of the ascending boundaries.</param>
internal sealed record RangeCuts(Type Type, string Base64)
{
    public int Partitions => (Convert.FromBase64String(Base64).Length / RuntimeHelpers.SizeOf(Type.TypeHandle)) + 1;

    /// <summary>The cuts of these boundaries, if the key is of a built-in value type and in its default order.</summary>
    public static RangeCuts? Of(IReadOnlyList<SortKey> keys, object boundaries) =>
        keys is [{ Comparer: null, Descending: false, Column.Type: { IsValueType: true } type }]
        && Effects.IsBuiltIn(type)
        && Nullable.GetUnderlyingType(type) is null
        && boundaries.GetType() == type.MakeArrayType()
            ? new RangeCuts(type, Convert.ToBase64String(BytesOf((Array)boundaries, type)))
            : null;

    public DirectedShuffle ShuffleBy(Column key)
    {
        var boundaries = Array.CreateInstance(Type, Partitions - 1);
        Convert.FromBase64String(Base64).CopyTo(BytesOf(boundaries, Type));
        Expression bucket = Expression.Call(
            StageValue.Ranges,
            nameof(RangeFinder.Find),
            [Type],
            new CapturedValue(boundaries, boundaries.GetType(), "boundaries"),
            key
        );
        return new DirectedShuffle(bucket, new ShuffleGroup(boundaries.Length + 1), [new SortKey(key)]) { Cuts = this };
    }

    private static Span<byte> BytesOf(Array values, Type type) =>
        MemoryMarshal.CreateSpan(ref MemoryMarshal.GetArrayDataReference(values), values.Length * RuntimeHelpers.SizeOf(type.TypeHandle));
}
