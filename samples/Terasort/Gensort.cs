using System.Runtime.InteropServices;

namespace Terasort;

/// <summary>The records that Chris Nyberg's <c>gensort -a</c> writes, each computed from its number alone.</summary>
internal static class Gensort
{
    private static readonly UInt128 Multiplier = new(0x2360ed051fc65da4, 0x4385df649fccf645);
    private static readonly UInt128 Increment = new(0x4a696d4772617952, 0x4950202020202001);

    public static Record Record(long number)
    {
        UInt128 random = Random(number + 1);
        Span<byte> bytes = stackalloc byte[100];
        bytes.Fill((byte)' ');

        ulong digits = (ulong)(random >> 64);
        for (int i = 0; i < 10; i++, digits /= 95)
        {
            digits = i == 8 ? (ulong)random : digits;
            bytes[i] = (byte)(' ' + (digits % 95));
        }

        number.TryFormat(bytes[12..], out _, "X32", provider: null);
        for (int i = 0; i < 13; i++)
        {
            bytes.Slice(46 + (4 * i), 4).Fill("0123456789ABCDEF"u8[(int)((ulong)random >> (48 - (4 * i)) & 15)]);
        }

        "\r\n"u8.CopyTo(bytes[98..]);
        return MemoryMarshal.Read<Record>(bytes);
    }

    // The state of a linear congruential generator after so many steps, by squaring the step.
    private static UInt128 Random(long steps)
    {
        UInt128 state = 0;
        for ((UInt128 a, UInt128 c) = (Multiplier, Increment); steps > 0; steps >>= 1, (a, c) = (a * a, (a * c) + c))
        {
            state = (steps & 1) == 1 ? (a * state) + c : state;
        }

        return state;
    }
}
