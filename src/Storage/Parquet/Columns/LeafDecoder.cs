using DryadNet.Storage.Mapping;

namespace DryadNet.Storage.Parquet;

/// <summary>Fills a span from as many values in their stored form, which <see cref="ValueDecoder"/> describes.</summary>
internal unsafe delegate void StoredConversion<T>(byte* stored, Span<T> values);

/// <summary>Turns a column's stored values into those of a .NET type. An instance serves one thread.</summary>
internal abstract unsafe class LeafDecoder
{
    /// <summary>Whether the order of the stored values, which statistics describe, is that of the decoded ones.</summary>
    public bool KeepsOrder { get; init; }

    /// <summary>Whether the stored values are the decoded ones, so that they can be used where they lie.</summary>
    public bool IsIdentity { get; init; }

    /// <summary>The same column decoded into another type, or null if it cannot fill that type.</summary>
    public abstract LeafDecoder<T>? As<T>();

    /// <summary>One value, or null if it does not fit.</summary>
    public abstract object? Box(byte* stored);
}

internal sealed unsafe class LeafDecoder<T>(StoredConversion<T> convert) : LeafDecoder
{
    public override LeafDecoder<TTo>? As<TTo>() => this as LeafDecoder<TTo> ?? (Conversion.Find<T, TTo>() is { } next ? Then(next) : null);

    public LeafDecoder<TTo> Then<TTo>(Conversion<T, TTo> next)
    {
        if (IsIdentity)
        {
            return new((stored, values) => next(new ReadOnlySpan<T>(stored, values.Length), values)) { KeepsOrder = KeepsOrder };
        }

        T[] between = [];
        return new(
            (stored, values) =>
            {
                between = between.Length < values.Length ? new T[Math.Max(values.Length, 2 * between.Length)] : between;
                convert(stored, between.AsSpan(0, values.Length));
                next(between.AsSpan(0, values.Length), values);
            }
        )
        {
            KeepsOrder = KeepsOrder,
        };
    }

    public override object? Box(byte* stored)
    {
        T value = default!;
        return TryDecode(stored, new Span<T>(ref value)) is null ? value : null;
    }

    /// <summary>Returns null, or why one of the values does not fit.</summary>
    public Exception? TryDecode(byte* stored, Span<T> values)
    {
        try
        {
            convert(stored, values);
            return null;
        }
        catch (Exception e) when (Conversion.IsMisfit(e))
        {
            return e;
        }
    }

    /// <summary>Decodes up to the first value that does not fit, and returns how many come before it.</summary>
    public int DecodeWhileFit(byte* stored, int width, Span<T> values, out Exception? misfit)
    {
        if (values.IsEmpty || TryDecode(stored, values) is null)
        {
            misfit = null;
            return values.Length;
        }

        int done = 0;
        while ((misfit = TryDecode(stored + ((long)done * width), values.Slice(done, 1))) is null && ++done < values.Length) { }
        return done;
    }
}
