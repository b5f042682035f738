using System.Runtime.CompilerServices;
using DryadNet.Storage.Mapping;
using ParquetSharp;

namespace DryadNet.Storage.Parquet;

/// <summary>Turns a column's stored values into those of the .NET type nearest to its own.</summary>
internal abstract class LeafDecoder
{
    /// <summary>Whether the order of the stored values, which statistics describe, is that of the decoded ones.</summary>
    public bool KeepsOrder { get; init; }

    /// <summary>The same column decoded into a type other than Nullable, or null if it cannot fill that type.</summary>
    public abstract LeafDecoder<T>? As<T>();
}

internal abstract class LeafDecoder<T> : LeafDecoder
{
    /// <summary>Reads levels up to the end of a page, and the values among them that are not null, packed at the front.</summary>
    public abstract (int Levels, int Values) Read(ColumnReader reader, Span<short> definitions, Span<short> repetitions, Span<T> values);

    public abstract (T Min, T Max) Bounds(Statistics statistics);
}

/// <summary>A null conversion stands for stored values that are the decoded ones.</summary>
internal sealed class LeafDecoder<TStored, T>(Conversion<TStored, T>? convert) : LeafDecoder<T>
    where TStored : unmanaged
{
    private TStored[]? _stored;

    public override LeafDecoder<TTo>? As<TTo>() =>
        this as LeafDecoder<TTo>
        ?? (
            Conversion.Find<T, TTo>() is { } next
                ? new LeafDecoder<TStored, TTo>(convert?.Then(next) ?? (Conversion<TStored, TTo>)(object)next) { KeepsOrder = KeepsOrder }
                : null
        );

    public override (int Levels, int Values) Read(ColumnReader reader, Span<short> definitions, Span<short> repetitions, Span<T> values)
    {
        Span<TStored> stored = convert is null ? Unsafe.BitCast<Span<T>, Span<TStored>>(values) : _stored ??= new TStored[BatchColumn.Rows];
        long levels = ((ColumnReader<TStored>)reader).ReadBatch(definitions.Length, definitions, repetitions, stored, out long count);
        convert?.Invoke(stored[..(int)count], values);
        return ((int)levels, (int)count);
    }

    public override (T Min, T Max) Bounds(Statistics statistics)
    {
        TStored[] stored = [((Statistics<TStored>)statistics).Min, ((Statistics<TStored>)statistics).Max];
        T[] bounds = convert is null ? (T[])(object)stored : new T[2];
        convert?.Invoke(stored, bounds);
        return (bounds[0], bounds[1]);
    }
}
