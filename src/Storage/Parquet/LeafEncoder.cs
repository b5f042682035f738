using System.Buffers.Binary;
using System.Globalization;
using System.Runtime.CompilerServices;
using System.Text.RegularExpressions;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;
using ParquetSharp;

namespace DryadNet.Storage.Parquet;

/// <summary>How a scalar type is stored.</summary>
internal abstract unsafe partial record LeafEncoder(PhysicalType Physical, LogicalType Logical, int Length)
{
    private const int MostDigitsInInt64 = 18;

    /// <summary>The encoder of a type other than Nullable. Bytes that values point to go into the arena.</summary>
    public static LeafEncoder For(Type type, string? columnType, TextArena arena) =>
        Type.GetTypeCode(type) switch
        {
            _ when type.IsEnum => OfText(type, arena),
            TypeCode.Boolean => Of(PhysicalType.Boolean, LogicalType.None(), (bool value) => value),
            TypeCode.SByte => Of(PhysicalType.Int32, LogicalType.Int(8, true), (sbyte value) => (int)value),
            TypeCode.Byte => Of(PhysicalType.Int32, LogicalType.Int(8, false), (byte value) => (int)value),
            TypeCode.Int16 => Of(PhysicalType.Int32, LogicalType.Int(16, true), (short value) => (int)value),
            TypeCode.UInt16 => Of(PhysicalType.Int32, LogicalType.Int(16, false), (ushort value) => (int)value),
            TypeCode.Int32 => Of(PhysicalType.Int32, LogicalType.None(), (int value) => value),
            TypeCode.UInt32 => Of(PhysicalType.Int32, LogicalType.Int(32, false), (uint value) => (int)value),
            TypeCode.Int64 => Of(PhysicalType.Int64, LogicalType.None(), (long value) => value),
            TypeCode.UInt64 => Of(PhysicalType.Int64, LogicalType.Int(64, false), (ulong value) => (long)value),
            TypeCode.Single => Of(PhysicalType.Float, LogicalType.None(), (float value) => value),
            TypeCode.Double => Of(PhysicalType.Double, LogicalType.None(), (double value) => value),
            TypeCode.Decimal => OfDecimal(columnType, arena),
            TypeCode.DateTime => Of(
                PhysicalType.Int64,
                LogicalType.Timestamp(false, TimeUnit.Micros),
                [MethodImpl(MethodImplOptions.AggressiveOptimization)]
            (DateTime value) => Micros(value.Ticks)
            ),
            _ when type == typeof(DateTimeOffset) => Of(
                PhysicalType.Int64,
                LogicalType.Timestamp(true, TimeUnit.Micros),
                [MethodImpl(MethodImplOptions.AggressiveOptimization)]
            (DateTimeOffset value) => Micros(value.UtcTicks)
            ),
            _ when type == typeof(DateOnly) => Of(
                PhysicalType.Int32,
                LogicalType.Date(),
                (DateOnly value) => value.DayNumber - Times.UnixEpochDay
            ),
            _ when type == typeof(TimeOnly) => Of(
                PhysicalType.Int64,
                LogicalType.Time(false, TimeUnit.Micros),
                (TimeOnly value) => value.Ticks / TimeSpan.TicksPerMicrosecond
            ),
            _ when type == typeof(Half) => Of(PhysicalType.Float, LogicalType.None(), (Half value) => (float)value),
            // A Guid is text unless the member asks for this type, which Spark refuses.
            _ when type == typeof(Guid) && "uuid".Equals(columnType, StringComparison.OrdinalIgnoreCase) => OfSixteenBytes<Guid>(
                LogicalType.Uuid(),
                arena,
                (bytes, value) => value.TryWriteBytes(bytes, bigEndian: true, out _)
            ),
            _ when type == typeof(Utf8Text) => Of(
                PhysicalType.ByteArray,
                LogicalType.String(),
                [MethodImpl(MethodImplOptions.AggressiveOptimization)]
            (Utf8Text value) => Copy(value, arena)
            ),
            _ when type == typeof(byte[]) => Of(PhysicalType.ByteArray, LogicalType.None(), (byte[] value) => Copy(value, arena)),
            _ => OfText(type, arena),
        };

    /// <summary>The digits that a [Column] type such as decimal(15,2) asks for, or else the usual ones.</summary>
    public static (int Precision, int Scale) DecimalOf(string? columnType) =>
        DecimalType().Match(columnType ?? "") is { Success: true, Groups: var parts }
            ? (int.Parse(parts[1].ValueSpan, CultureInfo.InvariantCulture), int.Parse("0" + parts[2].Value, CultureInfo.InvariantCulture))
            : (Decimals.MostDigits, Decimals.PaddedScale);

