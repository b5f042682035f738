using System.Numerics;
using System.Runtime.CompilerServices;
using System.Text;
using System.Text.Unicode;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Parquet;

/// <summary>What each of Parquet's types is in .NET.</summary>
internal static unsafe class LeafDecoders
{
    private delegate T OneValue<T>(byte* stored);

    /// <summary>
    /// The decoder for a member's type. A column of a type that cannot fill the member is refused only at its first value, since writers
    /// give a column of nulls any type.
    /// </summary>
    /// <param name="file">The file.</param>
    /// <param name="leaf">The column.</param>
    /// <param name="arena">Owns the texts that are not in the file as such.</param>
    /// <param name="kind">The kind of its times, if the file has kept one.</param>
    public static LeafDecoder<T> For<T>(ParquetFile file, LeafNode leaf, TextArena arena, DateTimeKind? kind = null)
    {
        // Text can spell null, so it is converted to Nullable directly.
        if (Nullable.GetUnderlyingType(typeof(T)) is { } plain && !leaf.IsText)
        {
            return Generics.Call<LeafDecoder<T>>(typeof(LeafDecoders), nameof(OrNull), [plain], file, leaf, arena, kind);
        }

        LeafDecoder nearest =
            typeof(T) == typeof(TimeSpan)
            && leaf.Type is { Stored: StoredType.Int64, Annotation: Annotation.None or Annotation.Int }
            && ArrowSchema.DurationUnitOf(file.Footer, leaf.Column) is { } unit
                ? Durations(unit)
                : Nearest(leaf, typeof(T), arena, kind);
        return nearest.As<T>() ?? Refusing<T>(leaf);
    }

    private static LeafDecoder<T> Refusing<T>(LeafNode leaf) =>
        new(
            (_, _) =>
                throw new InvalidCastException(
                    Types.IsScalar(typeof(T)) || typeof(T) == typeof(Utf8Text)
                        ? $"It holds {leaf.Type}; give the member a type that matches."
                        : $"'{leaf.Name}' is a single value, not {Types.Name(typeof(T))}."
                )
        );

