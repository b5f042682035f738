using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using DryadNet.Vertex;
using ParquetSharp;
using Snappier;

namespace DryadNet.Storage.Parquet;

internal enum ColumnContent
{
    /// <summary>It is worth a dictionary, or too few values have been seen to tell.</summary>
    Repeating,

    /// <summary>A row group would have too many values for a dictionary.</summary>
    Distinct,

    /// <summary>Snappy does not save an eighth of them either, as with hashes and measurements.</summary>
    Random,
}

/// <summary>Judges a column by its first values, since the library must be told how to encode it before it is given any.</summary>
internal static unsafe class ColumnSample
{
    private const int LeastValues = 1024;
    private const int MostDictionaryEntries = 1 << 16;
    private const int MostCompressedBytes = 32 << 10;

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public static ColumnContent Judge<TStored>(ReadOnlySpan<TStored> values)
        where TStored : unmanaged
    {
        if (values.Length < LeastValues)
        {
            return ColumnContent.Repeating;
        }

        var hashes = new ulong[BitOperations.RoundUpToPowerOf2(2 * (uint)values.Length)];
        int repeats = 0;
        byte[] plain = new byte[MostCompressedBytes];
        int plainBytes = 0;
        foreach (ref readonly TStored value in values)
        {
            ReadOnlySpan<byte> bytes = value switch
            {
                ByteArray text => new ReadOnlySpan<byte>((void*)text.Pointer, text.Length),
                FixedLenByteArray sixteen => new ReadOnlySpan<byte>((void*)sixteen.Pointer, sizeof(Int128)),
                _ => MemoryMarshal.AsBytes(new ReadOnlySpan<TStored>(in value)),
            };
            repeats += TryAdd(hashes, StableHash.OfBytes(bytes)) ? 0 : 1;
            if (plainBytes < MostCompressedBytes)
            {
                bytes = bytes[..Math.Min(bytes.Length, MostCompressedBytes - plainBytes)];
                bytes.CopyTo(plain.AsSpan(plainBytes));
                plainBytes += bytes.Length;
            }
        }

        // Among n values that are drawn evenly from d, about n² / 2d are repeats.
        return repeats >= (double)values.Length * values.Length / (2 * MostDictionaryEntries) ? ColumnContent.Repeating
            : Snappy.CompressToArray(plain.AsSpan(0, plainBytes)).Length < plainBytes / 8 * 7 ? ColumnContent.Distinct
            : ColumnContent.Random;
    }

    /// <summary>Adds to a set with linear probing, in which zero marks a free slot. A HashSet would first have to be optimized.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static bool TryAdd(ulong[] table, ulong hash)
    {
        hash |= 1UL << 63;
        int slot = (int)hash & (table.Length - 1);
        while (table[slot] != 0 && table[slot] != hash)
        {
            slot = (slot + 1) & (table.Length - 1);
        }

        bool isNew = table[slot] == 0;
        table[slot] = hash;
        return isNew;
    }
}
