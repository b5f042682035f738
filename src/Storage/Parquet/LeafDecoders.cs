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
    public const int UnixEpochDay = 719_162;
    private const int JulianUnixEpochDay = 2_440_588;
    private const int LargestDecimalScale = 28;

    // Such a scale is a writer's choice for numbers of unknown scale, and says nothing about the values.
    private const int PaddedScale = 18;

    /// <summary>The decoder for a member's type, without Nullable. Long texts go into the arena.</summary>
    public static LeafDecoder<T> For<T>(ColumnDescriptor column, TextArena arena)
    {
        using LogicalType logical = column.LogicalType;
        return (
                logical is NullLogicalType && column.PhysicalType == PhysicalType.Int32
                    ? new LeafDecoder<int, T>((_, _) => { })
                    : Nearest(column, logical, typeof(T) == typeof(byte[]), arena).As<T>()
            ) ?? throw new InvalidCastException($"It holds {column.PhysicalType}{(logical is NoneLogicalType ? "" : $" as {logical}")}.");
    }

    private static LeafDecoder Nearest(ColumnDescriptor column, LogicalType logical, bool wantsBytes, TextArena arena)
    {
        int length = column.TypeLength;
        int scale = (logical as DecimalLogicalType)?.Scale ?? 0;
        return (column.PhysicalType, logical) switch
        {
            (PhysicalType.Boolean, _) => Same<bool>(),
            (PhysicalType.Float, _) => Same<float>(),
            (PhysicalType.Double, _) => Same<double>(),
            (PhysicalType.Int32, DecimalLogicalType) => Ordered(Decimals<int>(scale)),
            (PhysicalType.Int32, DateLogicalType) => Ordered<int, DateOnly>(Dates),
            (PhysicalType.Int32, TimeLogicalType) => Ordered(Conversion.Each((int time) => new TimeOnly(Ticks(time, TimeUnit.Millis)))),
            (PhysicalType.Int32, IntLogicalType { IsSigned: false }) => Ordered(Conversion.Each((int bits) => (uint)bits)),
            (PhysicalType.Int32, _) => Same<int>(),
            (PhysicalType.Int64, DecimalLogicalType) when scale < PaddedScale => Ordered(Decimals<long>(scale)),
            (PhysicalType.Int64, DecimalLogicalType) => Ordered(Conversion.Each((long digits) => ToDecimal(digits, scale))),
            (PhysicalType.Int64, TimeLogicalType { TimeUnit: var unit }) => Ordered(
                Conversion.Each((long time) => new TimeOnly(Ticks(time, unit)))
            ),
            (PhysicalType.Int64, TimestampLogicalType { TimeUnit: var unit, IsAdjustedToUtc: var utc }) => Ordered(
                Conversion.Each(
                    (long time) =>
                        new DateTime(
                            checked(DateTime.UnixEpoch.Ticks + Ticks(time, unit)),
                            utc ? DateTimeKind.Utc : DateTimeKind.Unspecified
                        )
                )
            ),
            (PhysicalType.Int64, IntLogicalType { IsSigned: false }) => Ordered(Conversion.Each((long bits) => (ulong)bits)),
            (PhysicalType.Int64, _) => Same<long>(),
            (PhysicalType.Int96, _) => Unordered(
                (Int96 time) =>
                    new DateTime(
                        checked(
                            (((long)time.C - JulianUnixEpochDay + UnixEpochDay) * TimeSpan.TicksPerDay)
                            + Ticks(unchecked((uint)time.A) | ((long)time.B << 32), TimeUnit.Nanos)
                        )
                    )
            ),
            (PhysicalType.ByteArray, DecimalLogicalType) => Unordered(
                (ByteArray bytes) => ToDecimal(Span(bytes.Pointer, bytes.Length), scale)
            ),
            (PhysicalType.ByteArray, _) when wantsBytes => Unordered((ByteArray bytes) => Span(bytes.Pointer, bytes.Length).ToArray()),
            (PhysicalType.ByteArray, _) => new LeafDecoder<ByteArray, Utf8Text>((from, to) => Texts(from, to, arena)),
            (_, DecimalLogicalType) => Ordered(Conversion.Each((FixedLenByteArray bytes) => ToDecimal(Span(bytes.Pointer, length), scale))),
            (_, UuidLogicalType) when !wantsBytes => Unordered(
                (FixedLenByteArray bytes) => new Guid(Span(bytes.Pointer, length), bigEndian: true)
            ),
            (_, Float16LogicalType) => Unordered(
                (FixedLenByteArray bytes) => BinaryPrimitives.ReadHalfLittleEndian(Span(bytes.Pointer, length))
            ),
            _ => Unordered((FixedLenByteArray bytes) => Span(bytes.Pointer, length).ToArray()),
        };
    }

    public static ReadOnlySpan<byte> Span(nint start, int length) => new((void*)start, length);

    private static LeafDecoder<T, T> Same<T>()
        where T : unmanaged => new(null) { KeepsOrder = true };

    private static LeafDecoder<TStored, T> Ordered<TStored, T>(Conversion<TStored, T> convert)
        where TStored : unmanaged => new(convert) { KeepsOrder = true };

    private static LeafDecoder<TStored, T> Unordered<TStored, T>(Func<TStored, T> convert)
        where TStored : unmanaged => new(Conversion.Each(convert));

    private static long Ticks(long time, TimeUnit unit) =>
        unit switch
        {
            TimeUnit.Millis => checked(time * TimeSpan.TicksPerMillisecond),
            TimeUnit.Micros => checked(time * TimeSpan.TicksPerMicrosecond),
            _ => (time / 100) - (time % 100 < 0 ? 1 : 0),
        };

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    private static void Dates(ReadOnlySpan<int> from, Span<DateOnly> to)
    {
        for (int i = 0; i < from.Length; i++)
        {
            to[i] = DateOnly.FromDayNumber(from[i] + UnixEpochDay);
        }
    }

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

    private static Conversion<TStored, decimal> Decimals<TStored>(int scale)
        where TStored : IBinaryInteger<TStored> =>
        [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    (from, to) =>
        {
            // A decimal is a word with its scale, its sign and the top of its digits, then a word with the rest of them.
            Span<long> words = MemoryMarshal.Cast<decimal, long>(to[..from.Length]);
            long places = (long)scale << 16;
            for (int i = 0; i < from.Length; i++)
            {
                long digits = long.CreateTruncating(from[i]),
                    sign = digits >> 63;
                words[(2 * i) + 1] = (digits ^ sign) - sign;
                words[2 * i] = places | (sign & (1L << 31));
            }
        };

    private static decimal ToDecimal(ReadOnlySpan<byte> bigEndian, int scale) => ToDecimal(ReadBigEndian<Int128>(bigEndian), scale);

    private static T ReadBigEndian<T>(ReadOnlySpan<byte> bytes)
        where T : IBinaryInteger<T> => T.ReadBigEndian(bytes, isUnsigned: false);

    private static decimal ToDecimal(Int128 digits, int scale)
    {
        var size = (UInt128)Int128.Abs(digits);
        if (scale >= PaddedScale || size >> 96 != 0)
        {
            foreach (int zeros in (ReadOnlySpan<int>)[16, 16, 8, 4, 2, 1])
            {
                if (zeros <= scale && UInt128.DivRem(size, Powers.OfTen[zeros]) is (var shorter, var rest) && rest == 0)
                {
                    (size, scale) = (shorter, scale - zeros);
                }
            }
        }

        return size >> 96 == 0 && scale <= LargestDecimalScale
            ? new decimal((int)size, (int)(size >> 32), (int)(size >> 64), digits < 0, (byte)scale)
            : throw new OverflowException("A value has more digits than a decimal can hold.");
    }
}

internal static class Powers
{
    public const int MostDigits = 38;

    public static UInt128[] OfTen { get; } = [.. Enumerable.Range(0, MostDigits + 1).Select(zeros => (UInt128)BigInteger.Pow(10, zeros))];
}
