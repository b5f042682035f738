using System.Buffers.Binary;
using System.Runtime.CompilerServices;
using ParquetSharp;
using ArrowUnit = Apache.Arrow.Types.TimeUnit;

namespace DryadNet.Storage.Parquet;

/// <summary>Reads Parquet's dates, times and durations, which reach further than those of .NET.</summary>
internal static class Times
{
    public const int UnixEpochDay = 719_162;
    private const int JulianUnixEpochDay = 2_440_588;
    private const int Days = 3_652_059;
    private const long UnixEpochTicks = UnixEpochDay * TimeSpan.TicksPerDay;

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public static void Dates(ReadOnlySpan<int> from, Span<DateOnly> to)
    {
        for (int i = 0; i < from.Length; i++)
        {
            int day = from[i] + UnixEpochDay;
            to[i] = (uint)day < Days ? DateOnly.FromDayNumber(day) : throw OutOfRange(from[i] is int.MaxValue or <= -int.MaxValue);
        }
    }

    public static DateTime Timestamp(long time, TimeUnit unit, DateTimeKind kind) =>
        At(UnixEpochTicks + Ticks(time, unit), kind, isInfinite: time is long.MaxValue or <= -long.MaxValue);

    public static DateTime Timestamp(Int96 time) =>
        At(
            (((Int128)time.C - JulianUnixEpochDay + UnixEpochDay) * TimeSpan.TicksPerDay)
                + Ticks(unchecked((uint)time.A) | ((long)time.B << 32), TimeUnit.Nanos),
            DateTimeKind.Unspecified,
            isInfinite: false
        );

    public static TimeOnly OfDay(long time, TimeUnit unit) =>
        Ticks(time, unit) is var ticks && ticks >= 0 && ticks < TimeSpan.TicksPerDay
            ? new TimeOnly((long)ticks)
            : throw new OverflowException("It holds a time of day that is not from 00:00 to before 24:00.");

    public static TimeSpan Duration(long count, ArrowUnit unit) =>
        new(
            checked(
                unit switch
                {
                    ArrowUnit.Second => count * TimeSpan.TicksPerSecond,
                    ArrowUnit.Millisecond => count * TimeSpan.TicksPerMillisecond,
                    ArrowUnit.Microsecond => count * TimeSpan.TicksPerMicrosecond,
                    _ => count / TimeSpan.NanosecondsPerTick,
                }
            )
        );

    /// <summary>From months, days and milliseconds.</summary>
    public static TimeSpan Interval(ReadOnlySpan<byte> bytes) =>
        BinaryPrimitives.ReadUInt32LittleEndian(bytes) == 0
            ? TimeSpan.FromDays(BinaryPrimitives.ReadUInt32LittleEndian(bytes[4..]))
                + TimeSpan.FromMilliseconds(BinaryPrimitives.ReadUInt32LittleEndian(bytes[8..]))
            : throw new OverflowException("It holds an interval with months, which have no fixed length; make the member a byte[].");

    private static Int128 Ticks(long time, TimeUnit unit) =>
        unit switch
        {
            TimeUnit.Millis => Math.BigMul(time, TimeSpan.TicksPerMillisecond),
            TimeUnit.Micros => Math.BigMul(time, TimeSpan.TicksPerMicrosecond),
            _ => (time / TimeSpan.NanosecondsPerTick) - (time % TimeSpan.NanosecondsPerTick < 0 ? 1 : 0),
        };

    private static DateTime At(Int128 ticks, DateTimeKind kind, bool isInfinite) =>
        (UInt128)ticks < Days * TimeSpan.TicksPerDay ? new DateTime((long)ticks, kind) : throw OutOfRange(isInfinite);

    private static OverflowException OutOfRange(bool isInfinite) =>
        new(
            $"It holds {(isInfinite ? "infinity" : "a date out of range")}, and .NET has only the years 1 to 9999. "
                + "Leave the member out, or write the file with null in place of such values."
        );
}
