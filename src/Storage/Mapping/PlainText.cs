using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;
using DryadNet.Vertex;

namespace DryadNet.Storage.Mapping;

/// <summary>Copies texts that a format need not quote or escape. It copies and checks sixteen bytes in one step.</summary>
internal readonly struct PlainText
{
    private const int Width = 16;

    // An ASCII byte is special if the entry at its low four bits has the bit that its high four bits number.
    private readonly Vector128<byte> _special;
    private readonly Vector128<byte> _beyondAscii;

    public PlainText(Func<byte, bool> isSpecialAscii, bool allowsNonAscii)
    {
        Span<byte> special = stackalloc byte[Width];
        special.Clear();
        for (byte code = 0; code < 128; code++)
        {
            special[code & 15] |= (byte)(isSpecialAscii(code) ? 1 << (code >> 4) : 0);
        }

        (_special, _beyondAscii) = (Vector128.Create<byte>(special), Vector128.Create((byte)(allowsNonAscii ? 0 : 0x80)));
    }

    /// <summary>False if the text is null or has a special byte, or if there is no room for it and sixteen bytes more, which it may fill.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public bool TryCopy(in Utf8Text text, Span<byte> room, out int length)
    {
        ReadOnlySpan<byte> bytes = text.Bytes;
        length = bytes.Length;
        if (text.IsNull || length > room.Length - Width)
        {
            return false;
        }

        ref byte from = ref MemoryMarshal.GetReference(bytes);
        ref byte to = ref MemoryMarshal.GetReference(room);
        if (length < Width)
        {
            // So short a text lies in the sixteen bytes of its struct.
            return (Copy(ref from, ref to, 0) & ((1u << length) - 1)) == 0;
        }

        uint special = Copy(ref from, ref to, length - Width);
        for (int at = 0; at < length - Width && special == 0; at += Width)
        {
            special = Copy(ref from, ref to, at);
        }

        return special == 0;
    }

    /// <summary>Returns a bit for each of the sixteen bytes that is special.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private uint Copy(ref byte from, ref byte to, int at)
    {
        Vector128<byte> bytes = Vector128.LoadUnsafe(ref from, (nuint)at);
        bytes.StoreUnsafe(ref to, (nuint)at);
        Vector128<byte> found =
            Vector128.ShuffleNative(_special, bytes & Vector128.Create((byte)15))
            & Vector128.ShuffleNative(Vector128.Create((byte)1, 2, 4, 8, 16, 32, 64, 128, 0, 0, 0, 0, 0, 0, 0, 0), bytes >>> 4);
        return (Vector128.GreaterThan(found, Vector128<byte>.Zero) | (bytes & _beyondAscii)).ExtractMostSignificantBits();
    }
}
