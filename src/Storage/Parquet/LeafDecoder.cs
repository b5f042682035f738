using System.Runtime.CompilerServices;
using DryadNet.Storage.Mapping;
using ParquetSharp;

namespace DryadNet.Storage.Parquet;

/// <summary>Turns a column's stored values into those of the .NET type nearest to its own.</summary>
internal abstract class LeafDecoder
{
    /// <summary>Whether the order of the stored values, which statistics describe, is that of the decoded ones.</summary>
    public bool KeepsOrder { get; init; }

    /// <summary>The same column decoded into another type, or null if it cannot fill that type.</summary>
    public abstract LeafDecoder<T>? As<T>();

    /// <summary>The same column with its values left unread, or each one refused for the reason given.</summary>
    public abstract LeafDecoder<T> WithoutValues<T>(string? refusal);
}

/// <summary>
/// Values are fetched as pointers into a page and decoded in a second step, which stops at a value that does not fit the member and when
/// the batch is full. One entry of a dictionary may be a megabyte that every row repeats.
/// </summary>
internal abstract class LeafDecoder<T> : LeafDecoder
{
    /// <summary>The values that were fetched and are not yet decoded.</summary>
    public int Pending { get; protected set; }

    /// <summary>Why the first pending value does not fit, once <see cref="Decode"/> has come to it.</summary>
    public Exception? Misfit { get; protected set; }

    /// <summary>The length of each value, in a column where that is fixed.</summary>
    public int FixedBytes { get; set; }

    /// <summary>The kinds of the values, if they are DateTimes and the file has kept those.</summary>
    public TimeKinds? Kinds { get; set; }

    /// <summary>Reads levels up to the end of a page, and returns how many. The values will be decoded into the span given here.</summary>
    public abstract int Fetch(ColumnReader reader, Span<short> definitions, Span<short> repetitions, Span<T> values);

    /// <summary>Decodes pending values, at least one unless it does not fit, and returns how many.</summary>
    public abstract int Decode(Span<T> values, BatchMemory memory);

    public abstract (T Min, T Max) Bounds(Statistics statistics);
}

/// <summary>A null conversion stands for stored values that are the decoded ones.</summary>
internal sealed class LeafDecoder<TStored, T>(Conversion<TStored, T>? convert) : LeafDecoder<T>
    where TStored : unmanaged
{
    private TStored[] _stored = [];
    private int _next;

    public override LeafDecoder<TTo>? As<TTo>() =>
        this as LeafDecoder<TTo>
        ?? (
            Conversion.Find<T, TTo>() is { } next
                ? new LeafDecoder<TStored, TTo>(convert?.Then(next) ?? (Conversion<TStored, TTo>)(object)next) { KeepsOrder = KeepsOrder }
                : null
        );

    public override LeafDecoder<TTo> WithoutValues<TTo>(string? refusal) =>
        new LeafDecoder<TStored, TTo>(
            refusal is null ? (_, _) => { }
    : Conversion.Each<TStored, TTo>(_ => throw new InvalidCastException(refusal))
        );

    public override int Fetch(ColumnReader reader, Span<short> definitions, Span<short> repetitions, Span<T> values)
    {
        _stored = convert is not null && _stored.Length < definitions.Length ? new TStored[definitions.Length] : _stored;
        Span<TStored> stored = convert is null ? Unsafe.BitCast<Span<T>, Span<TStored>>(values) : _stored;
        long levels = ((ColumnReader<TStored>)reader).ReadBatch(definitions.Length, definitions, repetitions, stored, out long count);
        (_next, Pending) = (0, (int)count);
        return (int)levels;
    }

    public override int Decode(Span<T> values, BatchMemory memory)
    {
        int count = CountThatFit(memory);
        if (convert is not null)
        {
            count = Convert(_stored.AsSpan(_next, count), values);
        }

        Kinds?.Restore(Unsafe.BitCast<Span<T>, Span<DateTime>>(values[..count]));
        (_next, Pending) = (_next + count, Pending - count);
        return count;
    }

    public override (T Min, T Max) Bounds(Statistics statistics)
    {
        TStored[] stored = [((Statistics<TStored>)statistics).Min, ((Statistics<TStored>)statistics).Max];
        T[] bounds = convert is null ? (T[])(object)stored : new T[2];
        convert?.Invoke(stored, bounds);
        return (bounds[0], bounds[1]);
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    private int CountThatFit(BatchMemory memory)
    {
        if (typeof(TStored) != typeof(ByteArray) && FixedBytes <= 0)
        {
            memory.Bytes += (long)Pending * Unsafe.SizeOf<TStored>();
            return Pending;
        }

        (int count, long bytes, long limit) = (0, memory.Bytes, memory.Limit);
        foreach (ref TStored value in _stored.AsSpan(_next, Pending))
        {
            bytes += typeof(TStored) == typeof(ByteArray) ? Unsafe.As<TStored, ByteArray>(ref value).Length : FixedBytes;
            count++;
            if (bytes >= limit)
            {
                break;
            }
        }

        memory.Bytes = bytes;
        return count;
    }

    /// <summary>Returns how many values come before the first that does not fit.</summary>
    private int Convert(ReadOnlySpan<TStored> stored, Span<T> values)
    {
        int done = 0;
        for (int step = stored.Length; done < stored.Length && Misfit is null; step = 1)
        {
            try
            {
                convert!(stored.Slice(done, step), values[done..]);
                done += step;
            }
            catch (Exception e) when (Conversion.IsMisfit(e))
            {
                Misfit = step == 1 ? e : null;
            }
        }

        return done;
    }
}
