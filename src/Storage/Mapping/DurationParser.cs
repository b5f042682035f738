using System.Globalization;
using System.Text.RegularExpressions;

namespace DryadNet.Storage.Mapping;

/// <summary>Reads durations as .NET, databases, pandas and ISO 8601 write them. Months and years are refused.</summary>
internal sealed partial class DurationParser : ValueParser<TimeSpan>
{
    public override string Advice =>
        "A duration is written as 1.02:03:04, 26:03:04, 1 day 02:03:04 or P1DT2H3M4S, with no months or years.";

    public override bool TryParse(ReadOnlySpan<byte> text, out TimeSpan value)
    {
        // TimeSpan.Parse would read 5 and 25:00:00 as days.
        ReadOnlySpan<char> chars = Decode(text);
        if (chars.Contains(':') && TimeSpan.TryParseExact(chars, "c", CultureInfo.InvariantCulture, out value))
        {
            return true;
        }

        value = default;
        Match match = chars.Contains('P') ? Iso().Match(chars.ToString()) : DaysAndClock().Match(chars.ToString());
        if (!match.Success || !chars.ContainsAnyInRange('0', '9'))
        {
            return false;
        }

        // The days and the clock each have their own sign: pandas writes minus one hour as -1 days +23:00:00.
        decimal clock = (Part("hours") * 3600) + (Part("minutes") * 60) + Part("seconds");
        decimal seconds = Sign("minus") * ((Part("days") * 86_400) + (Sign("clockMinus") * clock));
        decimal ticks = decimal.Round(seconds * TimeSpan.TicksPerSecond, MidpointRounding.AwayFromZero);
        bool fits = ticks is >= long.MinValue and <= long.MaxValue;
        value = fits ? new TimeSpan((long)ticks) : default;
        return fits;

        decimal Part(string name) =>
            match.Groups[name] is { Success: true } part ? decimal.Parse(part.ValueSpan, CultureInfo.InvariantCulture) : 0;

        int Sign(string name) => match.Groups[name].Success ? -1 : 1;
    }

    [GeneratedRegex(
        @"^((?<days>-?[0-9]{1,8}) days?(,? (?=.)|\z))?"
            + @"((\+|(?<clockMinus>-))?(?<hours>[0-9]{1,9}):(?<minutes>[0-5][0-9]):(?<seconds>[0-5][0-9](\.[0-9]{1,9})?))?\z",
        RegexOptions.ExplicitCapture
    )]
    private static partial Regex DaysAndClock();

    [GeneratedRegex(
        @"^(?<minus>-)?P((?<days>-?[0-9]{1,8})D)?"
            + @"(T(?=.)((?<hours>-?[0-9]{1,9})H)?((?<minutes>-?[0-9]{1,11})M)?((?<seconds>-?[0-9]{1,12}(\.[0-9]{1,9})?)S)?)?\z",
        RegexOptions.ExplicitCapture
    )]
    private static partial Regex Iso();
}
