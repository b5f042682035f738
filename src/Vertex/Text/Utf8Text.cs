using System.Diagnostics.CodeAnalysis;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;
using System.Text;

namespace DryadNet.Vertex;

/// <summary>
/// A string as valid UTF-8, without an object. Up to 15 bytes sit in the struct itself; longer text points into native or pinned
/// memory that somebody else owns, so it is good only until the batch that it came in ends, and whoever keeps it longer copies it
/// into a <see cref="TextArena"/>. The default value is the null string.
/// </summary>
[StructLayout(LayoutKind.Sequential)]
internal readonly unsafe struct Utf8Text : IEquatable<Utf8Text>
{
    public const int MaxInlineBytes = 15;
    private const ulong PointerTag = 0xFFUL << 56;

    // The top byte of _high is 0 for null, the length plus one for inline text, and 0xFF when _low is a pointer.
    private readonly ulong _low;
    private readonly ulong _high;

    /// <summary>Wraps bytes that are valid UTF-8 and do not move.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public Utf8Text(byte* bytes, int length)
    {
        if (length > MaxInlineBytes)
        {
            _low = (ulong)bytes;
            _high = PointerTag | (uint)length;
        }
        else if (length != 0 && ((nuint)bytes & 4095) <= 4096 - 16)
        {
            // Sixteen bytes that stay within one page of memory can be read, whoever owns the last of them.
            this = Inline(Unsafe.ReadUnaligned<ulong>(bytes), Unsafe.ReadUnaligned<ulong>(bytes + 8), length);
        }
        else
        {
            this = CopyInline(new ReadOnlySpan<byte>(bytes, length));
        }
    }

    private Utf8Text(ulong low, ulong high) => (_low, _high) = (low, high);

    public bool IsNull => _high == 0;

    /// <summary>Whether the bytes lie outside the struct.</summary>
    public bool IsBorrowed => (long)_high < 0;

    public int ByteCount => IsBorrowed ? (int)_high : Math.Max((int)(_high >> 56) - 1, 0);

    /// <summary>Whether each byte is a character. Only a long text is worth a call of the base library.</summary>
    public bool IsAscii
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get
        {
            if (IsBorrowed && (int)_high > 64)
            {
                return Ascii.IsValid(new ReadOnlySpan<byte>((byte*)_low, (int)_high));
            }

            ulong all = IsBorrowed ? Unsafe.ReadUnaligned<ulong>((byte*)_low + (int)_high - sizeof(ulong)) : _low | _high;
            for (int at = 0; IsBorrowed && at < (int)_high - sizeof(ulong); at += sizeof(ulong))
            {
                all |= Unsafe.ReadUnaligned<ulong>((byte*)_low + at);
            }

            return (all & 0x8080_8080_8080_8080) == 0;
        }
    }

    [UnscopedRef]
    public ReadOnlySpan<byte> Bytes
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get =>
            IsBorrowed
                ? new ReadOnlySpan<byte>((byte*)_low, (int)_high)
                : MemoryMarshal.CreateReadOnlySpan(in Unsafe.As<ulong, byte>(ref Unsafe.AsRef(in _low)), ByteCount);
    }

    /// <summary>The first eight bytes, zero-padded, in memory order.</summary>
    public ulong Head => IsBorrowed ? Unsafe.ReadUnaligned<ulong>((byte*)_low) : _low;

    private static ReadOnlySpan<ulong> Masks =>
        [
            0,
            0,
            0xFF,
            0,
            0xFFFF,
            0,
            0xFFFFFF,
            0,
            0xFFFFFFFF,
            0,
            0xFFFFFFFFFF,
            0,
            0xFFFFFFFFFFFF,
            0,
            0xFFFFFFFFFFFFFF,
            0,
            ~0UL,
            0,
            ~0UL,
            0xFF,
            ~0UL,
            0xFFFF,
            ~0UL,
            0xFFFFFF,
            ~0UL,
            0xFFFFFFFF,
            ~0UL,
            0xFFFFFFFFFF,
            ~0UL,
            0xFFFFFFFFFFFF,
            ~0UL,
            0xFFFFFFFFFFFFFF,
        ];

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public static Utf8Text CopyInline(ReadOnlySpan<byte> bytes)
    {
        Span<ulong> words = [0, (ulong)(bytes.Length + 1) << 56];
        bytes.CopyTo(MemoryMarshal.AsBytes(words)[..MaxInlineBytes]);
        return new Utf8Text(words[0], words[1]);
    }

    /// <summary>The same borrowed text at another address. A null address is how it is stored in a block.</summary>
    public Utf8Text MovedTo(byte* bytes) => new((ulong)bytes, _high);

    /// <summary>Starts loading both ends of a borrowed text into the cache. The processor finds the middle of a long one by itself.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void PrefetchBytes()
    {
        if (IsBorrowed)
        {
            Prefetch.Of(ref *(byte*)_low);
            Prefetch.Of(ref ((byte*)_low)[(int)_high - 1]);
        }
    }

    /// <summary>Part of the text, cut at the boundaries of characters.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public Utf8Text Slice(int start, int length)
    {
        if (IsBorrowed)
        {
            return new Utf8Text((byte*)_low + start, length);
        }

        // Shifting keeps the text in registers. Loading it from where it was just stored would stall the processor.
        int bits = 8 * start;
        return start < sizeof(ulong)
            ? Inline((_low >> bits) | (_high << 1 << (63 - bits)), _high >> bits, length)
            : Inline(_high >> (bits - 64), 0, length);
    }

    /// <summary>For a text that is not borrowed: a bit for each byte, set if the byte has this value.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public uint PlacesOf(byte value) =>
        Vector128.Equals(Vector128.Create(_low, _high).AsByte(), Vector128.Create(value)).ExtractMostSignificantBits()
        & ((1u << ByteCount) - 1);

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public string? Decode() => IsNull ? null : Encoding.UTF8.GetString(Bytes);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public bool Equals(Utf8Text other) =>
        _high == other._high && (_low == other._low || (IsBorrowed && SameBytes(_low, other._low, (int)_high)));

    /// <summary>A hash that is the same in every process.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public ulong Hash() =>
        IsBorrowed ? StableHash.OfBytes(new ReadOnlySpan<byte>((byte*)_low, (int)_high)) : StableHash.Combine(StableHash.Of(_low), _high);

    /// <summary>A cheaper hash for the tables of one process.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public ulong TableHash()
    {
        ulong mixed = (_low ^ (_low >> 31)) + ((_high ^ (_high >> 29)) * 0x9E3779B97F4A7C15);
        mixed *= 0xD6E8FEB86659FD93;
        return IsBorrowed ? TableHashOf((byte*)_low, (int)_high) : mixed ^ (mixed >> 32);
    }

    public override bool Equals(object? obj) => obj is Utf8Text other && Equals(other);

    public override int GetHashCode() => (int)Hash();

    public override string ToString() => Decode() ?? "";

    /// <summary>The text of the first bytes of two words.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static Utf8Text Inline(ulong low, ulong high, int length)
    {
        ref ulong masks = ref Unsafe.Add(ref MemoryMarshal.GetReference(Masks), 2 * length);
        return new Utf8Text(low & masks, (high & Unsafe.Add(ref masks, 1)) | ((ulong)(length + 1) << 56));
    }

    /// <summary>Of at least sixteen bytes. Each step folds the 128-bit product of two words, and the last may overlap the one before.</summary>
    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    private static ulong TableHashOf(byte* bytes, int length)
    {
        ulong hash = (ulong)length;
        for (byte* last = bytes + length - 16, step = bytes; ; step = step + 16 < last ? step + 16 : last)
        {
            ulong first = Unsafe.ReadUnaligned<ulong>(step),
                second = Unsafe.ReadUnaligned<ulong>(step + 8);
            hash += Math.BigMul(first ^ 0x9E3779B97F4A7C15, second ^ hash ^ 0xD6E8FEB86659FD93, out ulong low) ^ low;
            if (step == last)
            {
                return StableHash.Of(hash);
            }
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    private static bool SameBytes(ulong left, ulong right, int length) =>
        new ReadOnlySpan<byte>((byte*)left, length).SequenceEqual(new ReadOnlySpan<byte>((byte*)right, length));
}