    private static LeafDecoder<T?> OrNull<T>(ParquetFile file, LeafNode leaf, TextArena arena, DateTimeKind? kind)
        where T : struct =>
        For<T>(file, leaf, arena, kind)
            .Then<T?>(
                [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    (from, to) =>
                {
                    for (int i = 0; i < from.Length; i++)
                    {
                        to[i] = from[i];
                    }
                }
            );

    private static LeafDecoder Nearest(LeafNode leaf, Type wanted, TextArena arena, DateTimeKind? kind)
    {
        (ColumnType type, bool wantsBytes) = (leaf.Type, wanted == typeof(byte[]));
        return (type.Stored, type.Annotation) switch
        {
            (_, Annotation.Decimal) when Decimals.IsBeyondDecimal(wanted) => Generics.Call<LeafDecoder>(
                typeof(LeafDecoders),
                nameof(NearestToDecimals),
                [wanted],
                type
            ),
            (_, Annotation.Decimal) => OfDecimals(type),
            (StoredType.Boolean, _) => Same<bool>(),
            (StoredType.Float, _) => Same<float>(),
            (StoredType.Double, _) => Same<double>(),
            (StoredType.Int32, Annotation.Date) => new LeafDecoder<DateOnly>(Times.Dates) { KeepsOrder = true },
            (StoredType.Int32, Annotation.Time) => Each(type, true, stored => Times.OfDay(Load<int>(stored), TimeResolution.Millis)),
            (StoredType.Int32, _) => type.IsUnsigned ? Same<uint>() : Same<int>(),
            (StoredType.Int64, Annotation.Time) => Each(type, true, stored => Times.OfDay(Load<long>(stored), type.Unit)),
            (StoredType.Int64, Annotation.Timestamp) => new LeafDecoder<DateTime>(
                Times.Timestamps(type.Unit, kind ?? (type.IsUtc ? DateTimeKind.Utc : DateTimeKind.Unspecified))
            )
            {
                KeepsOrder = true,
            },
            (StoredType.Int64, _) => type.IsUnsigned ? Same<ulong>() : Same<long>(),
            (StoredType.Int96, _) => Each(
                type,
                false,
                stored =>
                    Times.Timestamp(Load<int>(stored + 8), Load<long>(stored), leaf.IsInstant ? DateTimeKind.Utc : DateTimeKind.Unspecified)
            ),
            (StoredType.ByteArray, _) when !wantsBytes => new LeafDecoder<Utf8Text>(Texts),
            (_, Annotation.Uuid) when wanted == typeof(Utf8Text) || wanted == typeof(string) => Each(
                type,
                false,
                stored => arena.Add(Uuid(stored).ToString())
            ),
            (_, Annotation.Uuid) when !wantsBytes => Each(type, false, Uuid),
            (_, Annotation.Interval) when !wantsBytes => Each(type, false, stored => Times.Interval(BytesOf(stored, type))),
            (_, Annotation.Float16) => Each(type, false, Load<Half>),
            _ => Each(type, false, stored => BytesOf(stored, type).ToArray()),
        };
    }

    private static LeafDecoder<decimal> OfDecimals(ColumnType type) =>
        Decimals.QuickConversion(type) is { } quick ? new(quick) { KeepsOrder = true } : NearestToDecimals<decimal>(type);

    private static LeafDecoder<T> NearestToDecimals<T>(ColumnType type)
        where T : INumberBase<T> =>
        type.Stored switch
        {
            StoredType.Int32 => Each(type, true, stored => Decimals.Nearest<T>(Load<int>(stored), type.Scale)),
            StoredType.Int64 => Each(type, true, stored => Decimals.Nearest<T>(Load<long>(stored), type.Scale)),
            _ => Each(type, type.Stored != StoredType.ByteArray, stored => Decimals.Nearest<T>(BytesOf(stored, type), type.Scale)),
        };

    private static LeafDecoder<TimeSpan> Durations(TimeResolution unit) =>
        Same<long>().Then(Conversion.Each((long count) => Times.Duration(count, unit)));

    private static T Load<T>(byte* stored) => Unsafe.ReadUnaligned<T>(stored);

    private static ReadOnlySpan<byte> BytesOf(byte* stored, ColumnType type) =>
        type.Stored == StoredType.ByteArray ? ((StoredBytes*)stored)->Span : new(stored, type.Length);

    private static Guid Uuid(byte* stored) => new(new ReadOnlySpan<byte>(stored, 16), bigEndian: true);

    private static LeafDecoder<T> Same<T>() =>
        new((stored, values) => new ReadOnlySpan<T>(stored, values.Length).CopyTo(values)) { KeepsOrder = true, IsIdentity = true };

    private static LeafDecoder<T> Each<T>(ColumnType type, bool keepsOrder, OneValue<T> convert)
    {
        long width = ValueDecoder.WidthOf(type);
        return new(
            [MethodImpl(MethodImplOptions.AggressiveOptimization)]
        (stored, values) =>
            {
                for (int i = 0; i < values.Length; i++)
                {
                    values[i] = convert(stored + (i * width));
                }
            }
        )
        {
            KeepsOrder = keepsOrder,
        };
    }

    /// <summary>The texts point to where they lie.</summary>
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    private static void Texts(byte* stored, Span<Utf8Text> texts)
    {
        const int BytesForOneCall = 256;
        var values = (StoredBytes*)stored;
        (nuint first, nuint end) = (nuint.MaxValue, 0);
        for (int i = 0; i < texts.Length; i++)
        {
            StoredBytes value = values[i];
            texts[i] = new Utf8Text(value.Start, value.Length);
            (first, end) = (Math.Min(first, (nuint)value.Start), Math.Max(end, (nuint)value.Start + (nuint)value.Length));
        }

        // The lengths between short values look like ASCII, so one pass over the part of the page that holds the values usually settles it.
        if (first <= end && end - first <= (ulong)Math.Min((long)texts.Length * BytesForOneCall, int.MaxValue))
        {
            var all = new ReadOnlySpan<byte>((byte*)first, (int)(end - first));
            if (Ascii.IsValid(all) || (Utf8.IsValid(all) && AreWholeCharacters(new(values, texts.Length), (byte*)end)))
            {
                return;
            }
        }

        for (int i = 0; i < texts.Length; i++)
        {
            if (!Utf8.IsValid(values[i].Span))
            {
                throw new FormatException("A value is not valid UTF-8, so the member must be a byte[].");
            }
        }
    }

    /// <summary>Whether no value starts or ends inside a character of the valid text that holds them all.</summary>
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    private static bool AreWholeCharacters(ReadOnlySpan<StoredBytes> values, byte* end)
    {
        foreach (StoredBytes value in values)
        {
            if (IsInsideCharacter(value.Start, end) || IsInsideCharacter(value.Start + value.Length, end))
            {
                return false;
            }
        }

        return true;

        static bool IsInsideCharacter(byte* at, byte* end) => at < end && (*at & 0xC0) == 0x80;
    }
}
