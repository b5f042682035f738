using System.Buffers.Binary;
using System.Globalization;
using System.Numerics;
using System.Runtime.CompilerServices;

namespace DryadNet.Storage.Mapping;

/// <summary>
/// Writes the invariant text of common numbers, dates and Booleans, exactly as .NET does, but eight digits at a time. Its methods are
/// optimized before their first call, so a writer is as fast on its first rows as on its last.
/// </summary>
internal static class QuickFormatters
{
    /// <summary>The room that <see cref="Write"/> needs. It may write past the end of a shorter text.</summary>
    public const int RoomBytes = 40;

    private const uint EightDigits = 100_000_000;
    private const ulong Zeros = 0x3030_3030_3030_3030;
    private const int DateLength = 10;
    private const int ToSecondsLength = 19;
    private const int ToTicksLength = 27;

    private static ReadOnlySpan<uint> PowersOfTen => [1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, EightDigits];

    /// <summary>Returns the length of the text, or zero for a type or a value that is left to .NET.</summary>
    /// <param name="value">The value.</param>
    /// <param name="beforeTime">What stands between a date and its time of day.</param>
    /// <param name="room">At least <see cref="RoomBytes"/>.</param>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static int Write<T>(T value, byte beforeTime, Span<byte> room) =>
        typeof(T) == typeof(int) ? Integer((int)(object)value!, room)
        : typeof(T) == typeof(long) ? Integer((long)(object)value!, room)
        : typeof(T) == typeof(short) ? Integer((short)(object)value!, room)
        : typeof(T) == typeof(byte) ? Integer((byte)(object)value!, room)
        : typeof(T) == typeof(double) ? Double((double)(object)value!, room)
        : typeof(T) == typeof(decimal) ? Decimal((decimal)(object)value!, room)
        : typeof(T) == typeof(bool) ? Boolean((bool)(object)value!, room)
        : typeof(T) == typeof(DateOnly) ? Date((DateOnly)(object)value!, room)
        : typeof(T) == typeof(DateTime) ? DateAndTime((DateTime)(object)value!, beforeTime, room)
        : 0;