    private static LeafEncoder<T, TStored> Of<T, TStored>(
        PhysicalType physical,
        LogicalType logical,
        Func<T, TStored> encode,
        int length = -1
    )
        where TStored : unmanaged => new(physical, logical, length, encode);

    private static long Micros(long ticks) =>
        (ticks / TimeSpan.TicksPerMicrosecond) - (DateTime.UnixEpoch.Ticks / TimeSpan.TicksPerMicrosecond);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static ByteArray Copy(ReadOnlySpan<byte> bytes, TextArena arena)
    {
        // The library wants an address for an empty value too.
        byte* copy = arena.Allocate(Math.Max(bytes.Length, 1));
        bytes.CopyTo(new Span<byte>(copy, bytes.Length));
        return new ByteArray((nint)copy, bytes.Length);
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static ByteArray Copy(Utf8Text text, TextArena arena)
    {
        if (text.IsBorrowed)
        {
            return Copy(text.Bytes, arena);
        }

        // A short text lies at the start of its struct, which takes no call to copy.
        byte* copy = arena.Allocate(sizeof(Utf8Text));
        Unsafe.WriteUnaligned(copy, text);
        return new ByteArray((nint)copy, text.ByteCount);
    }

    private static LeafEncoder OfText(Type type, TextArena arena) =>
        Generics.Call<LeafEncoder>(typeof(LeafEncoder), nameof(Formatted), [type], arena);

    private static LeafEncoder<T, ByteArray> Formatted<T>(TextArena arena)
    {
        ValueFormatter<T> format = ValueFormatter.For<T>(CultureInfo.InvariantCulture);
        byte[] text = new byte[256];
        return Of(
            PhysicalType.ByteArray,
            LogicalType.String(),
            (T value) =>
            {
                int length;
                while (!format(value, text, out length))
                {
                    text = new byte[2 * text.Length];
                }

                return Copy(text.AsSpan(0, length), arena);
            }
        );
    }

    private static LeafEncoder<T, FixedLenByteArray> OfSixteenBytes<T>(
        LogicalType logical,
        TextArena arena,
        System.Buffers.SpanAction<byte, T> write
    ) =>
        Of(
            PhysicalType.FixedLenByteArray,
            logical,
            [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    (T value) =>
            {
                byte* bytes = arena.Allocate(16);
                write(new Span<byte>(bytes, 16), value);
                return new FixedLenByteArray((nint)bytes);
            },
            16
        );

    private static LeafEncoder OfDecimal(string? columnType, TextArena arena)
    {
        (int precision, int scale) = DecimalOf(columnType);
        return precision is < 1 or > Decimals.MostDigits || scale > precision
                ? throw new DryadException(
                    $"Parquet has no type '{columnType}': a decimal has 1 to 38 digits, and at most that many after the point."
                )
            : precision <= MostDigitsInInt64
                ? Of(
                    PhysicalType.Int64,
                    LogicalType.Decimal(precision, scale),
                    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
        (decimal value) => (long)Digits(value, precision, scale)
                )
            : OfSixteenBytes<decimal>(
                LogicalType.Decimal(precision, scale),
                arena,
                [MethodImpl(MethodImplOptions.AggressiveOptimization)]
        (bytes, value) => BinaryPrimitives.WriteInt128BigEndian(bytes, Digits(value, precision, scale))
            );
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    private static Int128 Digits(decimal value, int precision, int scale)
    {
        decimal rounded = value.Scale > scale ? decimal.Round(value, scale, MidpointRounding.AwayFromZero) : value;
        Span<int> bits = [0, 0, 0, 0];
        decimal.GetBits(rounded, bits);
        var size = new UInt128((uint)bits[2], ((ulong)(uint)bits[1] << 32) | (uint)bits[0]);
        int zeros = scale - rounded.Scale;
        UInt128[] powers = Decimals.PowersOfTen;
        UInt128 digits = size < powers[precision - zeros] ? size * powers[zeros] : throw TooManyDigits(value, precision, scale);
        return (Int128)(decimal.IsNegative(rounded) ? -digits : digits);
    }

    private static DryadException TooManyDigits(decimal value, int precision, int scale) =>
        new(
            string.Create(
                CultureInfo.InvariantCulture,
                $"Cannot write {value} to Parquet as decimal({precision},{scale}). "
                    + $"Give the member more whole digits, as in [Column(TypeName = \"decimal(38,9)\")]."
            )
        );

    [GeneratedRegex(@"^\s*(?:decimal|numeric)\s*\(\s*([0-9]{1,4})\s*(?:,\s*([0-9]{1,4})\s*)?\)\s*$", RegexOptions.IgnoreCase)]
    private static partial Regex DecimalType();
}

internal sealed record LeafEncoder<T, TStored>(PhysicalType Physical, LogicalType Logical, int Length, Func<T, TStored> Encode)
    : LeafEncoder(Physical, Logical, Length);
