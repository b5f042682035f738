using System.Buffers.Binary;
using System.Runtime.CompilerServices;

namespace DryadNet.Storage.Parquet;

/// <summary>Reads Parquet's dates, times and durations, which reach further than those of .NET.</summary>
internal static unsafe class Times
{
    public const int UnixEpochDay = 719_162;
    private const int JulianUnixEpochDay = 2_440_588;
    private const int Days = 3_652_059;
    private const long UnixEpochTicks = UnixEpochDay * TimeSpan.TicksPerDay;

    /// <summary>For every unit but nanoseconds.</summary>
    public static long TicksIn(TimeResolution unit) =>
        unit switch
        {
            TimeResolution.Seconds => TimeSpan.TicksPerSecond,
            TimeResolution.Millis => TimeSpan.TicksPerMillisecond,
            _ => TimeSpan.TicksPerMicrosecond,
        };

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public static void Dates(byte* stored, Span<DateOnly> dates)
    {
        var from = (int*)stored;
        for (int i = 0; i < dates.Length; i++)
        {
            int day = from[i] + UnixEpochDay;
            dates[i] = (uint)day < Days ? DateOnly.FromDayNumber(day) : throw OutOfRange(from[i] is int.MaxValue or <= -int.MaxValue);
        }
    }

    public static StoredConversion<DateTime> Timestamps(TimeResolution unit, DateTimeKind kind) =>
        [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    (stored, times) =>
        {
            // Nanoseconds in 64 bits reach only from 1677 to 2262.
            (bool isNanos, long ticks, DateTimeKind ownKind) = (unit == TimeResolution.Nanos, TicksIn(unit), kind);
            (long least, long end) = (-UnixEpochTicks / ticks, ((Days * TimeSpan.TicksPerDay) - UnixEpochTicks) / ticks);
            for (int i = 0; i < times.Length; i++)
            {
                long time = ((long*)stored)[i];
                times[i] =
                    isNanos ? new DateTime(UnixEpochTicks + TicksOfNanos(time), ownKind)
                    : time >= least && time < end ? new DateTime(UnixEpochTicks + (time * ticks), ownKind)
                    : throw OutOfRange(time is long.MaxValue or <= -long.MaxValue);
            }
        };

    /// <summary>From the two parts of an INT96.</summary>
    public static DateTime Timestamp(int julianDay, long nanos, DateTimeKind kind) =>
        Math.BigMul((long)julianDay - JulianUnixEpochDay + UnixEpochDay, TimeSpan.TicksPerDay) + TicksOfNanos(nanos) is var ticks
        && (UInt128)ticks < Days * TimeSpan.TicksPerDay
            ? new DateTime((long)ticks, kind)
            : throw OutOfRange(isInfinite: false);

    public static TimeOnly OfDay(long time, TimeResolution unit) =>
        (unit == TimeResolution.Nanos ? TicksOfNanos(time) : Math.BigMul(time, TicksIn(unit))) is var ticks
        && ticks >= 0
        && ticks < TimeSpan.TicksPerDay
            ? new TimeOnly((long)ticks)
            : throw new OverflowException("It holds a time of day that is not from 00:00 to before 24:00.");

    public static TimeSpan Duration(long count, TimeResolution unit) =>
        new(unit == TimeResolution.Nanos ? count / TimeSpan.NanosecondsPerTick : checked(count * TicksIn(unit)));

    /// <summary>From months, days and milliseconds.</summary>
    public static TimeSpan Interval(ReadOnlySpan<byte> bytes) =>
        BinaryPrimitives.ReadUInt32LittleEndian(bytes) == 0
            ? TimeSpan.FromDays(BinaryPrimitives.ReadUInt32LittleEndian(bytes[4..]))
                + TimeSpan.FromMilliseconds(BinaryPrimitives.ReadUInt32LittleEndian(bytes[8..]))
            : throw new OverflowException("It holds an interval with months, which have no fixed length; make the member a byte[].");

    private static long TicksOfNanos(long nanos) =>
        (nanos / TimeSpan.NanosecondsPerTick) - (nanos % TimeSpan.NanosecondsPerTick < 0 ? 1 : 0);

    private static OverflowException OutOfRange(bool isInfinite) =>
        new(
            $"It holds {(isInfinite ? "infinity" : "a date out of range")}, and .NET has only the years 1 to 9999. "
                + "Leave the member out, or write the file with null in place of such values."
        );
}
