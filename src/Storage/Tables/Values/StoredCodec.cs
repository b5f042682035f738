using System.Buffers;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using DryadNet.Vertex;
using MessagePack;

namespace DryadNet.Storage;

/// <summary>Reads values of a stored type as a .NET type. Bound to that type's own schema, it also writes them. Thread-safe.</summary>
internal abstract class StoredCodec
{
    public abstract void WriteBoxed(ColumnBuffer column, object value);

    public abstract object? ReadBoxed(ColumnCursor column);
}

internal abstract class StoredCodec<T> : StoredCodec
{
    public abstract void Write(ColumnBuffer column, T value);

    public abstract T Read(ColumnCursor column);

    public virtual void WriteAll(ColumnBuffer column, ReadOnlySpan<T> values)
    {
        foreach (T value in values)
        {
            Write(column, value);
        }
    }

    public virtual void ReadAll(ColumnCursor column, Span<T> values)
    {
        foreach (ref T value in values)
        {
            value = Read(column);
        }
    }

    public sealed override void WriteBoxed(ColumnBuffer column, object value) => Write(column, (T)value);

    public sealed override object? ReadBoxed(ColumnCursor column) => Read(column);
}

internal sealed class StoredFixed<T> : StoredCodec<T>
    where T : struct
{
    public override void Write(ColumnBuffer column, T value) => MemoryMarshal.Write(column.Take(Unsafe.SizeOf<T>()), in value);

    public override T Read(ColumnCursor column) => MemoryMarshal.Read<T>(column.Take(Unsafe.SizeOf<T>()));

    public override void WriteAll(ColumnBuffer column, ReadOnlySpan<T> values)
    {
        Span<byte> room = column.Take((long)values.Length * Unsafe.SizeOf<T>());
        MemoryMarshal.AsBytes(values).CopyTo(room);
    }

    public override void ReadAll(ColumnCursor column, Span<T> values) =>
        column.Take((long)values.Length * Unsafe.SizeOf<T>()).CopyTo(MemoryMarshal.AsBytes(values));
}

/// <summary>Reads a number as a type that holds all values of the stored one.</summary>
internal sealed class StoredWidened<TStored, T> : StoredCodec<T>
    where TStored : struct, INumberBase<TStored>
    where T : INumberBase<T>
{
    public override void Write(ColumnBuffer column, T value) => throw new NotSupportedException();

    public override T Read(ColumnCursor column) => T.CreateChecked(MemoryMarshal.Read<TStored>(column.Take(Unsafe.SizeOf<TStored>())));
}

internal sealed class StoredText : StoredCodec<string?>
{
    public override void Write(ColumnBuffer column, string? value) => column.WriteText(value);

    public override string? Read(ColumnCursor column) => column.ReadText();
}

internal sealed class StoredUtf8 : StoredCodec<Utf8Text>
{
    public override void Write(ColumnBuffer column, Utf8Text value) => throw new NotSupportedException();

    public override Utf8Text Read(ColumnCursor column) => column.ReadUtf8();

    public override void ReadAll(ColumnCursor column, Span<Utf8Text> values) => column.ReadUtf8(values);
}

/// <param name="inner">The codec of the value.</param>
/// <param name="wasNullable">False for a member that has become nullable since it was stored.</param>
internal sealed class StoredNullable<T>(StoredCodec<T> inner, bool wasNullable) : StoredCodec<T?>
    where T : struct
{
    public override void Write(ColumnBuffer column, T? value)
    {
        column.WriteNumber(value is null ? 0 : 1);
        if (value is { } present)
        {
            inner.Write(column, present);
        }
    }

    public override T? Read(ColumnCursor column) => wasNullable && column.ReadNumber() == 0 ? null : inner.Read(column);
}

internal sealed class StoredArray<T>(StoredCodec<T> items) : StoredCodec<T[]>
{
    public override void Write(ColumnBuffer column, T[] value)
    {
        column.WriteNumber(value.Length);
        items.WriteAll(column, value);
    }

    public override T[] Read(ColumnCursor column)
    {
        var array = new T[column.ReadNumber()];
        items.ReadAll(column, array);
        return array;
    }
}

internal sealed class StoredList<T>(StoredCodec<T> items) : StoredCodec<List<T>>
{
    public override void Write(ColumnBuffer column, List<T> value)
    {
        column.WriteNumber(value.Count);
        items.WriteAll(column, CollectionsMarshal.AsSpan(value));
    }

    public override List<T> Read(ColumnCursor column)
    {
        var list = new List<T>();
        CollectionsMarshal.SetCount(list, (int)column.ReadNumber());
        items.ReadAll(column, CollectionsMarshal.AsSpan(list));
        return list;
    }
}

internal sealed class StoredCollection<T, TSettings, TItem>(
    CollectionShape<T, TSettings, TItem> shape,
    StoredCodec<TSettings> settings,
    StoredCodec<TItem> items
) : StoredCodec<T>
    where T : class
{
    private readonly StoredArray<TItem> _items = new(items);

    public override void Write(ColumnBuffer column, T value)
    {
        settings.Write(column, shape.Settings(value));
        _items.Write(column, [.. shape.Elements(value)]);
    }

    public override T Read(ColumnCursor column)
    {
        (TSettings kept, TItem[] all) = (settings.Read(column), _items.Read(column));
        if (shape.Build is not null)
        {
            return shape.Build(kept, all);
        }

        T collection = shape.Create!(kept, all.Length);
        Array.ForEach(all, item => shape.Add!(collection, item));
        return collection;
    }
}

/// <summary>What has no members to match by name is stored as the channels' codec writes it.</summary>
internal sealed class StoredOpaque<T>(ValueCodec codec) : StoredCodec<T>
{
    private readonly CodecContext _context = new();

    public override void Write(ColumnBuffer column, T value)
    {
        var bytes = new ArrayBufferWriter<byte>();
        var writer = new MessagePackWriter(bytes);
        var state = new CodecState(_context);
        codec.WriteBoxed(ref writer, value, ref state);
        writer.Flush();
        column.WriteBytes(bytes.WrittenSpan);
    }

    public override T Read(ColumnCursor column)
    {
        var reader = new MessagePackReader(column.ReadBytes().ToArray());
        var state = new CodecState(_context);
        return (T)codec.ReadBoxed(ref reader, ref state)!;
    }
}
