using System.Globalization;
using System.Runtime.CompilerServices;
using System.Text.RegularExpressions;

namespace DryadNet.Storage.Mapping;

/// <summary>
/// Decides under which culture a date is read. The base library would fill in a missing year or day and choose between day and month,
/// so it only gets text that leaves it no choice.
/// </summary>
internal abstract class DateParser<T>(CultureInfo? culture) : ValueParser<T>
{
    private const int MostChars = 100;

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public override bool TryParse(ReadOnlySpan<byte> text, out T value) =>
        TryReadIso(text, out DateTime plain) ? TryConvert(plain, out value) : TryParseAny(text, out value);

    [MethodImpl(MethodImplOptions.NoInlining)]
    private bool TryParseAny(ReadOnlySpan<byte> text, out T value)
    {
        if (
            text is [.. var clock, (byte)'+' or (byte)'-', _, _, (byte)':', _, _]
            && clock.Length > 10
            && TryReadOffset(text, out DateTimeOffset time)
        )
        {
            return TryConvert(time, out value);
        }

        Span<char> date = Decode(text);
        value = default!;
        if (date.Length > MostChars)
        {
            return false;
        }

        date = WithUtcAsZ(date);

        if (
            DateTime.TryParseExact(
                date,
                DateForms.Compact,
                CultureInfo.InvariantCulture,
                DateTimeStyles.AdjustToUniversal,
                out DateTime plain
            )
        )
        {
            return TryConvert(plain, out value);
        }

        return DateForms.YearFirst().IsMatch(date)
            ? TryParse(date, CultureInfo.InvariantCulture, out value)
            : (culture is not null && IsDecidedBy(culture, date) && TryParse(date, culture, out value))
                || (DateForms.NamedMonth().IsMatch(date) && TryParse(date, CultureInfo.InvariantCulture, out value));
    }

    protected abstract bool TryConvert(DateTime plain, out T value);

    protected abstract bool TryConvert(DateTimeOffset time, out T value);

    protected abstract bool TryParse(ReadOnlySpan<char> text, CultureInfo culture, out T value);

    /// <summary>Databases export the zone as a word, which the base library does not know.</summary>
    private static Span<char> WithUtcAsZ(Span<char> date)
    {
        foreach (ValueMatch zone in DateForms.UtcAtEnd().EnumerateMatches(date))
        {
            date[zone.Index] = 'Z';
            return date[..(zone.Index + 1)];
        }

        return date;
    }

    /// <summary>Reads an ISO time whose last six bytes are a sign, two bytes, a colon and two bytes.</summary>
    private static bool TryReadOffset(ReadOnlySpan<byte> text, out DateTimeOffset time)
    {
        (int hours, int minutes) = (TwoDigits(text, text.Length - 5), TwoDigits(text, text.Length - 2));
        bool isUsual =
            TryReadIso(text[..^6], out DateTime clock)
            && clock is { Kind: DateTimeKind.Unspecified, Year: > 1 and < 9999 }
            && (hours, minutes) is ( >= 0 and < 14, >= 0 and < 60);
        time = isUsual ? new DateTimeOffset(clock, new TimeSpan(hours, minutes, 0) * (text[^6] == '-' ? -1 : 1)) : default;
        return isUsual;
    }

    // A culture that writes the year first does not say whether 03/04/2025 is in March.
    private static bool IsDecidedBy(CultureInfo culture, ReadOnlySpan<char> date) =>
        DateForms.ThreeParts().IsMatch(date)
        && !(culture.DateTimeFormat.ShortDatePattern.StartsWith('y') && DateForms.YearLast().IsMatch(date));

    /// <summary>Reads yyyy-MM-dd, optionally with HH:mm:ss, a fraction and Z.</summary>
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    private static bool TryReadIso(ReadOnlySpan<byte> text, out DateTime value)
    {
        value = default;
        if (text.Length < 10 || text[4] != '-' || text[7] != '-')
        {
            return false;
        }

        int year = (100 * TwoDigits(text, 0)) + TwoDigits(text, 2),
            month = TwoDigits(text, 5),
            day = TwoDigits(text, 8);
        if (year < 1 || month is < 1 or > 12 || day < 1 || day > DateTime.DaysInMonth(year, month))
        {
            return false;
        }

        value = new DateTime(year, month, day);
        if (text.Length == 10)
        {
            return true;
        }

        DateTimeKind kind = text[^1] == 'Z' ? DateTimeKind.Utc : DateTimeKind.Unspecified;
        text = kind == DateTimeKind.Utc ? text[..^1] : text;
        if (text.Length is < 19 or 20 or > 27 || text[10] is not ((byte)'T' or (byte)' ') || text[13] != ':' || text[16] != ':')
        {
            return false;
        }

        int hour = TwoDigits(text, 11),
            minute = TwoDigits(text, 14),
            second = TwoDigits(text, 17);
        int ticks =
            text.Length == 19 ? 0
            : text[19] == '.' ? Digits(text[20..])
            : -1;
        if (hour is < 0 or > 23 || minute is < 0 or > 59 || second is < 0 or > 59 || ticks < 0)
        {
            return false;
        }

        for (int length = text.Length; length < 27 && ticks != 0; length++)
        {
            ticks *= 10;
        }

        value = new DateTime(value.Ticks + (((hour * 3600L) + (minute * 60) + second) * TimeSpan.TicksPerSecond) + ticks, kind);
        return true;
    }

