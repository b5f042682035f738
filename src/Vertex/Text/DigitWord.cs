using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>Reads eight digits at once from a word that has the value of one in each byte, and the first in its lowest.</summary>
internal static class DigitWord
{
    /// <summary>Eight times the character 0. An exclusive or with it turns the characters of digits into their values.</summary>
    public const ulong Zeros = '0' * Ones;

    private const ulong Ones = 0x0101_0101_0101_0101;

    /// <summary>Sets the high bit of each byte that is above 9.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ulong NonDigits(ulong values) => (values | ((values & (0x7F * Ones)) + (0x76 * Ones))) & (0x80 * Ones);

    /// <summary>The number with these digits. Neighbors are combined into pairs, then into fours, then into one number.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static uint ValueOf(ulong values)
    {
        values = ((values * 10) + (values >> 8)) & 0x00FF_00FF_00FF_00FF;
        values = ((values * 100) + (values >> 16)) & 0x0000_FFFF_0000_FFFF;
        return (uint)((values * 10_000) + (values >> 32));
    }
}
