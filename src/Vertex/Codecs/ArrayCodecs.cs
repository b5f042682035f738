using System.Buffers;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using MessagePack;

namespace DryadNet.Vertex;

/// <summary>Writes and reads consecutive elements: as blocks of bytes where their type allows.</summary>
internal static class Spans<T>
{
    private const int BlockBytes = 1 << 16;

    private static readonly bool IsRaw = TypeShape.Of(typeof(T)) is RawShape;

    private static int BlockLength => Math.Max(1, BlockBytes / Unsafe.SizeOf<T>());

    public static void Write(ref MessagePackWriter writer, scoped ReadOnlySpan<T> items, ref CodecState state)
    {
        if (!IsRaw)
        {
            ValueCodec<T> codec = Declared<T>.Codec;
            foreach (T item in items)
            {
                codec.Write(ref writer, item, ref state);
            }

            return;
        }

        while (!items.IsEmpty)
        {
            int count = Math.Min(items.Length, BlockLength);
            writer.WriteRaw(Bytes(ref MemoryMarshal.GetReference(items), count));
            items = items[count..];
        }
    }

    public static void Read(ref MessagePackReader reader, scoped Span<T> items, ref CodecState state)
    {
        if (!IsRaw)
        {
            ValueCodec<T> codec = Declared<T>.Codec;
            foreach (ref T item in items)
            {
                item = codec.Read(ref reader, ref state);
            }

            return;
        }

        while (!items.IsEmpty)
        {
            int count = Math.Min(items.Length, BlockLength);
            Span<byte> bytes = Bytes(ref items[0], count);
            reader.ReadRaw(bytes.Length).CopyTo(bytes);
            items = items[count..];
        }
    }

    private static Span<byte> Bytes(scoped ref T first, int count) =>
        MemoryMarshal.CreateSpan(ref Unsafe.As<T, byte>(ref first), count * Unsafe.SizeOf<T>());
}

internal sealed class ArrayCodec<T> : ValueCodec<T[]>
{
    public override bool AllowsCycles => true;

    public override void Write(ref MessagePackWriter writer, T[] value, ref CodecState state)
    {
        writer.Write(value.Length);
        Spans<T>.Write(ref writer, value, ref state);
    }

    public override T[] Read(ref MessagePackReader reader, ref CodecState state)
    {
        var array = new T[reader.ReadInt32()];
        state.Graph?.Set(state.Graph.Latest, array);
        Spans<T>.Read(ref reader, array, ref state);
        return array;
    }
}

internal sealed class ListCodec<T> : ValueCodec<List<T>>
{
    public override bool AllowsCycles => true;

    public override void Write(ref MessagePackWriter writer, List<T> value, ref CodecState state)
    {
        writer.Write(value.Count);
        Spans<T>.Write(ref writer, CollectionsMarshal.AsSpan(value), ref state);
    }

    public override List<T> Read(ref MessagePackReader reader, ref CodecState state)
    {
        int count = reader.ReadInt32();
        var list = new List<T>(count);
        CollectionsMarshal.SetCount(list, count);
        state.Graph?.Set(state.Graph.Latest, list);
        Spans<T>.Read(ref reader, CollectionsMarshal.AsSpan(list), ref state);
        return list;
    }
}

/// <summary>Arrays with several dimensions, or with bounds that do not start at zero.</summary>
internal sealed class GridCodec<T>(Type type) : ValueCodec<Array>
{
    public override bool AllowsCycles => true;

    public override void Write(ref MessagePackWriter writer, Array value, ref CodecState state)
    {
        for (int dimension = 0; dimension < value.Rank; dimension++)
        {
            writer.Write(value.GetLength(dimension));
            writer.Write(value.GetLowerBound(dimension));
        }

        Spans<T>.Write(ref writer, Cells(value), ref state);
    }

    public override Array Read(ref MessagePackReader reader, ref CodecState state)
    {
        int[] lengths = new int[type.GetArrayRank()];
        int[] bounds = new int[lengths.Length];
        for (int dimension = 0; dimension < lengths.Length; dimension++)
        {
            (lengths[dimension], bounds[dimension]) = (reader.ReadInt32(), reader.ReadInt32());
        }

        var array = Array.CreateInstanceFromArrayType(type, lengths, bounds);
        state.Graph?.Set(state.Graph.Latest, array);
        Spans<T>.Read(ref reader, Cells(array), ref state);
        return array;
    }

    private static Span<T> Cells(Array array) =>
        MemoryMarshal.CreateSpan(ref Unsafe.As<byte, T>(ref MemoryMarshal.GetArrayDataReference(array)), array.Length);
}

internal sealed class InlineArrayCodec<TArray, TItem> : ValueCodec<TArray>
    where TArray : struct
{
    public override void Write(ref MessagePackWriter writer, TArray value, ref CodecState state) =>
        Spans<TItem>.Write(ref writer, InlineArrayShape<TArray, TItem>.AsSpan(ref value), ref state);

    public override TArray Read(ref MessagePackReader reader, ref CodecState state)
    {
        TArray array = default;
        Spans<TItem>.Read(ref reader, InlineArrayShape<TArray, TItem>.AsSpan(ref array), ref state);
        return array;
    }
}
