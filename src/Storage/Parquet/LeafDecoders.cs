using System.Buffers.Binary;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;
using System.Text.Unicode;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;
using ParquetSharp;

namespace DryadNet.Storage.Parquet;

/// <summary>What each of Parquet's types is in .NET.</summary>
internal static unsafe class LeafDecoders
{
    /// <summary>
    /// The decoder for a member's type, which is Nullable only for text. Long texts go into the arena. A column of a type that cannot fill
    /// the member is refused only at its first value, since writers give a column of nulls any type.
    /// </summary>
    public static LeafDecoder<T> For<T>(ParquetFile file, LeafNode leaf, TextArena arena)
    {
        ColumnDescriptor column = file.Schema.Column(leaf.Column);
        using LogicalType logical = ParquetFile.LogicalTypeOf(column);
        LeafDecoder nearest =
            typeof(T) == typeof(TimeSpan) && (column.PhysicalType, logical) is (PhysicalType.Int64, NoneLogicalType or IntLogicalType)
                ? Durations(file, leaf)
            : leaf.IsInstant && column.PhysicalType == PhysicalType.Int96
                ? Unordered((Int96 time) => DateTime.SpecifyKind(Times.Timestamp(time), DateTimeKind.Utc))
            : Nearest(column, logical, typeof(T), arena);
        string held = $"{column.PhysicalType}{(logical is NoneLogicalType ? "" : $" as {logical.Type}")}";
        LeafDecoder<T> decoder =
            nearest.As<T>()
            ?? nearest.WithoutValues<T>(
                Types.IsScalar(typeof(T)) || typeof(T) == typeof(Utf8Text)
                    ? $"It holds {held}; give the member a type that matches."
                    : $"'{leaf.Name}' is a single value, not {Types.Name(typeof(T))}."
            );
        decoder.FixedBytes = column.PhysicalType == PhysicalType.FixedLenByteArray ? column.TypeLength : 0;
        return decoder;
    }

    public static LeafDecoder<T> LevelsOnly<T>(ParquetFile file, LeafNode leaf, TextArena arena)
    {
        using LogicalType none = LogicalType.None();
        return Nearest(file.Schema.Column(leaf.Column), none, typeof(T), arena).WithoutValues<T>(refusal: null);
    }

    public static ReadOnlySpan<byte> Span(nint start, int length) => new((void*)start, length);

    private static LeafDecoder Nearest(ColumnDescriptor column, LogicalType logical, Type wanted, TextArena arena)
    {
        int length = column.TypeLength;
        bool wantsBytes = wanted == typeof(byte[]);
        return (column.PhysicalType, logical) switch
        {
            (_, DecimalLogicalType { Scale: var scale }) => Generics.Call<LeafDecoder>(
                typeof(LeafDecoders),
                nameof(OfDecimals),
                [Decimals.IsBeyondDecimal(wanted) ? wanted : typeof(decimal)],
                column,
                scale
            ),
            (PhysicalType.Boolean, _) => Same<bool>(),
            (PhysicalType.Float, _) => Same<float>(),
            (PhysicalType.Double, _) => Same<double>(),
            (PhysicalType.Int32, DateLogicalType) => Ordered<int, DateOnly>(Times.Dates),
            (PhysicalType.Int32, TimeLogicalType) => Ordered(Conversion.Each((int time) => Times.OfDay(time, TimeUnit.Millis))),
            (PhysicalType.Int32, IntLogicalType { IsSigned: false }) => Ordered(Conversion.Each((int bits) => (uint)bits)),
            (PhysicalType.Int32, _) => Same<int>(),
            (PhysicalType.Int64, TimeLogicalType { TimeUnit: var unit }) => Ordered(
                Conversion.Each((long time) => Times.OfDay(time, unit))
            ),
            (PhysicalType.Int64, TimestampLogicalType { TimeUnit: var unit, IsAdjustedToUtc: var utc }) => Ordered(
                Conversion.Each((long time) => Times.Timestamp(time, unit, utc ? DateTimeKind.Utc : DateTimeKind.Unspecified))
            ),
            (PhysicalType.Int64, IntLogicalType { IsSigned: false }) => Ordered(Conversion.Each((long bits) => (ulong)bits)),
            (PhysicalType.Int64, _) => Same<long>(),
            (PhysicalType.Int96, _) => Unordered<Int96, DateTime>(Times.Timestamp),
            (PhysicalType.ByteArray, _) when wantsBytes => Unordered((ByteArray bytes) => Span(bytes.Pointer, bytes.Length).ToArray()),
            (PhysicalType.ByteArray, _) => new LeafDecoder<ByteArray, Utf8Text>((from, to) => Texts(from, to, arena)),
            (_, UuidLogicalType) when wanted == typeof(Utf8Text) || wanted == typeof(string) => Unordered(
                (FixedLenByteArray bytes) => arena.Add(Uuid(bytes).ToString())
            ),
            (_, UuidLogicalType) when !wantsBytes => Unordered<FixedLenByteArray, Guid>(Uuid),
            (_, IntervalLogicalType) when !wantsBytes => Unordered(
                (FixedLenByteArray bytes) => Times.Interval(Span(bytes.Pointer, length))
            ),
            (_, Float16LogicalType) => Unordered(
                (FixedLenByteArray bytes) => BinaryPrimitives.ReadHalfLittleEndian(Span(bytes.Pointer, length))
            ),
            _ => Unordered((FixedLenByteArray bytes) => Span(bytes.Pointer, length).ToArray()),
        };
    }