    /// <summary>If a byte is no digit, the result is so far below zero that a year with these two digits is negative too.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static int TwoDigits(ReadOnlySpan<byte> text, int at)
    {
        (uint tens, uint ones) = ((uint)(text[at] - '0'), (uint)(text[at + 1] - '0'));
        return tens <= 9 && ones <= 9 ? (int)((10 * tens) + ones) : -10_000;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static int Digits(ReadOnlySpan<byte> text)
    {
        int number = 0;
        foreach (byte digit in text)
        {
            if (!char.IsAsciiDigit((char)digit))
            {
                return -1;
            }

            number = (number * 10) + digit - '0';
        }

        return number;
    }
}

internal static partial class DateForms
{
    /// <summary>ISO 8601 without hyphens and colons.</summary>
    public static string[] Compact { get; } = ["yyyyMMdd", "yyyyMMdd'T'HHmmss", "yyyyMMdd'T'HHmmssZ"];

    [GeneratedRegex(@"^\d{4}[-/.]\d{1,2}[-/.]\d{1,2}(?!\d)")]
    public static partial Regex YearFirst();

    [GeneratedRegex(@"^\d{1,2}[-/. ]+\d{1,2}[-/. ]+\d{4}")]
    public static partial Regex YearLast();

    /// <summary>UTC after a time of day, perhaps with an offset of zero before it.</summary>
    [GeneratedRegex(
        @"(?<=:\d\d([.,]\d+)?( ?[AP]M)?) ?(Z|\+00:?00)? ?\[?(Etc/)?UTC\]?$",
        RegexOptions.IgnoreCase | RegexOptions.CultureInvariant
    )]
    public static partial Regex UtcAtEnd();

    /// <summary>A day, a month's name and a year of four digits, in any usual order, perhaps after the day of the week.</summary>
    [GeneratedRegex(
        @"^(\p{L}+\.?,? +)?(\d{1,2}[-./ ]*\p{L}{3,}[-.,/ ]*\d{4}|\p{L}{3,}[-./ ]*\d{1,2}[-.,/ ]+\d{4}|"
            + @"\d{4}[-./ ]+\p{L}{3,}[-./ ]+\d{1,2})(?![\d:])"
    )]
    public static partial Regex NamedMonth();

    /// <summary>Three numbers before any time of day, or two and a word.</summary>
    [GeneratedRegex(@"^\D*\d+([^\d:]+\d+[^\d:]+|[^\d:]*\p{L}[^\d:]*)\d+(?![\d:])|^\D*\p{L}{3}\D*\d+[^\d:]+\d+(?![\d:])")]
    public static partial Regex ThreeParts();
}

/// <summary>A time with an offset becomes UTC, so that the answer does not depend on the machine's time zone.</summary>
internal sealed class DateTimeParser(CultureInfo? culture) : DateParser<DateTime>(culture)
{
    protected override bool TryConvert(DateTime plain, out DateTime value)
    {
        value = plain;
        return true;
    }

    protected override bool TryConvert(DateTimeOffset time, out DateTime value) => TryConvert(time.UtcDateTime, out value);

    protected override bool TryParse(ReadOnlySpan<char> text, CultureInfo culture, out DateTime value) =>
        DateTime.TryParse(text, culture, DateTimeStyles.AdjustToUniversal, out value);
}

internal sealed class DateTimeOffsetParser(CultureInfo? culture) : DateParser<DateTimeOffset>(culture)
{
    protected override bool TryConvert(DateTime plain, out DateTimeOffset value)
    {
        value = new DateTimeOffset(plain.Ticks, TimeSpan.Zero);
        return true;
    }

    protected override bool TryConvert(DateTimeOffset time, out DateTimeOffset value)
    {
        value = time;
        return true;
    }

    protected override bool TryParse(ReadOnlySpan<char> text, CultureInfo culture, out DateTimeOffset value) =>
        DateTimeOffset.TryParse(text, culture, DateTimeStyles.AssumeUniversal, out value);
}

/// <summary>Takes a time of day only if it is midnight, as spreadsheets and databases add to dates.</summary>
internal sealed class DateOnlyParser(CultureInfo? culture) : DateParser<DateOnly>(culture)
{
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    protected override bool TryConvert(DateTime plain, out DateOnly value)
    {
        value = DateOnly.FromDateTime(plain);
        return plain.TimeOfDay == TimeSpan.Zero;
    }

    protected override bool TryConvert(DateTimeOffset time, out DateOnly value) => TryConvert(time.DateTime, out value);

    protected override bool TryParse(ReadOnlySpan<char> text, CultureInfo culture, out DateOnly value) =>
        DateTimeOffset.TryParse(text, culture, DateTimeStyles.AssumeUniversal, out DateTimeOffset time)
        & TryConvert(time.DateTime, out value);
}
