namespace DryadNet.Operators;

/// <summary>Which positions a sample takes. Users keep seeds to get the same sample again, so the arithmetic must never change.</summary>
internal static class Sampling
{
    private const ulong GoldenRatio = 0x9E3779B97F4A7C15;

    public static void Check(double fraction)
    {
        if (fraction is not (>= 0 and <= 1))
        {
            throw new ArgumentOutOfRangeException(nameof(fraction), fraction, "The fraction must be from 0 to 1. For 5%, write 0.05.");
        }
    }

    /// <summary>Draws number <paramref name="position"/> of a SplitMix64 sequence, which needs none of those before it.</summary>
    public static bool Takes(long position, double fraction, int seed) =>
        (Mix(Mix((uint)seed) + (((ulong)position + 1) * GoldenRatio)) >> 11) < fraction * (1L << 53);

    public static IEnumerable<T> Of<T>(IEnumerable<T> source, double fraction, int seed, bool taken)
    {
        long position = 0;
        foreach (T element in source)
        {
            if (Takes(position++, fraction, seed) == taken)
            {
                yield return element;
            }
        }
    }

    private static ulong Mix(ulong bits)
    {
        bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
        bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
        return bits ^ (bits >> 31);
    }
}