    private static LeafDecoder OfDecimals<T>(ColumnDescriptor column, int scale)
        where T : INumberBase<T>
    {
        int length = column.TypeLength;
        bool keepsScale = typeof(T) == typeof(decimal) && scale < Decimals.PaddedScale;
        return column.PhysicalType switch
        {
            PhysicalType.Int32 when keepsScale => Ordered(Decimals.Scaled<int>(scale)),
            PhysicalType.Int64 when keepsScale => Ordered(Decimals.Scaled<long>(scale)),
            PhysicalType.Int32 => Ordered(Conversion.Each((int digits) => Decimals.Nearest<T>(digits, scale))),
            PhysicalType.Int64 => Ordered(Conversion.Each((long digits) => Decimals.Nearest<T>(digits, scale))),
            PhysicalType.ByteArray => Unordered((ByteArray bytes) => Decimals.Nearest<T>(Span(bytes.Pointer, bytes.Length), scale)),
            _ => Ordered(Conversion.Each((FixedLenByteArray bytes) => Decimals.Nearest<T>(Span(bytes.Pointer, length), scale))),
        };
    }

    /// <summary>This alone names Arrow's types, so that other columns do not load its assembly.</summary>
    private static LeafDecoder Durations(ParquetFile file, LeafNode leaf) =>
        file.DurationUnitOf(leaf.Column) is { } known
            ? Ordered(Conversion.Each((long count) => Times.Duration(count, known)))
            : Same<long>();

    private static Guid Uuid(FixedLenByteArray bytes) => new(Span(bytes.Pointer, 16), bigEndian: true);

    private static LeafDecoder<T, T> Same<T>()
        where T : unmanaged => new(null) { KeepsOrder = true };

    private static LeafDecoder<TStored, T> Ordered<TStored, T>(Conversion<TStored, T> convert)
        where TStored : unmanaged => new(convert) { KeepsOrder = true };

    private static LeafDecoder<TStored, T> Unordered<TStored, T>(Func<TStored, T> convert)
        where TStored : unmanaged => new(Conversion.Each(convert));

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    private static void Texts(ReadOnlySpan<ByteArray> from, Span<Utf8Text> to, TextArena arena)
    {
        for (int i = 0; i < from.Length; i++)
        {
            to[i] = new Utf8Text((byte*)from[i].Pointer, from[i].Length);
        }

        // Short text sits in the struct, with a small length, so a batch that is all ASCII bytes is valid and points to nothing.
        for (int i = Ascii.IsValid(MemoryMarshal.AsBytes(to[..from.Length])) ? from.Length : 0; i < from.Length; i++)
        {
            arena.Own(ref to[i]);
            if (!Utf8.IsValid(to[i].Bytes))
            {
                throw new FormatException("A value is not valid UTF-8, so the member must be a byte[].");
            }
        }
    }
}
