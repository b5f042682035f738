using System.Runtime.CompilerServices;
using System.Runtime.Intrinsics;

namespace DryadNet.Storage.Mapping;

/// <summary>The short numbers that a parser is sure to accept, which can be recognized without computing their values.</summary>
/// <param name="MostBytes">The longest such text, at most 16.</param>
/// <param name="IsSigned">Whether a minus may come first.</param>
/// <param name="Point">The decimal point, or a digit if there may be none.</param>
internal readonly record struct PlainNumbers(int MostBytes, bool IsSigned, byte Point)
{
    /// <summary>False says nothing about the text. Sixteen bytes must be readable from its start.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public unsafe bool Contain(byte* text, int length)
    {
        if ((uint)(length - 1) >= (uint)MostBytes)
        {
            return false;
        }

        Vector128<byte> bytes = Vector128.Load(text);
        uint all = (1u << length) - 1;
        uint digits =
            Vector128.LessThan(bytes - Vector128.Create((byte)'0'), Vector128.Create((byte)10)).ExtractMostSignificantBits() & all;
        uint others = all & ~digits & ~((IsSigned & (*text == '-')) ? 1u : 0u);
        uint points = Vector128.Equals(bytes, Vector128.Create(Point)).ExtractMostSignificantBits();

        // Besides the sign there is at most one other byte, which is a point with a digit on either side.
        return ((others & (others - 1)) | (others & ~(points & (digits << 1) & (digits >> 1)))) == 0 && digits != 0;
    }
}
