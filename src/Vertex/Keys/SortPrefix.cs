using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>Numbers that order as keys do under their default comparers.</summary>
internal static class SortPrefix
{
    private static ReadOnlySpan<int> Millionths => [1_000_000, 100_000, 10_000, 1000, 100, 10, 1];

    public static ulong Of(long key) => (ulong)key ^ (1UL << 63);

    public static ulong Of(ulong key) => key;

    public static ulong Of(bool key) => key ? 1u : 0u;

    /// <summary>NaN comes first, and the two zeros are equal.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ulong Of(double key)
    {
        long bits = BitConverter.DoubleToInt64Bits(key == 0 ? 0 : key);
        return double.IsNaN(key) ? 0 : (ulong)(bits ^ ((bits >> 63) | long.MinValue));
    }

    public static long Signed(double key) => (long)Of(key) ^ long.MinValue;

    /// <summary>
    /// Twice its millionths, or the odd number between two of those if it lies between or is too large. Converting to double would not do:
    /// its rounding depends on the scale.
    /// </summary>
    public static ulong Of(decimal key)
    {
        Span<int> bits = [0, 0, 0, 0];
        decimal.GetBits(key, bits);
        long size =
            bits[2] == 0 && (uint)bits[1] < 1 << 8 && key.Scale < Millionths.Length
                ? 2 * (((long)bits[1] << 32) | (uint)bits[0]) * Millionths[key.Scale]
                : HalfMillionths(Math.Abs(key));
        return Of(bits[3] < 0 ? -size : size);
    }

    /// <summary>Whether only one decimal has this prefix.</summary>
    public static bool IsExactDecimal(ulong prefix) => prefix % 2 == 0;

    public static ulong Of(DateTime key) => (ulong)key.Ticks;

    public static ulong Of(DateTimeOffset key) => (ulong)key.UtcTicks;

    public static ulong Of(DateOnly key) => (ulong)key.DayNumber;

    public static ulong Of(TimeOnly key) => (ulong)key.Ticks;

    public static ulong Of(TimeSpan key) => Of(key.Ticks);

    /// <summary>The prefix for a type whose order it decides alone, or null.</summary>
    public static Func<T, ulong>? Exact<T>() =>
        (Func<T, ulong>?)(
            default(T) switch
            {
                int => (Func<int, ulong>)(key => Of(key)),
                long => (Func<long, ulong>)Of,
                float => (Func<float, ulong>)(key => Of(key)),
                double => (Func<double, ulong>)Of,
                DateTime => (Func<DateTime, ulong>)Of,
                DateTimeOffset => (Func<DateTimeOffset, ulong>)Of,
                DateOnly => (Func<DateOnly, ulong>)Of,
                TimeOnly => (Func<TimeOnly, ulong>)Of,
                TimeSpan => (Func<TimeSpan, ulong>)Of,
                _ => (Delegate?)null,
            }
        );

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ulong OfOwn<T>(T key)
        where T : ISortPrefix => key is null ? 0 : key.GetSortPrefix();

    /// <summary>A byte for each of the first eight characters, up to and including the first that needs more.</summary>
    public static ulong OfOrdinal(string? key)
    {
        ulong prefix = 0;
        for (int i = 0; i < 8 && i < key?.Length; i++)
        {
            prefix |= (ulong)Math.Min((int)key[i], 0xFF) << (56 - (8 * i));
            if (key[i] >= 0xFF)
            {
                break;
            }
        }

        return prefix;
    }

    private static long HalfMillionths(decimal size)
    {
        decimal cut = decimal.Round(size, 6, MidpointRounding.ToZero);
        return size < 4e12m ? (2 * (long)(cut * 1_000_000)) + (cut == size ? 0 : 1) : long.MaxValue;
    }
}
