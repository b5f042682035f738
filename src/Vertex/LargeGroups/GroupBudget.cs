using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>The memory that an operator inside a lambda may use for one of its tables or sorts.</summary>
internal sealed class GroupBudget
{
    /// <summary>What a hash table adds to each entry, with the room that it grows into.</summary>
    private const int EntryOverheadBytes = 32;

    private readonly MemoryMeter _meter = new();

    private GroupBudget(StageProgram program) => Program = program;

    public StageProgram Program { get; }

    /// <summary>Up to three of them are full at a time.</summary>
    public long Bytes => Program.OperatorBytes / 3;

    public bool IsSpent => _meter.Bytes > Bytes;

    /// <summary>Null if the operator has to stay in memory: no attempt is reading it, or its values cannot be stored.</summary>
    public static GroupBudget? For<T>() =>
        StageProgram.Current is { } program && Shipping.Refusal(typeof(T)) is null ? new GroupBudget(program) : null;

    /// <summary>The same for an operator with keys, which must still be equal after they were stored.</summary>
    public static GroupBudget? For<TKey, T>(IEqualityComparer<TKey>? comparer) =>
        KeyTraits.Refusal(typeof(TKey), comparer) is null && (comparer is not null || !MayBeAnything(typeof(TKey)))
            ? For<(TKey, T)>()
            : null;

    /// <summary>The rank that brings equal keys together.</summary>
    public static ulong RankOf<TKey>(TKey key, IEqualityComparer<TKey>? comparer) =>
        key is null ? 0 : (ulong)(uint)(comparer ?? EqualityComparer<TKey>.Default).GetHashCode(key) << 32;

    /// <summary>Charges a value that the operator keeps.</summary>
    public void Charge<T>(T value)
    {
        _meter.Count(in value);
        _meter.Bytes += (2 * Unsafe.SizeOf<T>()) + EntryOverheadBytes;
    }

    private static bool MayBeAnything(Type key) => key == typeof(object) || key.IsInterface;
}
