using System.Globalization;
using System.Text;
using System.Text.RegularExpressions;
using DryadNet.Vertex;

namespace DryadNet.Storage.Mapping;

/// <summary>Says why text does not parse as a type, and what to do about it.</summary>
internal static partial class Misfits
{
    private const string AsText = "Read it into a string member, and convert that in the query.";
    private const double LastSerialDay = 2_958_465;
    private const double FirstUnixMillisecond = 1e11;
    private const double FirstUnixMicrosecond = 1e14;

    private static readonly string[] CommonCultures =
    [
        "en-US",
        "en-GB",
        "de-DE",
        "fr-FR",
        "en-IE",
        "nl-NL",
        "de-CH",
        "en-IN",
        "pt-BR",
        "ja-JP",
        "zh-CN",
        "sv-SE",
        "pl-PL",
    ];

    /// <summary>The advice for a text that its parser refused.</summary>
    /// <param name="text">The text.</param>
    /// <param name="type">A scalar type other than Nullable.</param>
    /// <param name="csv">The options, if the text is a cell of CSV. Other formats have none to advise.</param>
    public static string Advice(string text, Type type, CsvOptions? csv = null) =>
        Generics.Call<string>(typeof(Misfits), nameof(AdviceFor), [type], text.Trim(), csv);

    private static string AdviceFor<T>(string text, CsvOptions? csv)
    {
        byte[] bytes = Encoding.UTF8.GetBytes(text);
        if ((csv?.ChosenNullValues is { } chosen ? new NullTexts(chosen) : NullTexts.Usual).Contains(bytes))
        {
            return "For missing values, make the member nullable.";
        }

        bool isNumber = Types.IsNumber(typeof(T));
        bool isSheetError = text is ['#', .., '!' or '?'];
        if ((isSheetError || !text.Any(char.IsDigit)) && (isNumber || IsDate<T>()))
        {
            string what =
                isSheetError ? "It is the error of a spreadsheet's formula."
                : isNumber && ValueParser.For<double>(null).TryParse(bytes, out _) ? "Only a double or a float can hold it."
                : $"It is not a {(isNumber ? "number" : "date")}.";
            return csv is null
                ? $"{what} {AsText}"
                : $"{what} If it stands for a missing value, add it to CsvOptions.NullValues and make the member nullable.";
        }

        if (!isNumber && !IsDate<T>())
        {
            return ValueParser.For<T>(null).Advice is { } spellings ? $"{spellings} For other spellings: {AsText}" : AsText;
        }

        CultureInfo? culture = csv?.ChosenCulture;
        string cause =
            isNumber ? WhyNoNumber(text)
            : DateForms.YearFirst().IsMatch(text) ? "There is no such day or time, or its zone is not Z, UTC, GMT or an offset."
            : "Its day, month and year cannot be told apart, or it is no date.";
        if (csv is not null && CulturesThatRead<T>(bytes) is [_, ..] cultures)
        {
            return $"{(culture is null ? cause : $"The Culture '{culture.Name}' does not write it so.")} "
                + $"Set CsvOptions.Culture to that of the file, such as {string.Join(" or ", cultures)}.";
        }

        bool isPlain = ValueParser.For<double>(culture).TryParse(bytes, out double number);
        return isNumber && isPlain
                ? $"It has a fraction or an exponent, or is out of range for {Types.Name(typeof(T))}. Make the member a double."
            : isPlain ? CountedTime(number)
            : typeof(T) == typeof(DateOnly) && ValueParser.For<DateTime>(culture).TryParse(bytes, out _)
                ? "It has a time of day. Make the member a DateTime."
            : $"{cause} {AsText}";
    }

    private static bool IsDate<T>() =>
        typeof(T) == typeof(DateOnly) || typeof(T) == typeof(DateTime) || typeof(T) == typeof(DateTimeOffset);

    private static string WhyNoNumber(string text) =>
        text.Any(c => char.GetUnicodeCategory(c) == UnicodeCategory.CurrencySymbol) ? "It has a currency symbol."
        : text.EndsWith('-') ? "It ends in a hyphen."
        : text.Any(c => char.IsLetter(c) || c == '%') ? "It has a unit or other text beside the number."
        : DigitsAndSeparators().IsMatch(text) ? "It may have a decimal comma or a thousands separator."
        : "It is not a number.";

    private static string CountedTime(double number) =>
        Math.Abs(number) switch
        {
            <= LastSerialDay =>
                "It may be a spreadsheet's serial number. Read it into a double, and convert that with DateTime.FromOADate.",
            < FirstUnixMillisecond =>
                "It may be seconds since 1970. Read it into a long, and convert that with DateTimeOffset.FromUnixTimeSeconds.",
            < FirstUnixMicrosecond =>
                "It may be milliseconds since 1970. Read it into a long, and convert that with DateTimeOffset.FromUnixTimeMilliseconds.",
            _ => "It may be microseconds or nanoseconds since 1970. Read it into a long, and add that to DateTime.UnixEpoch.",
        };

    /// <summary>One culture for each of the text's readings, so that the advice is known to work.</summary>
    private static string[] CulturesThatRead<T>(byte[] text) =>
        [
            .. CultureInfo
                .GetCultures(CultureTypes.SpecificCultures)
                .Where(culture => CommonCultures.Contains(culture.Name))
                .OrderBy(culture =>
                    IsDate<T>()
                    && !DayAndMonthName().IsMatch(Encoding.UTF8.GetString(text))
                    && text.AsSpan().IndexOf(Encoding.UTF8.GetBytes(culture.DateTimeFormat.DateSeparator)) < 0
                )
                .ThenBy(culture => Array.IndexOf(CommonCultures, culture.Name))
                .Select(culture => (culture.Name, Value: ValueParser.For<T>(culture).TryParse(text, out T value) ? value : (object?)null))
                .Where(reading => reading.Value is not null)
                .DistinctBy(reading => reading.Value)
                .Select(reading =>
                    $"new CultureInfo(\"{reading.Name}\") for "
                    + ((IFormattable)reading.Value!).ToString(ValueFormatter.FormatOf(typeof(T)), CultureInfo.InvariantCulture)
                ),
        ];

    /// <summary>As in Excel's 14-Mar-25, whose hyphens say nothing of the culture.</summary>
    [GeneratedRegex(@"^\s*\d+\W\p{L}{3}")]
    private static partial Regex DayAndMonthName();

    [GeneratedRegex(@"^[-+(]?[\d.,'\s]+\)?$")]
    private static partial Regex DigitsAndSeparators();
}
