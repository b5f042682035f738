using System.Buffers;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace DryadNet.Vertex;

/// <summary>The values of a captured collection, hashed so that every row can look for one. Nothing changes it while a job runs.</summary>
internal abstract class ValueSet
{
    public abstract int Count { get; }

    /// <summary>Whether values that are in the set equal one of <see cref="Values"/> by the type's own equality.</summary>
    public abstract bool IsExact { get; }

    public abstract System.Collections.IEnumerable Values { get; }
}

/// <inheritdoc/>
internal sealed class ValueSet<T> : ValueSet
{
    private const int LongestOnStack = 256;
    private const int LargestTextTable = 1_000_000;

    private readonly HashSet<T> _values;

    /// <summary>For strings that are compared ordinally: those that fit inside a <see cref="Utf8Text"/>, in open addressing.</summary>
    private readonly ulong[]? _shortTexts;

    public ValueSet(HashSet<T> values)
    {
        _values = values;
        _shortTexts = values is HashSet<string?> { Count: <= LargestTextTable } strings && IsExact ? ShortTexts(strings) : null;
    }

    public override int Count => _values.Count;

    public override bool IsExact => KeyTraits.IsDefault(typeof(T), _values.Comparer);

    public override System.Collections.IEnumerable Values => _values;

    public bool Contains(T value) => _values.Contains(value);

    /// <summary><see cref="Contains"/> for a set of strings, without making a string.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public bool ContainsText(Utf8Text text) =>
        _shortTexts is null || text.IsBorrowed || text.IsNull ? ContainsDecoded(text) : !SlotOf(_shortTexts, text).IsNull;

    private static ulong[]? ShortTexts(HashSet<string?> strings)
    {
        ulong[] table = new ulong[2 * System.Numerics.BitOperations.RoundUpToPowerOf2((uint)Math.Max(2 * strings.Count, 256))];
        Span<byte> bytes = stackalloc byte[Utf8Text.MaxInlineBytes];
        foreach (string value in strings.OfType<string>())
        {
            OperationStatus status = System.Text.Unicode.Utf8.FromUtf16(value, bytes, out _, out int length, false);
            if (status == OperationStatus.InvalidData)
            {
                // Half a surrogate pair, which a substring may have too.
                return null;
            }

            if (status == OperationStatus.Done)
            {
                var text = Utf8Text.CopyInline(bytes[..length]);
                SlotOf(table, text) = text;
            }
        }

        return table;
    }

    /// <summary>The slot that has the text, or else the empty one where it belongs.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static ref Utf8Text SlotOf(ulong[] table, Utf8Text text)
    {
        Span<Utf8Text> slots = MemoryMarshal.Cast<ulong, Utf8Text>(table.AsSpan());
        for (int i = (int)text.TableHash(); ; i++)
        {
            ref Utf8Text slot = ref slots[i & (slots.Length - 1)];
            if (slot.IsNull || slot.Equals(text))
            {
                return ref slot;
            }
        }
    }

    [SkipLocalsInit]
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    private bool ContainsDecoded(Utf8Text text)
    {
        var strings = Unsafe.As<HashSet<string?>>(_values);
        Span<char> chars = stackalloc char[LongestOnStack];
        return !text.IsNull && strings.TryGetAlternateLookup<ReadOnlySpan<char>>(out var lookup)
            ? lookup.Contains(Utf8Strings.Characters(text, chars))
            : strings.Contains(Utf8Strings.DecodeSlice(text));
    }
}
