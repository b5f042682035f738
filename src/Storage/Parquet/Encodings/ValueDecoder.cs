using System.Runtime.CompilerServices;
using DryadNet.Vertex;

namespace DryadNet.Storage.Parquet;

/// <summary>A value of a BYTE_ARRAY column. All that one call of a decoder gives point into the same buffer.</summary>
internal unsafe struct StoredBytes
{
    public byte* Start;
    public int Length;

    public readonly ReadOnlySpan<byte> Span => new(Start, Length);
}

/// <summary>
/// Reads a page's values in order. Whatever the encoding, they come out side by side in their stored form: as PLAIN has them, except that
/// a Boolean takes a byte and a byte array is a <see cref="StoredBytes"/>. So no decoder is generic, and none knows the member's type.
/// </summary>
internal abstract unsafe class ValueDecoder
{
    /// <summary>The bytes in the longest value, if the values that are read together can be larger than their page. Otherwise zero.</summary>
    public virtual int Longest => 0;

    /// <summary>The bytes that a value takes in its stored form.</summary>
    public static int WidthOf(ColumnType type) =>
        type.Stored switch
        {
            StoredType.Boolean => 1,
            StoredType.Int32 or StoredType.Float => 4,
            StoredType.Int64 or StoredType.Double => 8,
            StoredType.Int96 => 12,
            StoredType.ByteArray => sizeof(StoredBytes),
            _ => type.Length,
        };

    /// <summary>How many values of this length make a batch of at most so many bytes. It is at least one.</summary>
    public static int CountWithin(long bytes, int longest) => (int)Math.Clamp(bytes / Math.Max(longest, 1), 1, Selection.MostRows);

    /// <summary>Copies the values at some indexes, which must be in range.</summary>
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public static byte* Gather(byte* values, int width, ReadOnlySpan<int> indexes, PageBuffer output)
    {
        byte* to = output.Reserve((long)indexes.Length * width);
        if (width <= 16)
        {
            // The buffers are padded, and what a copy writes past its value is replaced by the next.
            for (int i = 0; i < indexes.Length; i++)
            {
                Unsafe.CopyBlockUnaligned(to + (i * width), values + ((long)indexes[i] * width), 16);
            }
        }
        else
        {
            for (int i = 0; i < indexes.Length; i++)
            {
                Buffer.MemoryCopy(values + ((long)indexes[i] * width), to + ((long)i * width), width, width);
            }
        }

        return to;
    }

    /// <summary>The next values, which are good until the next call.</summary>
    public abstract byte* Read(int count);

    public virtual void Skip(int count)
    {
        for (int step = CountWithin(1 << 20, Longest); count > 0; count -= step)
        {
            Read(Math.Min(step, count));
        }
    }
}