    /// <summary>Any DateTime or DateTimeOffset in ISO 8601, without zeros at the end of its fraction of a second.</summary>
    public static bool AnyTime<T>(T value, byte beforeTime, Span<byte> text, out int length)
        where T : IUtf8SpanFormattable
    {
        // This is the one format that .NET does not interpret character by character.
        if (!value.TryFormat(text, out length, "O", CultureInfo.InvariantCulture))
        {
            return false;
        }

        int end = text[..ToTicksLength].TrimEnd((byte)'0').TrimEnd((byte)'.').Length;
        text[DateLength] = beforeTime;
        text[ToTicksLength..length].CopyTo(text[end..]);
        length -= ToTicksLength - end;
        return true;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static int Boolean(bool value, Span<byte> room)
    {
        // "true" or "false" is chosen by an index, since a branch would be mispredicted.
        int index = value ? 1 : 0;
        Store(BinaryPrimitives.ReadUInt64LittleEndian("false   true    "u8[(8 * index)..]), room);
        return 5 - index;
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    private static int Integer(long value, Span<byte> room) => Signed(value < 0, (ulong)(value < 0 ? -value : value), room);

    /// <summary>
    /// No two numbers of up to 15 digits are the same double. So if a number with six places gives the value, its digits are the shortest
    /// that do, and no search is needed. Below 0.0001, .NET writes an exponent.
    /// </summary>
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    private static int Double(double value, Span<byte> room)
    {
        const uint Million = 1_000_000;
        double size = Math.Abs(value),
            millionths = Math.Round(size * Million);
        if (size is not (0 or (>= 1e-4 and < 1e9)) || millionths / Million != size)
        {
            return 0;
        }

        (ulong whole, ulong fraction) = Math.DivRem((ulong)(long)millionths, Million);
        int length = Signed(double.IsNegative(value), whole, room);
        return length + ShortestFraction((uint)fraction * 100, room[length..]);
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    private static int Decimal(decimal value, Span<byte> room)
    {
        Span<int> bits = [0, 0, 0, 0];
        decimal.GetBits(value, bits);
        int places = value.Scale;
        if (bits[2] != 0 || places >= PowersOfTen.Length)
        {
            return 0;
        }

        ulong digits = ((ulong)(uint)bits[1] << 32) | (uint)bits[0];
        (ulong whole, ulong fraction) = Math.DivRem(digits, PowersOfTen[places]);
        int length = Signed(bits[3] < 0 && digits != 0, whole, room);
        room[length] = (byte)'.';
        Store(Digits((uint)fraction * PowersOfTen[8 - places]) | Zeros, room[(length + 1)..]);
        return places == 0 ? length : length + 1 + places;
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    private static int Date(DateOnly value, Span<byte> room)
    {
        (int year, int month, int day) = value;
        ulong digits = Digits((uint)((year * 10_000) + (month * 100) + day)) | Zeros;
        Store(digits, room);
        Store(digits >> 32, room[5..]);
        Store(digits >> 48, room[8..]);
        room[4] = room[7] = (byte)'-';
        return DateLength;
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    private static int DateAndTime(DateTime value, byte beforeTime, Span<byte> room)
    {
        if (value.Kind == DateTimeKind.Local)
        {
            return 0;
        }

        (long days, long ticksOfDay) = Math.DivRem(value.Ticks, TimeSpan.TicksPerDay);
        (long secondsOfDay, long ticks) = Math.DivRem(ticksOfDay, TimeSpan.TicksPerSecond);
        uint seconds = (uint)secondsOfDay;
        ulong digits = Digits((seconds / 3600 * 10_000) + (seconds / 60 % 60 * 100) + (seconds % 60)) | Zeros;
        room[Date(DateOnly.FromDayNumber((int)days), room)] = beforeTime;
        Store(digits >> 16, room[11..]);
        Store(digits >> 32, room[14..]);
        Store(digits >> 48, room[17..]);
        room[13] = room[16] = (byte)':';
        int length = ToSecondsLength + ShortestFraction((uint)ticks * 10, room[ToSecondsLength..]);
        room[length] = (byte)'Z';
        return value.Kind == DateTimeKind.Utc ? length + 1 : length;
    }

    /// <summary>Writes a point and eight places without their last zeros, or nothing if all are zero.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static int ShortestFraction(uint places, Span<byte> room)
    {
        ulong digits = Digits(places);
        room[0] = (byte)'.';
        Store(digits | Zeros, room[1..]);
        return places == 0 ? 0 : 9 - (BitOperations.LeadingZeroCount(digits) / 8);
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static int Signed(bool isNegative, ulong size, Span<byte> room)
    {
        room[0] = (byte)'-';
        int sign = isNegative ? 1 : 0;
        return sign + (size < EightDigits ? Small((uint)size, room[sign..]) : Large(size, room[sign..]));
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static int Small(uint number, Span<byte> room)
    {
        // The last digit stays even if it is zero.
        ulong digits = Digits(number);
        int zeros = BitOperations.TrailingZeroCount(digits | (1UL << 56)) / 8;
        Store((digits | Zeros) >> (8 * zeros), room);
        return 8 - zeros;
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    private static int Large(ulong number, Span<byte> room)
    {
        (ulong first, ulong last) = Math.DivRem(number, EightDigits);
        int length = first < EightDigits ? Small((uint)first, room) : Large(first, room);
        Store(Digits((uint)last) | Zeros, room[length..]);
        return length + 8;
    }

    /// <summary>
    /// The eight digits of a number below 10^8, one in each byte and the first in the lowest. It splits the number in halves, those in
    /// pairs, and those in digits. Each multiplication and shift divides all parts at once, by 100 or by 10.
    /// </summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static ulong Digits(uint number)
    {
        ulong halves = (number / 10_000) | ((ulong)(number % 10_000) << 32),
            hundreds = ((halves * 10_486) >> 20) & 0x0000_007F_0000_007F,
            pairs = hundreds | ((halves - (hundreds * 100)) << 16),
            tens = ((pairs * 103) >> 10) & 0x000F_000F_000F_000F;
        return tens | ((pairs - (tens * 10)) << 8);
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static void Store(ulong bytes, Span<byte> room) => BinaryPrimitives.WriteUInt64LittleEndian(room, bytes);
}
