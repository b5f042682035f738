using System.Buffers;
using System.Buffers.Binary;
using System.Globalization;
using System.Runtime.CompilerServices;
using System.Text;

namespace DryadNet.Vertex;

/// <summary>
/// The start of a string's sort key under a culture. Making one costs about as much as a few comparisons, and saves a few dozen. Only
/// letters count: ICU's keys and comparisons can disagree about accents.
/// </summary>
internal static class CulturePrefix
{
    private const int HeadCharacters = 64;
    private const int MostBytesPerAsciiCharacter = 32;

    /// <summary>Cutting a string changes the weights of its last few letters, which in a key of this length lie far behind the prefix.</summary>
    private const int SettledBytes = 40;

    private const int RecentKeys = 1024;

    /// <summary>The prefixes of recent short keys, by their hashes. Many columns have few values, such as names of categories.</summary>
    [ThreadStatic]
    private static Recent[]? t_recent;

    /// <summary>Whether a comparer of strings has such prefixes. Null is the default one.</summary>
    public static bool Supports(object? comparer) => RulesOf(comparer) is not null;

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public static ulong Of(string? key, object? comparer)
    {
        if (key is null)
        {
            return 0;
        }

        CompareInfo rules = RulesOf(comparer)!;
        if (key.Length > HeadCharacters)
        {
            (ulong prefix, int letterBytes) = Start(key.AsSpan(0, HeadCharacters), rules);
            return letterBytes >= SettledBytes ? prefix : Start(key, rules).Prefix;
        }

        ref Recent recent = ref (t_recent ??= new Recent[RecentKeys])[key.GetHashCode(StringComparison.Ordinal) & (RecentKeys - 1)];
        if (!ReferenceEquals(recent.Rules, rules) || recent.Key != key)
        {
            recent = new Recent(key, rules, Start(key, rules).Prefix);
        }

        return recent.Prefix;
    }

    // Without ICU, keys that ignore case do not order as the comparisons do.
    private static CompareInfo? RulesOf(object? comparer) =>
        comparer is null ? CultureInfo.CurrentCulture.CompareInfo
        : comparer is StringComparer strings
        && StringComparer.IsWellKnownCultureAwareComparer(strings, out CompareInfo? rules, out CompareOptions options)
        && options == CompareOptions.None
            ? rules
        : null;

    [SkipLocalsInit]
    private static (ulong Prefix, int LetterBytes) Start(ReadOnlySpan<char> text, CompareInfo rules)
    {
        // Measuring a key costs as much as making it, which short ASCII text can do without.
        bool isShort = text.Length <= HeadCharacters && Ascii.IsValid(text);
        byte[]? rented = isShort ? null : ArrayPool<byte>.Shared.Rent(Math.Max(rules.GetSortKeyLength(text), sizeof(ulong)));
        Span<byte> bytes = rented ?? stackalloc byte[HeadCharacters * MostBytesPerAsciiCharacter];
        int length = rules.GetSortKey(text, bytes);

        // A byte of 1 ends the letters.
        length = bytes[..length].IndexOf((byte)1) is >= 0 and int end ? end + 1 : length;
        bytes[Math.Min(length, sizeof(ulong))..sizeof(ulong)].Clear();
        ulong prefix = BinaryPrimitives.ReadUInt64BigEndian(bytes);
        if (rented is not null)
        {
            ArrayPool<byte>.Shared.Return(rented);
        }

        return (prefix, length);
    }

    private readonly record struct Recent(string Key, CompareInfo Rules, ulong Prefix);
}
